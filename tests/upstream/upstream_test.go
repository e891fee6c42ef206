// Package upstream_test loads the golden files of internal/node/render with the code of the programs that read them.
// It is a module of its own, since those need other versions of Kubernetes' libraries.
package upstream_test

import (
	"bytes"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	containerd "github.com/containerd/containerd/v2/cmd/containerd/server/config"
	_ "github.com/containerd/containerd/v2/plugins/cri/images"
	_ "github.com/containerd/containerd/v2/plugins/cri/runtime"
	"github.com/containerd/plugin"
	"github.com/containerd/plugin/registry"
	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	proxy "k8s.io/kube-proxy/config/v1alpha1"
	kubelet "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"
)

func rendered(t *testing.T, node, name string) []byte {
	t.Helper()
	all, err := os.ReadFile("../../internal/node/render/testdata/" + node + ".txt")
	require.NoError(t, err)
	match := regexp.MustCompile(`(?s)==== ` + regexp.QuoteMeta(name) + `(?: [^\n]*)?\n(.*?)(?:\n==== |$)`).FindSubmatch(
		all)
	require.NotNil(t, match, name)
	return match[1]
}

func TestContainerd(t *testing.T) {
	for node, wanted := range map[string][]string{
		"worker": {
			`"/etc/containerd/certs.d"`, `"/opt/cni/bin"`, `"/etc/containerd/cni.json.template"`,
			`"SystemdCgroup":true`, `"restrictOOMScoreAdj":true`, `"statsCollectPeriod":"10s"`,
		},
		"windows": {`"C:/etc/containerd/certs.d"`, `"C:/opt/cni/bin"`, `"C:/etc/cni/net.d"`},
	} {
		// Another image than the default shows that the setting survives the migration.
		path := filepath.Join(t.TempDir(), "config.toml")
		require.NoError(t,
			os.WriteFile(path,
				[]byte(strings.Replace(string(rendered(t, node, "/etc/containerd/config.toml")), "pause:", "own-pause:",
					1)), 0o600))
		plugins := registry.Graph(func(*plugin.Registration) bool { return false })
		config := containerd.Config{Version: 4}
		require.NoError(t, containerd.LoadConfigWithPlugins(t.Context(), path, func() iter.Seq[plugin.Registration] {
			return slices.Values(plugins)
		}, &config))

		var loaded []byte
		for _, each := range plugins {
			if !strings.HasPrefix(each.URI(), "io.containerd.cri.") {
				continue
			}
			// containerd itself only warns of a key that it does not know.
			section, err := toml.Marshal(config.Plugins[each.URI()])
			require.NoError(t, err)
			require.NoError(t, toml.NewDecoder(bytes.NewReader(section)).DisallowUnknownFields().Decode(each.Config),
				"%s", section)
			own, err := json.Marshal(each.Config)
			require.NoError(t, err)
			loaded = append(loaded, own...)
		}
		for _, value := range append(wanted, `"sandbox":"registry.k8s.io/own-pause:`) {
			assert.Contains(t, string(loaded), value, node)
		}
	}
}

func TestKubernetesOnWindows(t *testing.T) {
	var kubeletConfig kubelet.KubeletConfiguration
	require.NoError(t, yaml.UnmarshalStrict(rendered(t, "windows", "/etc/kubernetes/kubelet.yaml"), &kubeletConfig))
	assert.False(t, *kubeletConfig.CgroupsPerQOS)
	assert.Empty(t, *kubeletConfig.ResolverConfig)

	var proxyConfig proxy.KubeProxyConfiguration
	require.NoError(t, yaml.UnmarshalStrict(rendered(t, "windows", "/etc/kubernetes/kube-proxy.yaml"), &proxyConfig))
	assert.Equal(t, bridgeConfig(t).Name, proxyConfig.Winkernel.NetworkName)

	// A path with no drive would be taken as relative to the file.
	kubeconfig, err := clientcmd.Load(rendered(t, "windows", "/etc/kubernetes/kubelet.conf"))
	require.NoError(t, err)
	paths := slices.DeleteFunc(clientcmd.GetConfigFileReferences(kubeconfig),
		func(path *string) bool { return *path == "" })
	require.Len(t, paths, 3)
	for _, path := range paths {
		assert.Regexp(t, "^C:/", *path)
	}
}
