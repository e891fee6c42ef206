package bootscript_test

import (
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestTheAgentComesThroughTheProxyFromAHostWithAPrivateCA(t *testing.T) {
	const agent = "#!/bin/sh\necho \"$HTTPS_PROXY\"; cat \"$SSL_CERT_DIR\"/*"
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, agent)
	}))
	defer server.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		far, farErr := new(net.Dialer).DialContext(r.Context(), "tcp", server.Listener.Addr().String())
		near, _, nearErr := http.NewResponseController(w).Hijack()
		if assert.NoError(t, errors.Join(farErr, nearErr)) {
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(far, near); far.Close() }()
			_, _ = io.Copy(near, far)
			near.Close()
		}
	}))
	defer proxy.Close()
	dir, config := t.TempDir(), nodeconfig.Config{
		Agent:      nodeconfig.Download{URL: "https://example.com/agent", SHA256: digest.Of(agent)},
		Proxy:      nodeconfig.Proxy{URL: proxy.URL},
		TrustedCAs: "# It's $(ours)\n" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	}
	require.NoError(t, os.WriteFile(dir+"/public", nil, 0o600))
	script := strings.NewReplacer(layout.DefaultMetadataURL, proxy.URL, layout.StateDir, dir, layout.LogDir, dir,
		layout.Environment, dir+"/none", layout.TrustedCAs, dir, layout.PublicCAs, dir+"/public").
		Replace(bootscript.Render(config, bootscript.Apply, "url"))
	command := exec.CommandContext(t.Context(), "sh", "-c", script)
	// Should the script lose the proxy, this one keeps its download on the machine.
	command.Env = []string{"PATH=/usr/bin:/bin", "ALL_PROXY=http://127.0.0.1:1"}
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, proxy.URL+"\n"+config.TrustedCAs, string(output))
}
