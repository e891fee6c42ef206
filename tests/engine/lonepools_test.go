package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const lonePoolProgram = "tests/internal/lonepool"

func setPoolSize(t *testing.T, stack rig.Stack, size string) {
	stack.Pulumi("config", "set", "poolSize", size).Must(t)
}

// checkRemovalWaitsForTheDrain leaves the pool with two scale sets first, as a roll that has failed does.
func checkRemovalWaitsForTheDrain(t *testing.T, stack rig.Stack, command string) {
	failRolls := stack.Command("fault", "--calls", "^PUT .*/runCommands/"+command, "--status", "400")
	failRolls.Must(t)
	setPoolSize(t, stack, "Standard_D4s_v5")
	stack.Up().MustFail(t)
	sets := stack.Resources(t, "/virtualMachineScaleSets")
	require.Len(t, sets, 2)
	stack.ARM("PATCH", sets[0].ID, `{"sku": {"capacity": 1}}`).Must(t)

	const warning = "this update drains and removes the pool lone"
	assert.NotContains(t, stack.Pulumi("preview").Must(t), warning)
	setPoolSize(t, stack, "")
	assert.Contains(t, stack.Pulumi("preview").Must(t), warning)
	assert.Contains(t, stack.Up().MustFail(t), "pool lone is not drained, so it stays")
	assert.Len(t, stack.Resources(t, "/virtualMachineScaleSets"), 2)

	stack.Command("fault").Must(t)
	assert.Contains(t, stack.Up().Must(t), warning)
	assert.Empty(t, stack.Resources(t, "/virtualMachineScaleSets"))
}

func TestAPoolThatIsTakenOutOfTheProgram(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "nodePools: null")
	stack.UseProgram(t, lonePoolProgram)
	setPoolSize(t, stack, "Standard_D2s_v5")
	stack.Up().Must(t)
	checkRemovalWaitsForTheDrain(t, stack, "lazuli-pool-lone-roll")

	setPoolSize(t, stack, "Standard_D2s_v5")
	stack.Up().Must(t)
	stack.Up("--expect-no-changes").Must(t)
	assert.NotContains(t, stack.Pulumi("preview", "--expect-no-changes").Must(t), "removed pools")
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, stack.Resources(t, ""))
}

func TestAPoolInAnotherStack(t *testing.T) {
	cluster := newStack(t, "sandbox")
	cluster.Edit(t, "nodePools: null")
	cluster.Up().Must(t)
	h := newHeartbeats(t, cluster)
	guest := cluster.Project(t, lonePoolProgram, "guest", "config: {azure-native:location: northeurope}")
	refer := func(reference string) { guest.Pulumi("config", "set", "--plaintext", "reference", reference).Must(t) }
	refer(`{"cluster": "sandbox"}`)
	assert.Contains(t, guest.Pulumi("preview").MustFail(t), "give the output clusterReference")
	refer(strings.TrimSpace(cluster.Pulumi("stack", "output", "clusterReference").Must(t)))

	setPoolSize(t, guest, "Standard_D2ps_v5")
	assert.Contains(t, guest.Pulumi("preview").MustFail(t), "the cluster has no agent for linux-arm64")
	setPoolSize(t, guest, "Standard_D2s_v5")
	assert.Contains(t, guest.Up().Must(t), "Create pool lone, with 1 worker.")
	guest.Up("--expect-no-changes").Must(t)
	cluster.Up("--refresh", "--expect-no-changes").Must(t)
	set := cluster.Resources(t, "/virtualMachineScaleSets")[0]
	cluster.ARM("PATCH", set.ID, `{"sku": {"capacity": 1}}`).Must(t)
	assert.NotContains(t, cluster.Pulumi("preview").Must(t), "removes the pool")
	checkRemovalWaitsForTheDrain(t, guest, "lazuli-guest-lone-roll")

	h.beats[1].Settings = "other"
	h.post(t, 0)
	assert.Contains(t, guest.Pulumi("preview").MustFail(t), "sandbox-cp-1 runs other settings")
	cluster.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, cluster.Resources(t, ""))
}
