package e2e_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestReleasedClusters(t *testing.T) {
	rig.EachRelease(t, func(t *testing.T, release rig.Release) {
		s := newSandbox(t, "--kubernetes="+release.Kubernetes(t))
		c := boot(t, release.Stack(t, s, "sandbox"), "etcd: {backup: {every: 30s}}")
		checkObjects := c.plant(t)
		backup, vms := c.nextBackup(t), c.memberVMs(t)
		c.Kubectl("create", "configmap", "later").Must(t)

		c.during(t, "today's code updates it", noFailure, func(t *testing.T) {
			c.LeaveRelease(t)
			c.Up().Must(t)
		})
		assert.Equal(t, vms, c.memberVMs(t))
		checkObjects(t)
		c.checkSettled(t, 3, 2)
		c.CheckOnePerMember(t, "azure-disk-controller", 2)

		rig.Step(t, "its kubeconfig can be retired", func(t *testing.T) {
			former := c.keepKubeconfig(t)
			c.up(t, "rotate: {admin: 1}")
			c.SaveKubeconfig(t)
			assert.Contains(t, c.Kubectl(former, "get", "nodes").MustFail(t), "retired this kubeconfig")
		})
		rig.Step(t, "its backup restores", func(t *testing.T) {
			c.up(t, restoreFrom(backup))
			checkObjects(t)
			assert.Empty(t, c.Kubectl("get", "configmap/later", "--ignore-not-found").Must(t))
			// The backup has the Nodes of the workers that the update replaced, until the cloud controller deletes them.
			rig.Eventually(t, 4*time.Minute, func() error { return c.CheckNodes(t, "", 5) })
			c.checkSettled(t, 3, 2)
			c.awaitShop(t)
		})
	})
}
