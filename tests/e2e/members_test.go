package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// memberVMs lists the members' VM IDs, which change when a VM is replaced.
func (c cluster) memberVMs(t *testing.T) (ids []string) {
	for _, vm := range c.Resources(t, "Microsoft.Compute/virtualMachines") {
		ids = append(ids, vm.Properties.VMID)
	}
	return ids
}

func (c cluster) changeSettings(t *testing.T) {
	c.up(t, "nodePools: {batch: {count: 1}}")
	all := members(3)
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
	c.during(t, "a bad API server flag is rolled back and goes no further", noFailure, func(t *testing.T) {
		before := c.processes(t, all[1:]...)
		c.Edit(t, "controlPlane: {apiServer: {extraArgs: {event-ttl: soon}}}")
		assert.Regexp(t,
			`node sandbox-cp-0 failed at step "start the API server".*invalid argument "soon".*back on its previous config`, c.Up().MustFail(t))
		assert.Equal(t, before, c.processes(t, all[1:]...))
		assert.Equal(t, "ok", c.Shell(all[0], "curl -sk https://127.0.0.1:6443/readyz").Must(t))
	})
	c.during(t, "a good one reaches every member", noFailure, func(t *testing.T) {
		c.up(t, "controlPlane: {apiServer: {extraArgs: {event-ttl: 2h}}}")
		for _, member := range all {
			c.Shell(member, "grep -qs 'event-[t]tl=2h' /proc/[0-9]*/cmdline").Must(t)
		}
	})
	c.during(t, "with no edit, a damaged member is named and repaired", noFailure, func(t *testing.T) {
		before := c.processes(t, all[:2]...)
		c.Shell(all[2], "rm /var/lib/lazuli/installed.json /etc/kubernetes/manifests/kube-apiserver.yaml").Must(t)
		time.Sleep(heartbeat.Interval)
		assert.Contains(t, c.Up().Must(t), "warning: sandbox-cp-2 reports: ")
		assert.Equal(t, before, c.processes(t, all[:2]...))
	})
	c.checkSettled(t, 3, 3)
	c.up(t, "nodePools: {batch: null}")
}

func (c cluster) replaceMembers(t *testing.T) {
	all, disks := members(3), c.Resources(t, "/disks")
	wereDown := c.during(t, "a new image replaces them one at a time", noFailure, func(t *testing.T) {
		before, drained := c.memberVMs(t), c.expectDrained(t, all...)
		c.up(t, "controlPlane: {image: "+newImage+"}")
		for _, id := range c.memberVMs(t) {
			assert.NotContains(t, before, id)
		}
		drained()
	})
	assert.Equal(t, all, wereDown)
	c.checkSettled(t, 3, 2)

	// Until the load balancer's probes notice a crash, a request and its retry may both go to the dead member.
	c.during(t, "with a member down it is refused", outagesAllowed, func(t *testing.T) {
		before := c.memberVMs(t)
		c.ARM("POST", vmPath(all[2])+"/powerOff").Must(t)
		c.Try(t, func() {
			for _, command := range []rig.Command{c.Pulumi("preview"), c.Up()} {
				assert.Regexp(t, `would disturb healthy control-plane nodes.*the VM of sandbox-cp-2 is stopped`, command.MustFail(t))
			}
		}, "controlPlane: {image: null}")
		assert.Equal(t, before, c.memberVMs(t))
		assert.Regexp(t, "the control plane is damaged: .*az vm start", c.Up().MustFail(t))
	})
	c.during(t, "the repair of that member is not", noFailure, func(t *testing.T) {
		before := c.processes(t, all[:2]...)
		c.ARM("DELETE", vmPath(all[2])).Must(t)
		c.Up("--refresh").Must(t)
		assert.Equal(t, before, c.processes(t, all[:2]...))
	})
	wereDown = c.during(t, "a size with NVMe replaces them one at a time", noFailure, func(t *testing.T) {
		c.up(t, "controlPlane: {size: Standard_D8s_v6}")
		require.NoError(t, c.CheckNodes(t, corev1.LabelInstanceTypeStable+"=Standard_D8s_v6", 3))
	})
	assert.Equal(t, all, wereDown)
	assert.Equal(t, disks, c.Resources(t, "/disks"))
	c.checkSettled(t, 3, 2)
}

func TestMemberCount(t *testing.T) {
	c, was := start(t, "controlPlane: {count: 1}"), 1
	for _, count := range []int{3, 5, 3, 1, 3} {
		c.during(t, fmt.Sprintf("%d to %d", was, count), promise(min(was, count) >= 3), func(t *testing.T) {
			if count < was {
				defer c.expectDrained(t, members(was)[count:]...)()
			}
			c.up(t, fmt.Sprintf("controlPlane: {count: %d}", count))
			c.checkSettled(t, count, 2)
		})
		was = count
	}
	assert.Len(t, c.Resources(t, "/disks"), 5)
}
