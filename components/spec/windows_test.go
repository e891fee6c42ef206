package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

func TestWindowsMistakes(t *testing.T) {
	windows := func(settings string) string { return pool("os: windows, " + settings) }
	checkMistakes(t, map[string]string{
		windows("") +
			"\nnetwork: {cni: cilium}": `nodePools.a.os: "windows": Windows has no other pod network than routes`,
		windows("") +
			"\nnetwork: {cni: none}": `nodePools.a.os: "windows": Windows has no other pod network than routes`,
		windows("size: Standard_D4ps_v5"):                          `nodePools.a.size: "Standard_D4ps_v5": Windows nodes cannot be Arm`,
		windows("windows: {version: 2019}"):                        `nodePools.a.windows.version: "2019": use 2022 or 2025`,
		windows("windows: {version: 2025}, image: 'a:b:c:1.0.0'"):  `nodePools.a.windows.version: "2025": the image decides`,
		windows("windows: {adminPassword: Short-1}"):               `nodePools.a.windows.adminPassword: "[secret]": use 16 to 123`,
		windows("windows: {adminPassword: onlytwokinds123456789}"): `nodePools.a.windows.adminPassword: "[secret]": use 16 to 123`,
		windows("image: 'Canonical:ubuntu:server:1.0.0'"):          `nodePools.a.image: "Canonical:ubuntu:server:1.0.0": the machine is to run windows`,
		pool("image: 'MicrosoftWindowsServer:a:b:1.0.0'"):          `nodePools.a.image: "MicrosoftWindowsServer:a:b:1.0.0": the machine is to run linux`,
		pool("windows: {version: 2025}"):                           `nodePools.a.windows: this is for os windows`,

		windows("trustedLaunch: true, image: 'MicrosoftWindowsServer:a:b:1.0.0'"):               `nodePools.a.image: "MicrosoftWindowsServer:a:b:1.0.0": Trusted Launch needs`,
		windows("dataDisks: {d: {lun: 0, sizeGB: 8, mountPath: /mnt/d}}"):                       `nodePools.a.dataDisks: Windows pools take none`,
		windows("extensions: {e: {publisher: a, type: CustomScriptExtension, version: '1.1'}}"): `nodePools.a.extensions.e.type: "CustomScriptExtension": a machine takes one`,
	})
}

func TestWindowsDefaults(t *testing.T) {
	resolve := func(pool spec.NodePool) spec.NodePool {
		pool.OS = "Windows"
		once, err := pool.Resolve("a")
		require.NoError(t, err)
		twice, err := once.Resolve("a")
		require.NoError(t, err)
		assert.Equal(t, once, twice)
		return once
	}
	plain := resolve(spec.NodePool{Taints: []string{"own:NoExecute"}})
	assert.Equal(t, []string{"own:NoExecute", "os=windows:NoSchedule"}, plain.Taints)
	assert.Contains(t, plain.Image, ":2022-datacenter-core")

	newer := resolve(spec.NodePool{Windows: spec.WindowsServer{Version: 2025, Taint: new(false)}})
	assert.Empty(t, newer.Taints)
	assert.Contains(t, newer.Image, ":2025-datacenter-core")
	assert.Equal(t, "a:b:c:1.0.0", resolve(spec.NodePool{Image: "a:b:c:1.0.0"}).Image)
}
