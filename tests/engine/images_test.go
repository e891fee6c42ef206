package engine_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func poolsImage(t *testing.T, stack rig.Stack, pool string) string {
	sets := stack.Resources(t, setType)
	i := slices.IndexFunc(sets, func(set rig.Resource) bool { return set.Tags[naming.PoolTag] == pool })
	require.GreaterOrEqual(t, i, 0, pool)
	return stack.ImageVersion(t, sets[i].ID)
}

func TestImagesThatGoAway(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.BuildCLI(t)
	stack.Edit(t, "nodePools: {windows: {os: windows, count: 0}}")
	stack.Up().Must(t)
	h, first := newHeartbeats(t, stack), vmIDs(t, stack)
	status := func() string {
		printed, _ := stack.Lazuli("status").Try() // There is no API here.
		return printed
	}

	rig.Step(t, "a new cluster takes the newest versions, and stays on them", func(t *testing.T) {
		assert.Equal(t, rig.NewestUbuntu, stack.ImageVersion(t, vmPath(0)))
		assert.Equal(t, "20348.10001.261208", poolsImage(t, stack, "windows"))
		stack.PublishUbuntu(t, rig.LaterUbuntu)
		stack.Edit(t, "nodePools: {more: {count: 0, image: '"+rig.Ubuntu+"latest'}}")
		h.post(t, 0)
		stack.Up().Must(t)
		assert.Equal(t, rig.NewestUbuntu, poolsImage(t, stack, "more"))
		assert.Equal(t, first, vmIDs(t, stack))
	})
	rig.Step(t, "a withdrawal is announced", func(t *testing.T) {
		stack.WithdrawUbuntu(t, rig.NewestUbuntu, "720h")
		h.post(t, 0)
		const warning = rig.NewestUbuntu + " will be withdrawn on "
		assert.Contains(t, stack.Pulumi("preview", "--expect-no-changes").Must(t), warning)
		assert.Regexp(t, "Warning: the image of pool general and pool more, .*"+warning, status())
	})
	rig.Step(t, "a version that is gone is refused before any VM is touched", func(t *testing.T) {
		stack.WithdrawUbuntu(t, rig.NewestUbuntu, "0s")
		const exact = "{image: '" + rig.Ubuntu + rig.NewestUbuntu + "'}"
		stack.Try(t, func() {
			h.post(t, 0)
			failure := stack.Up().MustFail(t)
			for _, path := range []string{"controlPlane", "nodePools.general"} {
				assert.Regexp(t, path+`.image: "\S+": the marketplace does not have this version any more.*:latest`, failure)
			}
		}, "controlPlane: "+exact, "nodePools: {general: "+exact+"}")
		assert.Equal(t, first, vmIDs(t, stack))
	})
	rig.Step(t, "a lost VM comes back on a later version, and no other is replaced", func(t *testing.T) {
		stack.ARM("DELETE", vmPath(1)).Must(t)
		h.post(t, 0)
		stack.Up("--refresh").Must(t)
		assert.Equal(t, rig.LaterUbuntu, stack.ImageVersion(t, vmPath(1)))
		now := vmIDs(t, stack)
		assert.Equal(t, []string{first[0], first[2]}, []string{now[0], now[2]})
		h.post(t, 0)
		stack.Up("--refresh", "--expect-no-changes").Must(t)
	})
	rig.Step(t, "nor is one when the record and the heartbeats are lost", func(t *testing.T) {
		before := append(vmIDs(t, stack), workerIDs(t, stack)...)
		for _, owner := range []string{"control-plane", "cluster"} {
			stack.Blob(t, "secrets/outline-"+owner+".json", "--request", "DELETE").Must(t)
		}
		stack.ARM("PUT", stack.Resources(t, "/storageAccounts")[0].ID+"/blobServices/default/containers/records",
			`{"properties": {"metadata": {}}}`).Must(t)
		stack.Up("--refresh").Must(t)
		assert.Equal(t, before, append(vmIDs(t, stack), workerIDs(t, stack)...))
	})
}

func TestAReleasedClusterWhoseImageIsWithdrawn(t *testing.T) {
	stack := rig.WithNodeRelease.Stack(t, newSandbox(t), "sandbox")
	stack.Edit(t, rig.NoAddons)
	stack.Up().Must(t)
	stack.LeaveRelease(t)
	const remedy = `the marketplace does not have this version any more.*; set nodeRelease to \S+, whose images keep up`
	assert.Regexp(t, remedy, stack.Up().Must(t))
	stack.Try(t, func() { assert.Regexp(t, remedy, stack.Up().MustFail(t)) }, "controlPlane: {size: Standard_D8s_v5}")
	stack.Try(t, func() { assert.Regexp(t, remedy, stack.Up().MustFail(t)) }, "nodePools: {general: {count: 4}}")

	stack.ARM("DELETE", vmPath(2)).Must(t)
	stack.Up("--refresh").Must(t)
	assert.Equal(t, rig.NewestUbuntu, stack.ImageVersion(t, vmPath(2)))

	before := vmIDs(t, stack)
	stack.Edit(t, "nodeRelease: latest")
	emptySets(t, stack)
	assert.NotContains(t, stack.Up().Must(t), "the marketplace does not have")
	assert.Equal(t, before, vmIDs(t, stack))
	assert.Equal(t, rig.NewestUbuntu, poolsImage(t, stack, "general"))
}
