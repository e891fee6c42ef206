package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

func TestDiff(t *testing.T) {
	const general = "nodePools: {general: {count: 2}}"
	var printed strings.Builder
	for _, edit := range [][2]string{
		{general, general},
		{general, "nodePools: {general: {count: 0}}"},
		{general, "nodePools: {general: {count: 5}}"},
		{general, "nodePools: {general: {count: 2, rollout: {drainTimeout: 2m}}}"},
		{general, "nodePools: {general: {count: 2, labels: {team: shop}}}"},
		{general, "nodePools: {general: {count: 2, size: Standard_D8s_v5}}"},
		{general, "nodePools: {general: {minCount: 1, maxCount: 6}}"},
		{general, "nodePools: {renamed: {count: 2}}"},
		{general, general + "\n    software: {runc: 1.2.0}"},
		{general + "\n    network: {cni: routes}", general + "\n    network: {cni: overlay}"},
		{"network: {cni: routes}", ""},
		{"", "nodePools: {win: {os: windows}}"},
		{"", "controlPlane: {count: 5, size: Standard_D8s_v5}"},
		{"controlPlane: {count: 1}", "controlPlane: {count: 1, metrics: true}"},
		{"", "etcd: {restoreFrom: {backup: 20261225T101500Z}}"},
		{"addons: {charts: {a: {chart: ./a, values: {key: one}}}}", "addons: {charts: {a: {chart: ./a, values: {key: two}}}}"},
	} {
		code, stdout, stderr := run(t, "diff", written(t, with(edit[0])), written(t, with(edit[1])))
		assert.Equal(t, 0, code, stderr)
		fmt.Fprintf(&printed, "# %q to %q\n%s\n", edit[0], edit[1], stdout)
	}
	golden.Check(t, "diff.txt", printed.String())
}

func TestDiffRefusesWhatAClusterWould(t *testing.T) {
	for content, want := range map[string]string{
		with("network: {podCIDR: 10.128.0.0/16}"): `network.podCIDR: "10.128.0.0/16": the cluster was created with "10.244.0.0/14"`,
		with("etcd: {diskSizeGB: 32}"):            "this can only grow",
		with("protekt: true"):                     "did you mean protect?",
		replaced("westeurope", "eastus"):          `location: "eastus"`,
		replaced("1.37.3", "1.36.8"):              "kubernetesVersion",
	} {
		code, stdout, stderr := run(t, "diff", "--format=json", written(t, plain), written(t, content))
		assert.Equal(t, 1, code)
		assert.Contains(t, stdout, `"refused": true`)
		assert.Contains(t, stderr, want)
	}
}

func TestDiffRefusesAMoveThatWouldCutNodesOff(t *testing.T) {
	const windows = "\n    nodePools: {win: {os: windows}}"
	for want, edit := range map[string][2]string{
		"set network.cni to routes":         {"network: {cni: overlay}", windows},
		"finish the move":                   {"network: {cni: overlay}", "network: {cni: routes}" + windows},
		"remove the Windows pools":          {"network: {cni: routes}" + windows, "network: {cni: overlay}"},
		`created with "overlay", which can`: {"network: {cni: overlay}", "network: {cni: cilium}"},
	} {
		code, _, stderr := run(t, "diff", written(t, with(edit[0])), written(t, with(edit[1])))
		assert.Equal(t, 1, code)
		assert.Contains(t, stderr, want)
	}
}

func TestDiffTakesSettingsAlone(t *testing.T) {
	const path = "../../examples/pullrequest/cluster.yaml"
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	_, printed, _ := run(t, "diff", path, written(t, string(content)+"tags: {team: shop}\n"))
	assert.Contains(t, printed, `tags: (not set) -> {"team":"shop"}`)
}

func TestInit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "My Platform")
	code, _, problems := run(t, "init", dir, "--allow=everyone")
	assert.Equal(t, 1, code)
	assert.Contains(t, problems, `api.allowedCIDRs[0]: "everyone"`)
	assert.NoDirExists(t, dir)

	code, _, problems = run(t, "init", dir, "--stack=prod", "--location=northeurope", "--allow=198.51.100.7/32")
	require.Equal(t, 0, code, problems)
	_, planned, _ := run(t, "plan", "--format=json", filepath.Join(dir, "Pulumi.prod.yaml"))
	for _, given := range []string{"prod-cp-0", "northeurope", "198.51.100.7/32"} {
		assert.Contains(t, planned, given)
	}
	module, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	require.NoError(t, err)
	assert.Regexp(t, `(?m)^go 1\.\d+`, string(module))

	code, _, problems = run(t, "init", dir)
	assert.Equal(t, 1, code)
	assert.Contains(t, problems, "is in the way")
	assert.NoFileExists(t, filepath.Join(dir, "Pulumi.dev.yaml"))
}
