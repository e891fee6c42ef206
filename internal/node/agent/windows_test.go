package agent

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// recorder is a Windows machine in a folder, whose service manager only notes what it is asked.
type recorder struct {
	host.Machine
	root        string
	mustRestart bool
	broken      string
	calls       []string
}

func (r *recorder) note(call string) error {
	if r.calls = append(r.calls, call); call == r.broken {
		return errors.New("access is denied")
	}
	return nil
}

func (r *recorder) Path(path string) string                      { return r.root + path }
func (r *recorder) Start(_ context.Context, name string) error   { return r.note("start " + name) }
func (r *recorder) Restart(_ context.Context, name string) error { return r.note("restart " + name) }
func (r *recorder) Log(_ context.Context, name string) string    { return "last words of " + name }

func (*recorder) CheckHealth(context.Context, string) error { return nil }

func (r *recorder) SetUp(context.Context) (func(context.Context) error, error) {
	if r.mustRestart {
		return func(context.Context) error { return r.note("reboot") }, nil
	}
	return nil, nil
}

// Enable fails unless every file that the service's commands name is in place.
func (r *recorder) Enable(_ context.Context, name string) error {
	content, err := os.ReadFile(r.Path(layout.ServiceDir + "/" + name + ".json"))
	var commands [][]string
	err = errors.Join(err, json.Unmarshal(content, &commands), r.note("enable "+name))
	for _, command := range commands {
		for _, word := range command {
			if _, path, isPath := strings.Cut(word, layout.WindowsDrive); isPath {
				_, missing := os.Stat(r.Path(path))
				err = errors.Join(err, missing)
			}
		}
	}
	return err
}

func archive(t *testing.T, names ...string) string {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipper)
	for _, name := range names {
		require.NoError(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o755}))
	}
	require.NoError(t, errors.Join(files.Close(), zipper.Close()))
	return packed.String()
}

// windowsWorker has joined already, which is done as on Linux.
func windowsWorker(t *testing.T) (node, *recorder) {
	content, err := os.ReadFile("../../../nodeconfig/testdata/format1/windows.json")
	require.NoError(t, err)
	config, err := nodeconfig.Decode[nodeconfig.Config](content)
	require.NoError(t, err)

	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	serve := func(name, content string) nodeconfig.Download {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) })
		return nodeconfig.Download{URL: server.URL + "/" + name, SHA256: digest.Of(content)}
	}
	config.Mirrors.Files = ""
	config.Software.Containerd = serve("containerd",
		archive(t, "bin/containerd.exe", "bin/containerd-shim-runhcs-v1.exe"))
	config.Software.CNIPlugins = serve("cni", archive(t, "./win-bridge.exe", "./host-local.exe"))
	config.Software.Kubelet, config.Software.KubeProxy = serve("kubelet", "k"), serve("kube-proxy", "p")

	machine := &recorder{root: t.TempDir()}
	s := system{machine}
	t.Cleanup(server.Close)
	t.Setenv(layout.MetadataVariable, server.URL)

	certificate, key, err := certutil.GenerateSelfSignedCertKeyWithOptions(certutil.SelfSignedCertKeyOptions{
		Host:   "node",
		MaxAge: 2 * time.Hour,
	})
	require.NoError(t, err)
	require.NoError(t, s.installForKubelet(layout.KubeletCredential, append(certificate, key...)))
	return node{
		dependencies: dependencies{system: s},
		config:       config,
		machine:      render.Machine{Name: "w0123abcd00000a", Address: netip.MustParseAddr("10.0.128.4")},
	}, machine
}

func (r *recorder) callsOfApply(t *testing.T, n node) string {
	r.calls = nil
	require.NoError(t, n.applyWorker(t.Context()))
	return strings.Join(r.calls, ", ")
}

const onlyStarts = "start containerd, start kubelet, start kube-proxy, start lazuli-node"

func TestAFreshWindowsWorkerLeavesItsServicesToARestart(t *testing.T) {
	n, machine := windowsWorker(t)
	machine.mustRestart = true
	assert.Equal(t, "enable containerd, enable kubelet, enable kube-proxy, enable lazuli-node, reboot",
		machine.callsOfApply(t, n))
	assert.FileExists(t, machine.Path(layout.CNIBinDir+"/win-bridge.exe"))
	assert.NoDirExists(t, machine.Path("/etc/systemd"))

	machine.mustRestart = false
	assert.Equal(t, onlyStarts, machine.callsOfApply(t, n), "a rollout's question must restart nothing")

	hosts := machine.Path(layout.WindowsHostsFile)
	require.NoError(t, os.WriteFile(hosts, []byte("# Windows' own\r\n"), 0o600))
	require.NoError(t, n.prepare(t.Context()))
	content, err := os.ReadFile(hosts)
	require.NoError(t, err)
	assert.Equal(t, "# Windows' own\r\n10.0.0.4 api.prod.lazuli.internal\n", string(content))
}

func TestAWindowsWorkerResumesAfterAFailure(t *testing.T) {
	n, machine := windowsWorker(t)
	machine.broken = "restart kubelet"
	assert.EqualError(t, n.applyWorker(t.Context()),
		"start the kubelet: access is denied\nend of the log of kubelet:\nlast words of kubelet")

	machine.broken = ""
	assert.Equal(t,
		"start containerd, enable kubelet, restart kubelet, start kubelet, enable kube-proxy, restart kube-proxy, "+
			"start kube-proxy, "+
			"enable lazuli-node, restart lazuli-node, start lazuli-node", machine.callsOfApply(t, n))
	assert.Equal(t, onlyStarts, machine.callsOfApply(t, n))
}

func TestAWindowsWorkerIsReadyOnlyOnceItHasItsBridge(t *testing.T) {
	n, machine := windowsWorker(t)
	require.NoError(t, n.writeConfig(layout.Config, n.config))
	own := &corev1.Node{Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{
		Type:    corev1.NodeInternalIP,
		Address: "127.0.0.1",
	}}}}
	makeBridge := func(_ context.Context, pods netip.Prefix, own netip.Addr) error {
		return machine.note("bridge " + pods.String() + " to " + own.String())
	}
	require.ErrorContains(t, n.connectPods(t.Context(), own, makeBridge), "no pod range")

	own.Spec.PodCIDR, machine.broken = "10.244.7.0/24", "bridge 10.244.7.0/24 to 127.0.0.1"
	require.ErrorContains(t, n.connectPods(t.Context(), own, makeBridge), "access is denied")
	assert.NoDirExists(t, filepath.Dir(machine.Path(layout.CNIConfig)))

	machine.broken = ""
	require.NoError(t, n.connectPods(t.Context(), own, makeBridge))
	assert.FileExists(t, machine.Path(layout.CNIConfig))
	assert.False(t, n.needsRegistering(own))
	own.Spec.PodCIDR = "10.244.8.0/24"
	assert.True(t, n.needsRegistering(own))
}
