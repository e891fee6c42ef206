package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestUpgradingLazuli(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "controlPlane: {count: 1}")
	stack.Up().Must(t)
	first, next := stack.NodeRelease(t), stack.MakeNextVersion(t)
	set := func() string { return stack.Resources(t, "/virtualMachineScaleSets")[0].Name }
	firstSet := set()
	hasNextImage := func() bool { return strings.Contains(stack.ARM("GET", vmPath(0)).Must(t), rig.NextImage) }

	offered := stack.Upgrade(t, next)
	rig.Step(t, "the version alone changes nothing, and nor does the release's name", func(t *testing.T) {
		stack.Edit(t, "nodeRelease: "+first)
		stack.Up("--refresh", "--expect-no-changes").Must(t)
		stack.Edit(t, "nodeRelease: null")
	})
	rig.Step(t, "what the running release cannot honour is refused", func(t *testing.T) {
		stack.Try(t, func() {
			failure, remedy := stack.Up().MustFail(t), " cannot honour this; set nodeRelease to "+offered
			assert.Regexp(t, `controlPlane.greeting: "hello": .*`+first+remedy, failure)
			assert.Regexp(t, `nodePools.arm: "an agent for linux-arm64": .*`+remedy, failure)
		}, rig.NextSetting, "nodePools: {arm: {size: Standard_D4ps_v5}}")
	})
	rig.Step(t, "a pool that is made meanwhile is of the running release", func(t *testing.T) {
		stack.Try(t, func() {
			stack.Up().Must(t)
			assert.NotContains(t, stack.Pulumi("stack", "export").Must(t), rig.NextImage)
		}, "nodePools: {more: {count: 1}}")
	})
	rig.Step(t, "nodeRelease takes the next, members first", func(t *testing.T) {
		stack.Edit(t, rig.NextSetting)
		stack.Edit(t, "nodeRelease: "+offered)
		emptySets(t, stack)
		changes := stack.Changes(t, "up", "--yes", "--skip-preview")
		assert.Less(t, find(t, changes, apitype.OpCreateReplacement, gateType, "cluster-control-plane-settle").Ended,
			find(t, changes, apitype.OpCreateReplacement, gateType, "cluster-rollout").Began)
		assert.True(t, hasNextImage())
		assert.NotEqual(t, firstSet, set())
		stack.Edit(t, "nodeRelease: null")
		assert.NotContains(t, stack.Up("--expect-no-changes").Must(t), "node release")
	})
	stack.Edit(t, "controlPlane: {greeting: null}")
	rig.Step(t, "the earlier version does not go back unasked", func(t *testing.T) {
		stack.UseProgram(t, "cmd/program")
		assert.Contains(t, stack.Up().MustFail(t), "is of a later version of Lazuli; use that version, or set this to "+first)
	})
	rig.Step(t, "it goes back when asked, to the very sets that it had", func(t *testing.T) {
		stack.Edit(t, "nodeRelease: "+first)
		emptySets(t, stack)
		for _, change := range stack.Changes(t, "up", "--yes", "--skip-preview") {
			assert.NotContains(t, change.Name, "-agent-", "both agents stay in the state store")
		}
		assert.False(t, hasNextImage())
		assert.Equal(t, firstSet, set())
	})
}

func TestUpLooksAfterWorkersAndDisks(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Up().Must(t)
	h, set := newHeartbeats(t, stack), stack.Resources(t, "/virtualMachineScaleSets")[0]
	resize := func(capacity int) {
		stack.ARM("PATCH", set.ID, fmt.Sprintf(`{"sku": {"capacity": %d}}`, capacity)).Must(t)
	}
	waitsAndWarns := func(t *testing.T, warning string) {
		h.post(t, 0)
		printed := stack.Up().Must(t)
		assert.Contains(t, printed, warning)
		assert.Regexp(t, "cluster-rollout +replaced", printed)
	}
	rig.Step(t, "a pool that has lost a worker is waited for", func(t *testing.T) {
		resize(1)
		waitsAndWarns(t, "scale set "+set.Name+" has 1 of 2 workers")
		resize(2)
	})
	rig.Step(t, "so is one whose workers are not Ready", func(t *testing.T) {
		h.beats[1].Shortfall = "pool general has 0 of 2 workers Ready"
		waitsAndWarns(t, h.beats[1].Shortfall)
		h.beats[1].Shortfall = ""
		h.post(t, 0)
		stack.Up("--expect-no-changes").Must(t)
	})
	rig.Step(t, "etcd's disks grow in turn, before their members hear of it, and never shrink", func(t *testing.T) {
		before := vmIDs(t, stack)
		stack.Edit(t, "etcd: {diskSizeGB: 16}")
		h.post(t, 0)
		changes := stack.Changes(t, "up", "--yes", "--skip-preview")
		grown := func(i int) rig.Change {
			return find(t, changes, apitype.OpUpdate, "azure-native:compute:Disk", fmt.Sprint("cluster-etcd-", i))
		}
		for i := range 3 {
			assert.True(t, i == 0 || grown(i-1).Ended < grown(i).Began)
			assert.Less(t, grown(i).Ended, find(t, changes, apitype.OpCreateReplacement, gateType, fmt.Sprint("cluster-control-plane-", i)).Began)
		}
		require.Equal(t, before, vmIDs(t, stack))
		stack.Edit(t, "etcd: {diskSizeGB: 12}")
		assert.Contains(t, stack.Pulumi("preview").MustFail(t), `etcd.diskSizeGB: "12": a disk has 16, and cannot shrink`)
	})
}

func TestAVMTakesAnEditAfterItsDiskHasGrownTwice(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Up().Must(t)
	for _, edit := range []string{"etcd: {diskSizeGB: 16}", "{etcd: {diskSizeGB: 32}, tags: {owner: a}}", "tags: {owner: b}"} {
		newHeartbeats(t, stack).post(t, 0)
		stack.Edit(t, edit)
		stack.Up("--refresh").Must(t)
	}
	assert.Equal(t, "b", stack.Resources(t, "Compute/virtualMachines")[0].Tags["owner"])
}
