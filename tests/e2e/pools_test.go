package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// changePool makes an edit, checks that the nodes that it takes away were drained, and returns the most workers that
// existed at once.
func (c cluster) changePool(t *testing.T, edit string, leaving []string) (peak int) {
	drained := c.expectDrained(t, leaving...)
	for update := c.startUp(t, edit); ; {
		select {
		case <-update.Done:
			require.NoError(t, update.Wait())
			drained()
			for _, name := range rig.Names(c.Nodes(t, anyPool)) {
				assert.NotContains(t, leaving, name)
			}
			return peak
		case <-time.After(2 * time.Second):
			peak = max(peak, len(c.Resources(t, "/virtualMachineScaleSets/virtualMachines")))
		}
	}
}

const stubborn = `
apiVersion: v1
kind: Pod
metadata: {name: stubborn, labels: {app: stubborn}}
spec: {nodeName: %s, terminationGracePeriodSeconds: 0, containers: [{name: idle, image: busybox, command: [sleep, "3600"]}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: stubborn}
spec: {minAvailable: 1, selector: {matchLabels: {app: stubborn}}}
`

func (c cluster) changePools(t *testing.T) {
	pool := func(t *testing.T, name string) []string { return rig.Names(c.Nodes(t, naming.PoolLabel+"="+name)) }

	c.during(t, "a roll with surge", noFailure, func(t *testing.T) {
		assert.Equal(t, 3, c.changePool(t, "nodePools: {general: {labels: {roll: one}, kubelet: {maxPods: 100}}}", pool(t, "general")))
		require.NoError(t, c.CheckNodes(t, "roll=one", 2))
	})
	c.during(t, "a roll with none", noFailure, func(t *testing.T) {
		assert.Equal(t, 2, c.changePool(t,
			"nodePools: {general: {labels: {roll: two}, kubelet: null, rollout: {maxSurge: 0, maxUnavailable: 1}}}", pool(t, "general")))
		require.NoError(t, c.CheckNodes(t, "roll=two", 2))
	})
	c.during(t, "scale out, beside a pool with the same instance numbers", noFailure, func(t *testing.T) {
		c.up(t, "nodePools: {general: {count: 3, rollout: {drainTimeout: 20s}}, batch: {count: 3, "+
			"taints: ['batch:NoSchedule']}}")
		for _, name := range []string{"general", "batch"} {
			assert.Regexp(t, "-000000 .*-000005 .*-00000a$", strings.Join(pool(t, name), " "))
		}
	})
	c.during(t, "a budget that blocks the drain removes nothing", noFailure, func(t *testing.T) {
		c.Apply(t, fmt.Sprintf(stubborn, pool(t, "general")[2]))
		c.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/stubborn").Must(t)
		c.Edit(t, "nodePools: {general: {count: 2}}")
		assert.Regexp(t, `drain node \S+-00000a: gave up after \d+s: .*pod default/stubborn: .*disruption budget`,
			c.Up().MustFail(t))
		require.NoError(t, c.CheckNodes(t, anyPool, 6))
		assert.Empty(t, c.Kubectl("get", "nodes", "--field-selector=spec.unschedulable=true", "--output=name").Must(t))
		c.Kubectl("delete", "pod/stubborn", "pdb/stubborn").Must(t)
	})
	c.during(t, "scale in", noFailure, func(t *testing.T) {
		batch := pool(t, "batch")
		c.changePool(t, "nodePools: {general: {rollout: null}}", pool(t, "general")[2:])
		assert.Equal(t, batch, pool(t, "batch"))
	})
	c.during(t, "scale to zero and back", noFailure, func(t *testing.T) {
		c.changePool(t, "nodePools: {batch: {count: 0}}", pool(t, "batch"))
		c.up(t, "nodePools: {batch: {count: 1}}")
	})
	c.during(t, "a kubelet setting reaches exactly its pool", noFailure, func(t *testing.T) {
		others := rig.Names(c.Nodes(t, "lazuli.io/pool!=batch"))
		before := c.processes(t, others...)
		c.up(t, "nodePools: {batch: {kubelet: {maxPods: 42}}}")
		for _, node := range c.Nodes(t, "") {
			assert.Equal(t, node.Labels[naming.PoolLabel] == "batch", node.Status.Capacity.Pods().Value() == 42,
				node.Name)
		}
		assert.Equal(t, before, c.processes(t, others...))
	})
	c.during(t, "remove", noFailure, func(t *testing.T) { c.changePool(t, "nodePools: {batch: null}", pool(t, "batch")) })
	c.during(t, "rename", noFailure, func(t *testing.T) {
		c.changePool(t, "nodePools: {general: null, main: {count: 2}}", pool(t, "general"))
	})
	c.checkSettled(t, 1, 2)
	assert.Len(t, c.Resources(t, "/virtualMachineScaleSets"), 1)
}
