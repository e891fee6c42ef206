package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestLaterUpdatesOnAnAzureThatChangesThings(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "{controlPlane: {zones: null}, ssh: {allowedCIDRs: [10.9.0.0/16], publicKeys: ["+rig.SSHKey+"A]}}")
	stack.Pulumi("config", "set", "azure-native:useMsi", "true").Must(t)
	created := stack.Changes(t, "up", "--yes", "--skip-preview")
	before := vmIDs(t, stack)

	rig.Step(t, "a NIC waits for every rule of its security group", func(t *testing.T) {
		nic := find(t, created, apitype.OpCreate, "azure-native:network:NetworkInterface", "cluster-control-plane-0")
		rules := slices.DeleteFunc(slices.Clone(created), func(change rig.Change) bool {
			return !strings.HasSuffix(change.Type, ":SecurityRule") || !strings.Contains(change.Name, "-members-")
		})
		require.Greater(t, len(rules), 1)
		for _, rule := range rules {
			assert.Less(t, rule.Ended, nic.Began, rule.Name)
		}
	})
	rig.Step(t, "nodes get the tenant that the provider does not tell", func(t *testing.T) {
		state := stack.Pulumi("stack", "export", "--show-secrets").Must(t)
		assert.Regexp(t, `tenantId\\+": ?\\+"7e4a4700`, state)
		assert.NotRegexp(t, `tenantId\\+": ?\\+"\\`, state)
	})
	rig.Step(t, "a gate runs a third time, and leaves one command", func(t *testing.T) {
		for i := range 2 {
			stack.Edit(t, fmt.Sprintf("etcd: {backup: {every: %dh}}", i+1))
			stack.Up().Must(t)
		}
		assert.Len(t, stack.Resources(t, "/runCommands"), 3+2)
	})
	rig.Step(t, "a size that the availability set cannot take is refused", func(t *testing.T) {
		stack.Try(t, func() {
			assert.Contains(t, stack.Up().MustFail(t), "the hardware of the control plane's availability set does not have it")
		}, "controlPlane: {size: Standard_D4s_v6}")
	})
	h := newHeartbeats(t, stack)
	rig.Step(t, "pools change with the member of their last gate deallocated", func(t *testing.T) {
		require.Contains(t, stack.ARM("GET", vmPath(1)+"/runCommands").Must(t), "lazuli-cluster-roll-")
		stack.ARM("POST", vmPath(1)+"/deallocate").Must(t)
		h.post(t, 0)
		stack.Edit(t, "nodePools: {general: {labels: {roll: one}}}")
		assert.Contains(t, stack.Up("--refresh").MustFail(t), "damaged: the VM of sandbox-cp-1 is stopped")
		assert.Contains(t, stack.ARM("GET", vmPath(2)+"/runCommands").Must(t), "lazuli-cluster-roll-")
	})
	rig.Step(t, "what a refresh has copied from Azure changes nothing", func(t *testing.T) {
		stack.ARM("POST", vmPath(1)+"/start").Must(t)
		h.post(t, 0)
		for _, change := range stack.Changes(t, "up", "--yes", "--skip-preview") {
			assert.NotEqual(t, vmType, change.Type)
		}
		stack.Edit(t, "tags: {owner: ops}")
		stack.Up().Must(t)
		h.post(t, 0)
		stack.Up("--refresh", "--expect-no-changes").Must(t)
		assert.Equal(t, before, vmIDs(t, stack))
	})
	rig.Step(t, "a lost state store is named, and an empty one is filled again", func(t *testing.T) {
		account := stack.Resources(t, "/storageAccounts")[0]
		stack.ARM("DELETE", account.ID).Must(t)
		assert.Contains(t, stack.Up().MustFail(t), "the state store "+account.Name+" is gone")
		assert.Contains(t, stack.Pulumi("preview", "--refresh").MustFail(t), "getting storage account keys")
		stack.ARM("PUT", account.ID, `{"location": "westeurope", "kind": "StorageV2", "sku": {"name": "Standard_LRS"}}`).Must(t)
		stack.Up("--refresh").Must(t)
		assert.Equal(t, before, vmIDs(t, stack))
	})
}

func TestNoOtherProviderDeletesWorkers(t *testing.T) {
	s := newSandbox(t)
	stack := s.Project(t, "tests/engine/guest", "guest", `config:
  lazuli:cluster: {kubernetesVersion: 1.37.3, protect: false, api: {allowedCIDRs: [203.0.113.0/24]}, controlPlane: {count: 1}, nodePools: {general: {minCount: 1, maxCount: 5}}}`)
	stack.Edit(t, rig.NoAddons)
	stack.Up().Must(t)
	sets := s.Resources(t, "/virtualMachineScaleSets")
	general := sets[slices.IndexFunc(sets, func(set rig.Resource) bool { return set.SKU.Capacity == 1 })]
	s.ARM("PATCH", general.ID, `{"sku": {"capacity": 4}}`).Must(t)
	checkWorkers := func() { require.Len(t, s.Resources(t, "ScaleSets/virtualMachines"), 4) }

	stack.Pulumi("config", "set", "providerVersion", "3.8.0").Must(t)
	assert.Contains(t, stack.Up().MustFail(t), `the azure-native provider: "3.8.0": Lazuli needs major version 2`)
	checkWorkers()

	stack.Pulumi("config", "set", "hideProvider", "true").Must(t)
	assert.Contains(t, stack.Up().MustFail(t), "and so delete 3 workers with no drain; run pulumi up --refresh")
	checkWorkers()
	stack.Up("--refresh").Must(t)
	checkWorkers()
}

func TestCustomDataNeverReplacesAMember(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "nodePools: null")
	stack.Up().Must(t)
	require.Contains(t, stack.Pulumi("stack", "export").Must(t), `"customData"`)
	before, stale := vmIDs(t, stack), export(t, stack)
	stack.Edit(t, "{tags: {a: b}, controlPlane: {metrics: true}}")
	stack.Up().Must(t)
	stack.Edit(t, "{tags: {a: c}, controlPlane: {metrics: false}}")
	stack.Up("--refresh").Must(t)
	assert.Equal(t, before, vmIDs(t, stack))

	stack.Edit(t, "controlPlane: {size: Standard_D8s_v5}")
	stack.Up().Must(t)
	assert.NotContains(t, stack.Pulumi("stack", "export").Must(t), `"customData"`, "a later VM waits for its gate")

	rig.Step(t, "a state from before the later VMs does not offer them the first ones' custom data", func(t *testing.T) {
		later := vmIDs(t, stack)
		stack.Pulumi("stack", "import", "--file", stale).Must(t)
		stack.Edit(t, "tags: {a: d}")
		stack.Up("--refresh").Must(t)
		assert.Equal(t, later, vmIDs(t, stack))
		stack.Pulumi("preview", "--expect-no-changes", "--refresh").Must(t)
	})
}
