package engine_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestAProgramThatMakesItsOwnSurroundings(t *testing.T) {
	s := newSandbox(t)
	stack := s.Project(t, "examples/ownnetwork", "dev", "config: {azure-native:location: westeurope, allowedCIDR: 203.0.113.0/24}")
	assert.Contains(t, stack.Pulumi("up", "--yes").Must(t), "Create the control-plane node ownnetwork-cp-0.")
	assert.NotContains(t, stack.Pulumi("stack", "export").Must(t), "not-known-yet")
	assert.Contains(t, stack.Pulumi("up", "--yes", "--expect-no-changes").Must(t), "No setting changes.")
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, s.Resources(t, ""))
}

func TestEveryOtherInput(t *testing.T) {
	s := newSandbox(t)
	s.MakeEstate(t)
	stack := s.Project(t, "tests/engine/inputs", "dev", `config:
  azure-native:location: westeurope
  lazuli:cluster: {kubernetesVersion: 1.37.3, protect: false, api: {allowedCIDRs: [203.0.113.0/24]},
    ssh: {publicKeys: [`+rig.SSHKey+`A]}, controlPlane: {count: 1}, nodePools: {general: {count: 1}}}`)
	stack.Edit(t, rig.NoAddons)
	inAzure := map[string]string{
		"memberSubnet": rig.Subnet("members"), "nodeSubnet": rig.Subnet("nodes"), "poolSubnet": rig.Subnet("batch"),
		"storeSubnet": rig.Subnet("tiny"), "routeTable": rig.RouteTable, "encryptionSet": rig.EncryptionSet,
		"image": rig.ManagedImage, "poolImage": rig.GalleryImage, "zone": rig.PrivateZone, "registry": rig.Registry,
		"apiRange": "198.18.1.0/24", "sshRange": "10.9.0.0/16", "storeRange": "203.0.113.0/25", "vault": rig.Vault,
		"certificate": "https://corp.vault.azure.net/secrets/shop/" + strings.Repeat("a", 32),
	}
	given := []string{"config", "set-all"}
	for key, value := range inAzure {
		given = append(given, "--plaintext="+key+"="+value)
	}
	stack.Pulumi(given...).Must(t)
	stack.Pulumi("preview").Must(t)

	estate := s.Snapshot(t)
	stack.Up().Must(t)
	made := s.Snapshot(t)
	maps.DeleteFunc(made, func(id, _ string) bool { return estate[id] != "" })
	for key, value := range inAzure {
		assert.True(t, strings.Contains(fmt.Sprint(made), value), key)
	}
	stack.Up("--expect-no-changes").Must(t)
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Equal(t, estate, s.Snapshot(t))
}

func TestTwoClustersInAGroupOfTheUsers(t *testing.T) {
	first := newStack(t, "sandbox")
	first.MakeEstate(t)
	estate := first.Snapshot(t)
	const small = "{resourceGroup: corp, protect: false, controlPlane: {count: 1}, nodePools: null}"
	first.Try(t, func() {
		assert.Contains(t, first.Pulumi("preview").MustFail(t), `resourceGroup: "absent": the subscription has no such group`)
	}, "resourceGroup: absent")
	second := first.Stack(t, "dev")
	second.Edit(t, rig.NoAddons)
	for _, stack := range []rig.Stack{first, second} {
		stack.Edit(t, small)
		stack.Up().Must(t)
	}
	assert.Len(t, first.Resources(t, "/storageAccounts"), 2)
	first.Try(t, func() {
		preview := first.Pulumi("preview", "--json").Must(t)
		assert.Regexp(t, `"scope": "/subscriptions/[^/]+/resourceGroups/lazuli-sandbox_volumes"`, preview)
		assert.NotContains(t, preview, `"scope": "`+rig.EstateGroup+`"`, "no role may reach the other cluster's disks")
	}, "addons: {azureDisk: true}")
	for _, stack := range []rig.Stack{first, second} {
		stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	}
	assert.Equal(t, estate, first.Snapshot(t))
}

func TestAPreviewSaysWhatDiffSays(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.BuildCLI(t)
	stack.Up().Must(t)
	before := rig.Draft(t, "sandbox")
	before.Edit(t, rig.NoAddons)
	stack.Try(t, func() {
		preview, diff := stack.Pulumi("preview").Must(t), stack.Lazuli("diff", before.File(), stack.File()).Must(t)
		assert.Contains(t, diff, "Drain and replace the 2 workers of pool general")
		for line := range strings.Lines(diff) {
			assert.Contains(t, preview, strings.TrimSpace(line))
		}
	}, "{software: {runc: 1.2.0}, nodePools: {general: {labels: {team: shop}}, more: {count: 1}}}")
	stack.Try(t, func() {
		assert.Contains(t, stack.Pulumi("preview").Must(t), "warning: this update removes the pool general")
	}, "nodePools: null")

	newHeartbeats(t, stack).post(t, 0)
	const backup = "20261225T101500Z"
	stack.Pulumi("config", "set", "--path", "lazuli:cluster.etcd.restoreFrom.backup", backup).Must(t)
	assert.Contains(t, stack.Pulumi("preview").MustFail(t), "has no such backup")
}
