package engine_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/cli/plan"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestACallersProvidersAndTransform(t *testing.T) {
	s := newSandbox(t)
	s.MakeEstate(t)
	estate := s.Resources(t, "")
	stack := s.Project(t, "tests/engine/guest", "guest", `config:
  pulumi:disable-default-providers: ["*"]
  lazuli:cluster: {kubernetesVersion: 1.37.3, protect: false, api: {allowedCIDRs: [203.0.113.0/24]}, nodePools: {general: {minCount: 1, maxCount: 2}}}`)
	stack.Edit(t, "api: {dns: [{zoneId: "+rig.PublicZone+"}, {zoneId: "+rig.PrivateZone+"}]}")
	rig.Step(t, "the add-ons and a borrowed network use no default provider", func(t *testing.T) {
		stack.Try(t, func() { stack.Pulumi("preview").Must(t) }, rig.Borrowing)
	})
	stack.Edit(t, rig.NoAddons)
	rig.Step(t, "members are made together and replaced in turn", func(t *testing.T) { checkMembersOrder(t, stack) })
	s.CheckTagged(t, "costCenter", "42", estate...)
	stack.Pulumi("preview", "--expect-no-changes").Must(t)
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Equal(t, estate, s.Resources(t, ""))
}

// everyPart has one of each thing that makes a resource, and the released values of what is hashed into names.
const everyPart = `
kubernetesVersion: 1.34.3
software: {containerd: 1.7.24, runc: 1.1.15, cniPlugins: 1.1.1}
api: {dns: [{zoneId: ` + rig.PublicZone + `}, {zoneId: ` + rig.PrivateZone + `}]}
ssh: {publicKeys: [` + rig.SSHKey + `A], allowedCIDRs: [10.9.0.0/16]}
diskEncryptionSetId: ` + rig.EncryptionSet + `
network: {securityRules: {web: {priority: 300, sources: ['*']}}}
controlPlane: {zones: null}
agent: {binaries: {linux-amd64: {url: 'https://agent.example', sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}}
nodePools: {general: {zones: [1, 2, 3]}, batch: {minCount: 0, maxCount: 4, zones: [1, 2], subnetCIDR: 10.0.2.0/24, image: ` + rig.GalleryImage + `}}`

func previewed(t *testing.T, stack rig.Stack) (urns, keys []string) {
	for _, step := range rig.Decode[struct{ Steps []struct{ URN string } }](t, stack.Pulumi("preview", "--json")).Steps {
		parts := strings.Split(step.URN, "::")
		urns = append(urns, parts[2]+"::"+parts[3])
		if kind := parts[2][strings.LastIndex(parts[2], "$")+1:]; kind != "pulumi:pulumi:Stack" &&
			!strings.HasPrefix(parts[3], "default") {
			keys = append(keys, kind+"::"+parts[3])
		}
	}
	slices.Sort(urns)
	return urns, keys
}

func TestThePlanIsThePreview(t *testing.T) {
	stack := newSandbox(t).Stack(t, "sandbox")
	stack.BuildCLI(t)
	stack.MakeEstate(t)
	compare := func(t *testing.T) []string {
		urns, want := previewed(t, stack)
		var got []string
		for _, resource := range rig.Decode[plan.Plan](t, stack.Lazuli("plan", "--format=json", stack.File())).Resources {
			got = append(got, resource.Type+"::"+resource.Name)
		}
		assert.ElementsMatch(t, want, got)
		return urns
	}
	t.Run("with the agent built, in a borrowed network", func(t *testing.T) {
		stack.Try(t, func() { compare(t) }, rig.Borrowing)
	})
	// A changed line would replace a resource in users' clusters. Give it an alias instead.
	t.Run("and the URNs are those that were released", func(t *testing.T) {
		stack.Try(t, func() { golden.Check(t, "urns.txt", strings.Join(compare(t), "\n")+"\n") }, everyPart, "network: {cni: routes}")
	})
}

func TestFilesAsPeopleTypeThem(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.BuildCLI(t)
	stack.Edit(t, "{tags: {cost: '12'}, nodePools: {general: {size: Standard_D2s_v5}}}")
	stack.Up().Must(t)
	want := stack.Lazuli("plan", "--format=json", stack.File()).Must(t)

	for _, setting := range [][2]string{
		{"kubernetesVersion", "v1.37.3"},
		{"tags.cost", "12"},
		{"nodePools.general.size", "standard_d2s_V5"},
		{"nodePools.general.zones[0]", "1"},
		{"nodePools.general.taints[0]", "example.com/rehearsal=true:prefernoschedule"},
		{"api.access", "Public"},
		{"protect", "False"},
	} {
		stack.Pulumi("config", "set", "--path", "lazuli:cluster."+setting[0], setting[1]).Must(t)
	}
	stack.Pulumi("config", "set", "azure-native:location", "West Europe").Must(t)
	content, err := os.ReadFile(stack.File())
	require.NoError(t, err)
	rewrite := func(cost string) {
		typed := regexp.MustCompile(`cost: .*`).ReplaceAllString(string(content), "cost: "+cost)
		require.NoError(t, os.WriteFile(stack.File(), []byte("\ufeff"+strings.ReplaceAll(typed, "\n", "\r\n")), 0o600))
	}
	rewrite("12")
	assert.Equal(t, want, stack.Lazuli("plan", "--format=json", stack.File()).Must(t))
	for _, change := range stack.Changes(t, "preview") {
		assert.Equal(t, "pulumi:providers:azure-native", change.Type,
			"only the provider sees the location as it is typed")
	}

	rewrite("1.10")
	for _, command := range []rig.Command{stack.Lazuli("validate", stack.File()), stack.Pulumi("preview")} {
		assert.Contains(t, command.MustFail(t), `tags.cost: "1.10": YAML reads this as 1.1; put it in quotes`)
	}
}
