package stackfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
)

func write(t *testing.T, stack, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Pulumi."+stack+".yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func check(t *testing.T, path string) spec.Problems {
	t.Helper()
	file, err := stackfile.Read(path)
	require.NoError(t, err)
	problems, _ := file.Check()
	return problems
}

func TestTheRepositorysStacksAreValid(t *testing.T) {
	files, err := filepath.Glob("../../../stacks/Pulumi.*.yaml")
	require.NoError(t, err)
	require.Len(t, files, 4)
	for _, path := range files {
		assert.Empty(t, check(t, path), path)
	}
}

func TestEveryProblemOfAFileIsListed(t *testing.T) {
	require.EqualError(t, check(t, write(t, "My_Stack", `
shared: &api {access: open}
config:
  lazuli:name: a
  lazuli:cluster: {kubernetesVersion: 1.34.3, api: *api, protect: true, protect: false}
`)), `invalid settings:
  lazuli:name: there is no such setting; all of Lazuli's go under lazuli:cluster
  azure-native:location: name an Azure region, such as swedencentral
  protect: "false": this key is given twice; keep one
  api.access: "open": use public or private
  name: "My_Stack": the stack's name cannot be the cluster's, so set this; use up to 40 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen`)
	assert.ErrorContains(t, check(t, write(t, "empty", "")), "lazuli:cluster: the stack's config lacks this key")
}

const clean = `config:
  azure-native:location: westeurope
  lazuli:cluster:
    kubernetesVersion: 1.34.3
    tags: {cost: "12", live: "true"}
    api: {access: private}
    etcd: {diskSizeGB: 64, diskSKU: Premium_ZRS}
    nodePools:
      a: {size: Standard_NC4as_T4_v3, count: 2, zones: [1, 2], labels: {rev: "1.5"}, taints: ["k=v:NoSchedule"]}
`

// bothWays reads a file as the CLI does, and as the program does from what Pulumi's own loader makes of it.
func bothWays(t *testing.T, content string) (spec.Cluster, spec.Problems) {
	t.Helper()
	path := write(t, "dev", content)
	file, err := stackfile.Read(path)
	require.NoError(t, err)
	settings, _ := stackfile.Settings("dev", file.Config[stackfile.ClusterKey], file.Config[stackfile.LocationKey])
	problems, _ := file.Check()

	loaded, err := workspace.LoadProjectStack(nil, &workspace.Project{Name: "lazuli"}, path)
	require.NoError(t, err)
	handed, err := loaded.Config.Decrypt(config.NewBlindingDecrypter())
	require.NoError(t, err)
	programs, found := stackfile.Settings("dev", handed[config.MustParseKey(stackfile.ClusterKey)],
		handed[config.MustParseKey(stackfile.LocationKey)])
	assert.Equal(t, settings, programs)
	assert.ElementsMatch(t, problems, append(file.Hidden(), found...))
	return settings, problems
}

func TestAPasswordMustBeASecret(t *testing.T) {
	const password = "Long-enough-and-mixed-1"
	_, problems := bothWays(t, clean+"      b: {os: windows, windows: {adminPassword: "+password+"}}\n")
	assert.ErrorContains(t, problems, "nodePools.b.windows.adminPassword: the file has this in clear")
	assert.NotContains(t, problems.Error(), password)

	file, err := stackfile.Read(write(t, "dev",
		clean+"      b: {os: windows, windows: {adminPassword: {secure: abc}}}\n"))
	require.NoError(t, err)
	problems, unchecked := file.Check()
	assert.Empty(t, append(problems, file.Hidden()...))
	assert.Len(t, unchecked, 1)
}

func TestFilesAsPeopleTypeThem(t *testing.T) {
	want, problems := bothWays(t, clean)
	require.Empty(t, problems)
	for name, edits := range map[string][]string{
		"zones as text": {"[1, 2]", `["2", '1']`},
		"a leading v":   {"1.34.3", "v1.34.3"},
		"letter case": {
			"private", "PRIVATE", "Premium_ZRS", "premium_zrs", "NoSchedule", "noschedule", "westeurope", "West Europe",
		},
		"a size in lower case": {"Standard_NC4as_T4_v3", "standard_nc4as_t4_v3"},
		"a size in capitals":   {"Standard_NC4as_T4_v3", "STANDARD_NC4AS_T4_V3"},
		"bare values":          {`"12"`, "12", `"true"`, "True", `"1.5"`, "1.5"},
		"numbers in any form":  {"count: 2", `count: "2"`, "64", "64.0", "[1, 2]", "[01, 0x2]"},
		"anchors":              {"config:", "x: &pool {count: 2}\nconfig:", "count: 2", "<<: *pool"},
		"CRLF and a mark":      {"\n", "\r\n", "config:", "\ufeffconfig:"},
		"empty sections":       {"    api:", "    ssh:\n    network: {}\n    addons: {azureDisk: ~}\n    api:"},
		"no namespace":         {"lazuli:cluster", "cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			got, problems := bothWays(t, strings.NewReplacer(edits...).Replace(clean))
			assert.Empty(t, problems)
			assert.Equal(t, want, got)
		})
	}
}

