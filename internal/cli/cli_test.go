package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/cli"
	"github.com/lazuli-k8s/lazuli/internal/cli/plan"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

const prod = "../../stacks/Pulumi.prod.yaml"

func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Setenv("PATH", "") // Neither Pulumi nor Go.
	var out, problems strings.Builder
	return cli.Run(t.Context(), args, &out, &problems), out.String(), problems.String()
}

func stackFile(t *testing.T, settings string) string {
	path := filepath.Join(t.TempDir(), "Pulumi.dev.yaml")
	require.NoError(t,
		os.WriteFile(path,
			[]byte("config: {azure-native:location: westeurope, lazuli:cluster: {kubernetesVersion: 1.37.3, "+
				"api: {access: private}, "+settings+"}}"), 0o600))
	return path
}

func TestExitCodesAndStreams(t *testing.T) {
	invalid := stackFile(t, "protekt: true, etcd: {diskSizeGB: 1}")
	secret := stackFile(t, "ssh: {publicKeys: [{secure: v1}]}")
	outdated := stackFile(t, "")
	content, err := os.ReadFile(outdated)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(outdated, []byte(strings.Replace(string(content), "1.37.3", "1.33.4", 1)), 0o600))
	// Every version is past its support one day.
	const quiet = "^(warning: kubernetesVersion: .*\n)?$"
	for _, want := range []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{[]string{"validate", prod}, 0, "^valid\n$", quiet},
		{[]string{"validate", invalid}, 1, "^$", `(?s)did you mean protect\?.*etcd.diskSizeGB`},
		{[]string{"validate", invalid, "--format=json"}, 1, `(?s)"valid": false.*"path": "protekt"`, "did you mean"},
		{[]string{"validate", secret}, 0, "^valid\n$", `ssh.publicKeys\[0\] is secret`},
		{[]string{"plan", secret}, 0, "VirtualMachine", "an example stands in for it"},
		{[]string{"plan", invalid}, 1, "^$", "did you mean"},
		{[]string{"plan", "absent.yaml"}, 1, "^$", "absent.yaml: no such file"},
		{[]string{"plan", prod}, 0, `Disk +cluster-etcd-0 \(protected\)`, quiet},
		{
			[]string{"plan", outdated}, 0, "VirtualMachine",
			`^warning: kubernetesVersion: "1.33.4": 1.33 has had no security fixes`,
		},
		{[]string{"validate", outdated}, 0, "^valid\n$", `^warning: kubernetesVersion: "1.33.4"`},
		{
			[]string{"plan", stackFile(t, "nodePools: {a: {os: windows}}")}, 0, "ScaleSet",
			"warning: no Windows pool has ever been booted",
		},
		{
			[]string{"validate", stackFile(t, "addons: {snapshots: {enabled: true}, azureDisk: {enabled: false}}")},
			1, "^$", "addons.snapshots.enabled: .*leave addons.azureDisk on",
		},
		{[]string{"plan"}, 2, "^$", "See lazuli plan --help"},
		{[]string{"plan", prod, "--format=svg"}, 2, "^$", "use one of text, json, mermaid"},
		{[]string{"kubeconfig", "--as=ada", "--for=7d"}, 1, "^$", "^error: read the stack"},
		{[]string{"kubeconfig", "--as=ada", "--for=31d"}, 2, "^$", "--for 744h: give 10m to 30d"},
		{[]string{"kubeconfig", "--as=ada", "--for=soon"}, 2, "^$", `--for "soon": give a time such as 8h or 7d`},
		{[]string{"staus"}, 2, "^$", `(?s)Did you mean.*status`},
		{[]string{"status"}, 1, "^$", `^error: read the stack with the Pulumi CLI: .*not found`},
		{[]string{"__complete", "logs", "a", "--log", ""}, 0, "kubelet\n", ""},
	} {
		code, stdout, stderr := run(t, want.args...)
		assert.Equal(t, want.code, code, want.args)
		assert.Regexp(t, want.stdout, stdout, want.args)
		assert.Regexp(t, want.stderr, stderr, want.args)
	}
}

func TestAPlanIsWholeSteadyAndKeepsSecrets(t *testing.T) {
	file := stackFile(t, "nodePools: {a: {}}, addons: {charts: {shop: {chart: ./shop, values: {password: hunter2}}}}")
	_, printed, _ := run(t, "plan", file, "--format=json")
	_, again, _ := run(t, "plan", file, "--format=json")
	assert.Equal(t, printed, again)
	assert.NotContains(t, printed, "hunter2")
	assert.Contains(t, printed, `"values": "[secret]"`)

	var planned plan.Plan
	require.NoError(t, json.Unmarshal([]byte(printed), &planned))
	needs := map[string][]string{}
	for _, resource := range planned.Resources {
		needs[resource.Type+"::"+resource.Name] = resource.DependsOn
	}
	for _, earlier := range needs {
		for _, key := range earlier {
			assert.Contains(t, needs, key)
		}
	}
	assert.Contains(t, needs["azure-native:compute:VirtualMachine::cluster-control-plane-1"],
		"azure-native:compute:Disk::cluster-etcd-1")
}

func TestMermaid(t *testing.T) {
	_, printed, _ := run(t, "plan", prod, "--format=mermaid")
	golden.Check(t, "prod.mmd", printed)
}
