package e2e_test

import (
	"testing"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// oneMember is the edit for scenarios that are about workers.
const oneMember = "controlPlane: {count: 1}"

func newSandbox(t *testing.T, flags ...string) rig.Sandbox {
	awaitTurn(t)
	s := rig.Start(t, flags...)
	s.BuildCLI(t)
	return s
}

// scenario shares its cluster with those after it. It needs none before it, so that a run can go on from any.
func (c cluster) scenario(t *testing.T, name string, run func(cluster, *testing.T)) {
	rig.Step(t, name, func(t *testing.T) {
		record(t)
		run(c, t)
	})
}

func TestMembers(t *testing.T) {
	c := start(t, "controlPlane: {metrics: true}")
	c.scenario(t, "Metrics", cluster.scrapeMembers)
	c.scenario(t, "Trust", cluster.testTrust)
	c.scenario(t, "Tenants", cluster.keepTenantsApart)
	c.scenario(t, "Settings", cluster.changeSettings)
	c.scenario(t, "FirstMemberStopped", cluster.changePoolsWithoutTheFirst)
	c.scenario(t, "Losses", cluster.loseMembers)
}

func TestUpkeep(t *testing.T) {
	c := start(t, "etcd: {backup: {every: 30s, keep: 1m}}")
	c.scenario(t, "Outages", cluster.sufferOutages)
	c.scenario(t, "FullDisk", cluster.fillADisk)
}

func TestWorkers(t *testing.T) {
	c := start(t, oneMember)
	c.scenario(t, "Stray", cluster.addStrayInstance)
	c.scenario(t, "Notices", cluster.giveNotices)
	c.scenario(t, "Pools", cluster.changePools)
	c.scenario(t, "Destroy", cluster.destroy)
}

func TestSafeguards(t *testing.T) {
	c := start(t, oneMember)
	c.scenario(t, "Reports", cluster.reportWhatIsWrong)
	c.scenario(t, "Extensions", cluster.failAnExtension)
	c.scenario(t, "Restore", cluster.restoreAndLoseTheRecord)
	c.scenario(t, "Tags", cluster.editTags)
}

func TestWorkersLookAfterThemselves(t *testing.T) {
	c := start(t, oneMember, "nodePools: {general: {repair: {after: 3m, enabled: false}}}")
	c.scenario(t, "Labels", cluster.relabel)
	c.scenario(t, "Maintenance", cluster.undergoMaintenance)
	c.scenario(t, "Refill", cluster.refillThroughACorruptDownload)
	c.scenario(t, "Repair", cluster.repairAWorker)
}

func TestEtcdsQuota(t *testing.T) { reachTheQuota(t, 1) }

func TestLongEtcdsQuotaOnThreeMembers(t *testing.T) { reachTheQuota(t, 3) }
