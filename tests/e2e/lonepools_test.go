package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestPoolsByThemselves(t *testing.T) {
	stack := newSandbox(t).Stack(t, "sandbox")
	stack.UseProgram(t, "tests/internal/lonepool")
	stack.Pulumi("config", "set", "poolSize", "Standard_D2s_v5").Must(t)
	c := boot(t, stack, "{controlPlane: {count: 1}, nodePools: {general: {count: 1}}}")

	rig.Step(t, "one that is taken out of the program is drained, and stays while a budget blocks that", func(t *testing.T) {
		worker := rig.Names(c.Nodes(t, naming.PoolLabel+"=lone"))[0]
		release := c.holdWorker(t, worker)
		c.Kubectl("cordon", worker).Must(t)
		assert.Contains(t, c.Lazuli("status").MustFail(t), "pod default/stubborn blocks the drain of "+worker)
		c.Kubectl("uncordon", worker).Must(t)
		c.Pulumi("config", "rm", "poolSize").Must(t)
		c.Up().Must(t)
		c.awaitStatus(t, "pool lone is being removed, and the last try failed: drain node "+worker)
		require.NoError(t, c.CheckNodes(t, anyPool, 2))

		c.Pulumi("config", "set", "poolSize", "Standard_D2s_v5").Must(t)
		c.Up().Must(t)
		c.awaitStatus(t, "")
		release()

		drained := c.expectDrained(t, worker)
		c.Pulumi("config", "rm", "poolSize").Must(t)
		c.Up().Must(t)
		rig.Eventually(t, 4*time.Minute, func() error {
			if sets := c.Resources(t, "/virtualMachineScaleSets"); len(sets) > 1 {
				return fmt.Errorf("%d scale sets are left", len(sets))
			}
			return nil
		})
		drained()
		c.awaitStatus(t, "")
	})
	rig.Step(t, "one in another stack joins, and is drained by that stack's destroy", func(t *testing.T) {
		guest := c.Project(t, "examples/otherstack", "reports", "config: {clusterStack: organization/lazuli/sandbox}")
		guest.Pulumi("up", "--yes").Must(t)
		const reports = naming.PoolLabel + "=reports"
		require.NoError(t, c.CheckNodes(t, reports, 1))
		guest.Up("--expect-no-changes").Must(t)
		c.Lazuli("status").Must(t)
		c.checkSettled(t, 1, 2)

		drained := c.expectDrained(t, rig.Names(c.Nodes(t, reports))...)
		assert.Contains(t, guest.Pulumi("destroy", "--yes").MustFail(t), "--run-program")
		assert.Contains(t, guest.Pulumi("destroy", "--yes", "--run-program").Must(t), "drains and removes the pool reports")
		drained()
	})
	c.checkSettled(t, 1, 1)
	assert.Len(t, c.Resources(t, "/virtualMachineScaleSets"), 1)
}
