package e2e_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestLongReleasedClusters(t *testing.T) {
	rig.EachRelease(t, func(t *testing.T, release rig.Release) {
		s := newSandbox(t, "--kubernetes="+release.Kubernetes(t))
		c := boot(t, release.Stack(t, s, "sandbox"), "etcd: {backup: {every: 30s}}")
		checkObjects := c.plant(t)
		ledger := c.StartLedger(t, "ledger", "", "")
		written := ledger.Nodes(t)
		backup, vms := c.nextBackup(t), c.memberVMs(t)
		c.Kubectl("create", "configmap", "later").Must(t)

		workers := 2
		c.during(t, "today's code updates it", noFailure, func(t *testing.T) {
			if c.LeaveRelease(t); release == rig.Releases[0] {
				// Its pool rolls, and two new workers in three zones might miss the volume's.
				assert.Contains(t, c.Pulumi("preview").MustFail(t), "with at least as many workers as zones")
				workers = 3
				c.Edit(t, "nodePools: {general: {count: 3}}")
			}
			c.Up().Must(t)
		})
		assert.Equal(t, vms, c.memberVMs(t))
		checkObjects(t)
		c.checkSettled(t, 3, workers)
		c.CheckOnePerMember(t, "azure-disk-controller", 2)

		rig.Step(t, "its kubeconfig can be retired", func(t *testing.T) {
			former := c.keepKubeconfig(t)
			c.up(t, "rotate: {admin: 1}")
			c.SaveKubeconfig(t)
			assert.Contains(t, c.Kubectl(former, "get", "nodes").MustFail(t), "retired this kubeconfig")
		})
		rig.Step(t, "its backup restores", func(t *testing.T) {
			if c.Edit(t, restoreFrom(backup)); release == rig.WithNodeRelease {
				c.takeTheNodeReleaseWithTheAPIDown(t)
			} else {
				// The backup has that release's add-ons.
				assert.Contains(t, c.Up().MustFail(t), "pulumi up --refresh puts it back")
				c.Up("--refresh").Must(t)
			}
			ledger.CheckRunsOnItsOwnData(t, written)
			checkObjects(t)
			assert.Empty(t, c.Kubectl("get", "configmap/later", "--ignore-not-found").Must(t))
			c.checkSettled(t, 3, workers)
			c.awaitShop(t)
		})
		rig.Step(t, "its volume is kept when it is deleted", func(t *testing.T) { ledger.Remove(t) })
	})
}

// takeTheNodeReleaseWithTheAPIDown follows the remedy for a restore that the cluster's own agent cannot do safely.
func (c cluster) takeTheNodeReleaseWithTheAPIDown(t *testing.T) {
	assert.Regexp(t, `node release \S+ can lose data`, c.Lazuli("status").MustFail(t))
	for _, member := range members(3) {
		c.Shell(member, "cd /etc/kubernetes/manifests && rm kube-apiserver.yaml etcd.yaml").Must(t)
	}
	rig.Eventually(t, 3*time.Minute, func() error {
		if printed, _ := c.Lazuli("status").Try(); !strings.Contains(printed, "etcd has no quorum") {
			return errors.New(printed)
		}
		return nil
	})
	assert.Contains(t, c.Up("--refresh").MustFail(t), "also set nodeRelease")
	c.up(t, "nodeRelease: latest", "--refresh")
}
