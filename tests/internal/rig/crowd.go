package rig

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// StartCrowd has the one member of the stack "sandbox" speak for its hollow instances. It must have one real worker.
func (s Sandbox) StartCrowd(t testing.TB) {
	t.Helper()
	content, err := os.ReadFile(s.Build(t, "tests/internal/crowd"))
	require.NoError(t, err)
	// The kubelet's firewall keeps other addresses from loopback, where the member's own hosts file has the API.
	start := s.Shell(naming.Member("sandbox", 0),
		"cat >/root/crowd && chmod +x /root/crowd && echo 10.0.0.5 "+naming.APIHost("sandbox")+" >/root/hosts && "+
			"systemd-run --unit=crowd --property=EnvironmentFile=/etc/lazuli/environment "+
			"--property=BindReadOnlyPaths=/root/hosts:/etc/hosts /root/crowd")
	start.Stdin = string(content)
	start.Must(t)
}
