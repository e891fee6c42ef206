package e2e_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestTheNextVersionOfLazuli(t *testing.T) {
	s := newSandbox(t)
	next := s.MakeNextVersion(t)
	c := startIn(t, s)
	first, checkObjects := c.NodeRelease(t), c.plant(t)
	containers := c.Kubectl("get", "pods", "--all-namespaces", "--output=jsonpath={..containerID}")
	checkRuntime := func(t *testing.T, version string) {
		for _, node := range c.Nodes(t, "") {
			assert.Contains(t, node.Status.NodeInfo.ContainerRuntimeVersion, version, node.Name)
		}
	}

	var offered string
	rig.Step(t, "by itself it restarts nothing", func(t *testing.T) {
		nodes := rig.Names(c.Nodes(t, ""))
		processes, running := c.processes(t, nodes...), containers.Must(t)
		offered = c.Upgrade(t, next)
		c.Up("--expect-no-changes").Must(t)
		assert.Equal(t, processes, c.processes(t, nodes...))
		assert.Equal(t, running, containers.Must(t))
		assert.Contains(t, c.Exec(next.Build(t, s, "lazuli"), "status", "--cwd", c.Dir).Must(t), "set nodeRelease to "+offered)
	})
	rig.Step(t, "a worker that is added meanwhile joins as before", func(t *testing.T) {
		c.up(t, "nodePools: {general: {count: 3}}")
		c.checkSettled(t, 3, 3)
		checkRuntime(t, pins.Newest[pins.Containerd])
	})
	c.during(t, "nodeRelease takes it", noFailure, func(t *testing.T) {
		c.Edit(t, rig.NextSetting)
		c.up(t, "{nodeRelease: "+offered+", nodePools: {general: {count: 2}}}")
		checkRuntime(t, rig.NextContainerd)
	})
	// The members keep their VMs, so that the earlier agent finds what the later one has left on them.
	c.during(t, "and goes back", noFailure, func(t *testing.T) {
		c.up(t, "{nodeRelease: "+first+", controlPlane: {greeting: null, image: 'Canonical:ubuntu-24_04-lts:"+rig.NextImage+":latest'}}")
	})
	rig.Eventually(t, time.Minute, func() error { return c.CheckNodes(t, "", 5) })
	checkRuntime(t, pins.Newest[pins.Containerd])
	checkObjects(t)
	c.UseProgram(t, "cmd/program")
	c.checkSettled(t, 3, 2)
}