func TestWhatYAMLMisreadsIsRefused(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"1.34.3", "1.30"}:         `kubernetesVersion: "1.30": YAML reads this as 1.3; put it in quotes`,
		{`"1.5"`, "1.10"}:          `nodePools.a.labels.rev: "1.10": YAML reads this as 1.1; put it in quotes`,
		{`"12"`, "0012"}:           `tags.cost: "0012": YAML reads this as 10; put it in quotes`,
		{`"12"`, "12e3"}:           `tags.cost: "12e3": YAML reads this as 12000; put it in quotes`,
		{`"12"`, "2026-12-25"}:     `tags.cost: "2026-12-25": YAML reads this as 2026-12-25 00:00:00 +0000 UTC; put it in quotes`,
		{"count: 2", "count: 010"}: `nodePools.a.count: "010": YAML reads this as 8; leave out the leading zero`,
	} {
		_, problems := bothWays(t, strings.Replace(clean, edit[0], edit[1], 1))
		assert.ErrorContains(t, problems, want)
	}
}

func TestSecretsAreLeftUnchecked(t *testing.T) {
	file, err := stackfile.Read(write(t, "dev",
		clean+`    addons: {charts: {shop: {chart: ./shop, values: {password: {secure: "v1:abc"}}}}}
    ssh: {publicKeys: [{secure: "v1:def"}]}
`))
	require.NoError(t, err)
	assert.NotContains(t, file.Config[stackfile.ClusterKey], "v1:")
	problems, unchecked := file.Check()
	assert.Empty(t, problems)
	assert.ErrorContains(t, unchecked, "ssh.publicKeys[0]")
}

func TestLimits(t *testing.T) {
	many := func(count int, format string) string {
		entries := make([]string, count)
		for i := range entries {
			entries[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(entries, ", ")
	}
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for content, want := range map[string]string{
		clean + "#" + strings.Repeat("x",
			1<<20): "keep a stack file under 1 MiB",
		bomb + clean +
			"    ssh: {publicKeys: *a29}": "expands to over 100,000 values",
		"x: &x [*x]\n" + clean +
			"    ssh: {publicKeys: *x}": "expands to over 100,000 values",
		strings.Replace(clean, "      a:", "      <<: {"+many(200, "p%d: {count: 0}")+"}\n      a:",
			1): `nodePools: "201 entries": use at most 200`,
		strings.Replace(clean, `rev: "1.5"`, many(101, "l%d: a"),
			1): `nodePools.a.labels: "101 entries": use at most 100`,
		clean + "    ssh: {allowedCIDRs: [" + many(1001, "%d") +
			"]}": `ssh.allowedCIDRs: "1001 entries": use at most 1000`,
		clean + "    addons: {cilium: {values: " + strings.Repeat("{a: ", 70) + strings.Repeat("}", 70) +
			"}}": "nest values at most 64 deep",
	} {
		file, err := stackfile.Read(write(t, "dev", content))
		if err == nil {
			err, _ = file.Check()
		}
		assert.ErrorContains(t, err, want)
	}
}
