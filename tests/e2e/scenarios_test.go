package e2e_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// record lists a test that passes in the file from which make e2e goes on.
func record(t *testing.T) {
	if strings.Count(flag.Lookup("test.run").Value.String(), "/") > strings.Count(t.Name(), "/") {
		return // RUN may have left out a part of it.
	}
	t.Cleanup(func() {
		if path := os.Getenv("E2E_PASSED"); path != "" && !t.Failed() {
			file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
			require.NoError(t, err)
			_, err = fmt.Fprintln(file, t.Name())
			require.NoError(t, errors.Join(err, file.Close()))
		}
	})
}

func newSandbox(t *testing.T, flags ...string) rig.Sandbox {
	record(t)
	return rig.Start(t, flags...)
}

// scenario shares its cluster with those after it. It needs none before it, so that a run can go on from any.
func (c cluster) scenario(t *testing.T, name string, run func(cluster, *testing.T)) {
	rig.Step(t, name, func(t *testing.T) {
		record(t)
		run(c, t)
	})
}

func TestMembers(t *testing.T) {
	c := start(t)
	c.scenario(t, "Settings", cluster.changeSettings)
	c.scenario(t, "NewVMs", cluster.replaceMembers)
	c.scenario(t, "Losses", cluster.loseMembers)
}

func TestWorkers(t *testing.T) {
	c := start(t)
	c.scenario(t, "Stray", cluster.addStrayInstance)
	c.scenario(t, "Notices", cluster.giveNotices)
	c.scenario(t, "Trust", cluster.testTrust)
	c.scenario(t, "Pools", cluster.changePools)
	c.scenario(t, "Destroy", cluster.destroy)
}

func TestSafeguards(t *testing.T) {
	c := start(t)
	c.BuildCLI(t)
	c.scenario(t, "Tenants", cluster.keepTenantsApart)
	c.scenario(t, "Flags", cluster.keepDefaults)
	c.scenario(t, "Reports", cluster.reportWhatIsWrong)
	c.scenario(t, "Extensions", cluster.failAnExtension)
	c.scenario(t, "FirstMemberStopped", cluster.changePoolsWithoutTheFirst)
	c.scenario(t, "Restore", cluster.restoreAndLoseTheRecord)
}

func TestWorkersLookAfterThemselves(t *testing.T) {
	c := start(t, "nodePools: {general: {repair: {after: 3m, enabled: false}}}")
	c.BuildCLI(t)
	c.scenario(t, "Labels", cluster.relabel)
	c.scenario(t, "Maintenance", cluster.undergoMaintenance)
	c.scenario(t, "Refill", cluster.refillThroughACorruptDownload)
	c.scenario(t, "Repair", cluster.repairAWorker)
}

func TestEtcdLooksAfterItself(t *testing.T) {
	c := start(t, "{etcd: {quotaGB: 1}, controlPlane: {metrics: true}}")
	c.BuildCLI(t)
	c.scenario(t, "Metrics", cluster.scrapeMembers)
	c.scenario(t, "FullDisk", cluster.fillADisk)
	c.scenario(t, "Quota", cluster.reachTheQuota)
}

func TestUpkeep(t *testing.T) {
	c := start(t, "etcd: {backup: {every: 30s, keep: 1m}}")
	c.scenario(t, "Outages", cluster.sufferOutages)
	c.scenario(t, "Tags", cluster.editTags)
}
