package rig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/naming"
)

// StartCrowd has the one member of the stack "sandbox" speak for its hollow instances. It must have one real worker.
func (s Sandbox) StartCrowd(t testing.TB) {
	t.Helper()
	program := filepath.Join(t.TempDir(), "crowd")
	s.Program("go", "build", "-ldflags=-s -w", "-o", program, "./tests/internal/crowd").Must(t)
	content, err := os.ReadFile(program)
	require.NoError(t, err)
	// The kubelet's firewall keeps other addresses from loopback, where the member's own hosts file has the API.
	start := s.Shell(naming.Member("sandbox", 0), "cat >/root/crowd && chmod +x /root/crowd && echo 10.0.0.5 "+naming.APIHost("sandbox")+" >/root/hosts && "+
		"systemd-run --unit=crowd --property=EnvironmentFile=/etc/lazuli/environment --property=BindReadOnlyPaths=/root/hosts:/etc/hosts /root/crowd")
	start.Stdin = string(content)
	start.Must(t)
}
