package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestQuota(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Pulumi("config", "set", "azure-native:location", "swedencentral").Must(t)
	stack.Edit(t, "{controlPlane: {size: "+smallSize+"}, nodePools: {general: {size: "+smallSize+"}}}")
	stack.UseProgram(t, lonePoolProgram)
	rig.Step(t, "a new subscription is told what to ask for, before anything is made", func(t *testing.T) {
		setTerms(t, stack, "--new")
		failure := stack.Up().MustFail(t)
		assert.Regexp(t, `needs 10 more .* standardDSv5Family in swedencentral, which has 0 of 0 in use.* limit of 10`, failure)
		assert.Contains(t, failure, "Standard_D2s_v6")
		require.Empty(t, stack.Resources(t, ""))
		setTerms(t, stack, "--new", "--quota", "standardDSv5Family=10")
		stack.Up().Must(t)
	})
	beats := newHeartbeats(t, stack)
	rig.Step(t, "a full quota refuses what adds to it", func(t *testing.T) {
		beats.post(t, 0)
		refuses(t, stack, []string{"nodePools: {general: {count: 3}}"},
			`nodePools.general: .*needs 2 more .* standardDSv5Family .* 10 of 10`, `needs 2 more .*Total Regional vCPUs`)
		refuses(t, stack, []string{"nodePools: {general: {osDisk: {sizeGB: 99}}}"}, `needs 2 more .*maxSurge: 0`)
		refuses(t, stack, []string{"controlPlane: {size: Standard_D4s_v5}"}, `controlPlane: .*needs 6 more`)
		refuses(t, stack, []string{"nodePools: {cheap: {count: 2, spot: true, size: " + smallSize + "}}"},
			`nodePools.cheap: .*needs 4 more .*[sS]pot.* 0 of 3`)
		setPoolSize(t, stack, smallSize)
		refuses(t, stack, nil, `nodePools.lone: .*needs 2 more`)
		stack.Pulumi("config", "rm", "poolSize").Must(t)
	})
	rig.Step(t, "and nothing else", func(t *testing.T) {
		beats.post(t, 0)
		stack.Try(t, func() { stack.Pulumi("preview").Must(t) },
			"nodePools: {general: {osDisk: {sizeGB: 99}, rollout: {maxSurge: 0, maxUnavailable: 1}}, cheap: {count: 1, spot: true, size: "+smallSize+"}}")
		setTerms(t, stack, "--quota", "cores=4")
		stack.Pulumi("preview", "--expect-no-changes").Must(t)
		stack.Try(t, func() { stack.Pulumi("preview").Must(t) }, "nodePools: {general: {count: 1}}")
	})
	rig.Step(t, "a lost worker that does not fit holds no repair up", func(t *testing.T) {
		stack.ARM("PATCH", stack.Resources(t, "/virtualMachineScaleSets")[0].ID, `{"sku": {"capacity": 1}}`).Must(t)
		assert.Regexp(t, `warning: nodePools.general: .*needs 2 more`, stack.Pulumi("preview").Must(t))
	})
}

func TestQuotaOfAClusterComposedByHand(t *testing.T) {
	stack := newSandbox(t).Project(t, "examples/byhand", "byhand", "config: {azure-native:location: swedencentral, allowedCIDR: 203.0.113.0/24}")
	setTerms(t, stack, "--quota", "cores=1")
	assert.Regexp(t, `controlPlane: .*needs \d+ more`, stack.Up().MustFail(t))
	assert.Empty(t, stack.Resources(t, "Compute/virtualMachines"))
}
