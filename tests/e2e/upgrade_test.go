package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// release is a version of Kubernetes, and that of the etcd that goes with it.
type release struct{ kubernetes, etcd string }

func (r release) edit() string { return "kubernetesVersion: " + r.kubernetes }

var kube33, kube34, kube35, kube36, kube37 = release{"1.33.4", "3.5"}, release{"1.34.3", "3.6"},
	release{"1.35.12", "3.6"}, release{"1.36.8", "3.6"}, release{rig.Kubernetes, "3.7"}

// startOn runs the first release, and has the sandbox get the others too.
func startOn(t *testing.T, releases ...release) cluster {
	var flags []string
	for _, each := range releases {
		flags = append(flags, "--kubernetes="+each.kubernetes)
	}
	return startIn(t, newSandbox(t, flags...), releases[0].edit())
}

func (c cluster) upgraded(t *testing.T, to release, selector string) (count int) {
	for _, version := range c.versions(t, selector) {
		if version == "v"+to.kubernetes {
			count++
		}
	}
	return count
}

func (c cluster) checkUpgraded(t *testing.T, from, to release) {
	c.checkSettled(t, 3, 2)
	assert.Equal(t, 5, c.upgraded(t, to, ""))
	images := c.Kubectl("get", "pods", "--namespace=kube-system", "--output=jsonpath={..spec.containers[*].image}").Must(
		t)
	assert.Equal(t, 3, strings.Count(images, "kube-apiserver:v"+to.kubernetes))
	assert.NotContains(t, images, ":v"+from.kubernetes+" ")
	for _, member := range members(3) {
		assert.Regexp(t, `"etcdserver":"`+to.etcd+`\.\d+","etcdcluster":"`+to.etcd+`\.0"`,
			c.Shell(member, rig.CallEtcd+"/version").Must(t))
	}
	assert.Len(t, c.Resources(t, "/virtualMachineScaleSets"), 1)
}

func TestLongUpgrades(t *testing.T) {
	c := startOn(t, kube34, kube35, kube36, kube37)
	refused := func(t *testing.T, to release, want string) {
		c.Try(t, func() { assert.Contains(t, c.Pulumi("preview").MustFail(t), want) }, to.edit())
	}
	rig.Step(t, "a version past its support gets a warning, and a skipped minor is refused at preview",
		func(t *testing.T) {
			assert.Contains(t, c.Pulumi("preview").Must(t), "1.34 has had no security fixes since 2026-10-27")
			refused(t, kube36, "runs 1.34.3 and cannot skip a minor version")
		})

	vms, ledger, from := c.memberVMs(t), c.StartLedger(t, "ledger", "", ""), kube34
	entries := ledger.Nodes(t)
	for _, to := range []release{kube35, kube36, kube37} {
		wereDown := c.during(t, "to "+to.kubernetes, noFailure, func(t *testing.T) {
			if to == kube35 {
				c.upgradeWithAStrayWorker(t, to)
			} else {
				c.up(t, to.edit())
			}
		})
		assert.NotEmpty(t, wereDown, "the watch must have seen etcd restart")
		assert.Regexp(t, `step: back up before the upgrade"\n.*backed up.* kubernetes=`+from.kubernetes+`\n`,
			c.Shell(members(1)[0], "cat /var/log/lazuli/apply.log").Must(t))
		c.checkUpgraded(t, from, to)
		entries, from = ledger.CheckMoved(t, entries), to
	}
	assert.Equal(t, vms, c.memberVMs(t))
	rig.Step(t, "a downgrade is refused at preview", func(t *testing.T) {
		refused(t, kube36, "runs "+rig.Kubernetes+" and cannot be downgraded")
	})
}

// upgradeWithAStrayWorker wants the members to go in place and then the pools, and a worker that is added midway to
// join.
func (c cluster) upgradeWithAStrayWorker(t *testing.T, to release) {
	oldSet := c.Resources(t, "/virtualMachineScaleSets")[0]
	drained := c.expectDrained(t, rig.Names(c.Nodes(t, general))...)
	update := c.startUp(t, to.edit())
	update.Until(t, func() bool { return c.upgraded(t, to, kube.ControlPlaneRole) > 0 })
	c.ARM("PATCH", oldSet.ID, `{"sku": {"capacity": 3}}`).Must(t)
	update.Until(t, func() bool { return c.CheckNodes(t, general, 3) == nil })
	assert.Zero(t, c.upgraded(t, to, general), "the third worker must be the one that was added")
	update.Until(t, func() bool { return c.upgraded(t, to, general) > 0 })
	assert.Equal(t, 3, c.upgraded(t, to, kube.ControlPlaneRole), "a worker outran the control plane")
	require.NoError(t, update.Wait())
	drained()
}

func TestKilledUpgrade(t *testing.T) {
	c := startOn(t, kube33, kube34)
	killWhen := func(t *testing.T, reached func() bool) {
		update := c.startUp(t, kube34.edit())
		update.Until(t, reached)
		update.Kill(t)
		assert.Contains(t, c.Up().MustFail(t), "pulumi cancel")
		c.Pulumi("cancel", "--yes").Must(t)
	}
	c.during(t, "halfway through the members, and halfway through the roll", noFailure, func(t *testing.T) {
		killWhen(t, func() bool {
			// It only has to be there in the end.
			config, _ := c.Shell(members(3)[1], "cat /etc/lazuli/config.json").Try()
			return strings.Contains(config, "v"+kube34.kubernetes)
		})
		require.Less(t, c.upgraded(t, kube34, ""), 3)
		killWhen(t, func() bool { return c.upgraded(t, kube34, general) > 0 })
		require.Less(t, c.upgraded(t, kube34, ""), 5)
		assert.Contains(t, c.Up().Must(t), "pending operations")
	})
	c.Pulumi("refresh", "--yes", "--clear-pending-creates").Must(t)
	c.checkUpgraded(t, kube33, kube34)
}
