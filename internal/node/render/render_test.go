package render_test

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

var machine = render.Machine{
	Name: "prod-cp-1", Address: netip.MustParseAddr("10.0.0.6"), ProviderID: "azure:///subscriptions/s/vm",
	ResolvConf: "/run/systemd/resolve/resolv.conf", MetadataAddress: netip.MustParseAddr("192.0.2.1"),
	Cores: 4, MemoryMiB: 16384,
}

func stored(t *testing.T, name string) nodeconfig.Config {
	t.Helper()
	content, err := os.ReadFile("../../../nodeconfig/testdata/format1/" + name + ".json")
	require.NoError(t, err)
	config, err := nodeconfig.Decode[nodeconfig.Config](content)
	require.NoError(t, err)
	return config
}

func TestRenderedFiles(t *testing.T) {
	for _, name := range []string{"member", "worker", "windows"} {
		config := stored(t, name)
		files, err := render.Files(config, machine)
		require.NoError(t, err)
		var all strings.Builder
		for _, file := range files {
			fmt.Fprintf(&all, "==== %s (read by %q)\n%s\n", file.Path, file.Service, file.Content)
		}
		if config.ControlPlane != nil {
			kubeadm, err := render.Kubeadm(config, machine,
				"prod-cp-0=https://10.0.0.5:2380,prod-cp-1=https://10.0.0.6:2380")
			require.NoError(t, err)
			controller, err := render.CloudController(config, machine)
			require.NoError(t, err)
			fmt.Fprintf(&all, "==== kubeadm\n%s\n==== cloud controller\n%s", kubeadm, controller)
		}
		if layout.IsWindows(config) {
			network, err := render.WinBridge(config, render.Bridge{
				Pods:            netip.MustParsePrefix("10.244.7.0/24"),
				Address:         netip.PrefixFrom(machine.Address, 24),
				MetadataAddress: machine.MetadataAddress,
			})
			require.NoError(t, err)
			fmt.Fprintf(&all, "==== win-bridge\n%s\n", network)
		}
		golden.Check(t, name+".txt", all.String())
	}
}

func TestAFlagsValueStaysText(t *testing.T) {
	const awkward = "it's \"quoted\"\n---\n$(touch pwned) `id` \\ {a: b} #"
	config := stored(t, "member")
	config.ControlPlane.APIServerArgs = map[string]string{"zzz": awkward}
	rendered, err := render.Kubeadm(config, machine, "")
	require.NoError(t, err)
	documents := strings.Split(string(rendered), "\n---\n")
	require.Len(t, documents, 3)
	var cluster struct {
		APIServer struct {
			ExtraArgs []struct{ Name, Value string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(documents[1]), &cluster))
	// The kubelet makes one dollar sign of two.
	assert.Equal(t, strings.Replace(awkward, "$(", "$$(", 1),
		cluster.APIServer.ExtraArgs[len(cluster.APIServer.ExtraArgs)-1].Value)
}

func TestEtcdsQuotaFitsItsDisk(t *testing.T) {
	for want, given := range map[int64]nodeconfig.ControlPlane{
		2: {EtcdDiskGB: 8}, 4: {EtcdDiskGB: 16}, 8: {EtcdDiskGB: 1024}, 16: {EtcdDiskGB: 64, EtcdQuotaGB: 16},
	} {
		assert.Equal(t, want<<30, render.EtcdQuota(nodeconfig.Config{ControlPlane: &given}))
	}
}

func TestVariants(t *testing.T) {
	rendered := func(config nodeconfig.Config) string {
		files, err := render.Files(config, machine)
		require.NoError(t, err)
		return fmt.Sprintf("%s", files)
	}
	member := stored(t, "member")
	member.Cluster.PodNetwork, member.ControlPlane.RouteTableID = nodeconfig.Cilium, ""
	member.ControlPlane.Overrides = nodeconfig.AzureOverrides{RateLimit: true, ReadQPS: 0.5, UseInstanceMetadata: true}
	assert.NotRegexp(t, "conf_template|masquerade", rendered(member))
	assert.Regexp(t, `ip daddr 192.0.2.1 drop(?s:.*)"cloudProviderRateLimitQPS": 0.5,\s+"useInstanceMetadata": true`,
		rendered(member))
	controller, err := render.CloudController(member, machine)
	require.NoError(t, err)
	assert.Contains(t, string(controller), "--configure-cloud-routes=false")

	member.Cluster.PodNetwork, member.Cluster.MTU = nodeconfig.Overlay, 1300
	assert.Regexp(t, `chain tunnel-sources(?s:.*)"mtu": 1300`, rendered(member))
	controller, err = render.CloudController(member, machine)
	require.NoError(t, err)
	assert.Contains(t, string(controller), "--configure-cloud-routes=false")

	worker := stored(t, "worker")
	worker.Pool.DataDisks = []nodeconfig.DataDisk{{LUN: 1, MountPath: "/mnt/a"}}
	assert.Regexp(t, `After=.*mnt.mount(?s:.*)ExecStartPre=\S+ mount\n`, rendered(worker))
}
