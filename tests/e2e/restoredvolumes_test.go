package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// awaitStatusProblem waits until lazuli status fails with this text.
func awaitStatusProblem(t *testing.T, stack rig.Stack, limit time.Duration, text string) {
	t.Helper()
	rig.Eventually(t, limit, func() error {
		if printed, err := stack.Lazuli("status").Try(); err == nil || !strings.Contains(printed, text) {
			return fmt.Errorf("status does not fail with %q:\n%s", text, printed)
		}
		return nil
	})
}

func TestVolumesThroughRestores(t *testing.T) {
	c := cluster{Stack: newSandbox(t).Stack(t, "sandbox")}
	c.up(t, "{controlPlane: {count: 1}, addons: {snapshots: {enabled: true}, metricsServer: {enabled: false}}}")
	c.SaveKubeconfig(t)
	var taken rig.Resource
	m := c.MixUp(t, c.Nodes(t, general)[0].Name, func(m rig.Mixup) {
		stock := m.Earlier[1]
		command := stock.Kubectl("apply", "--filename=-")
		command.Stdin = fmt.Sprintf(snapshot, "persistentVolumeClaimName: "+stock.Claim())
		command.Must(t)
		stock.Kubectl("wait", "volumesnapshot/early", "--for=jsonpath={.status.readyToUse}=true", "--timeout=3m").Must(t)
		taken = c.Resources(t, "/snapshots")[0]
	})
	later := strings.TrimSpace(c.Lazuli("backup").Must(t))
	checkOwnData := func(t *testing.T, ledgers []rig.Ledger) {
		for _, each := range ledgers {
			each.CheckRunsOnItsOwnData(t, m.Written[each])
		}
	}

	rig.Step(t, "a deleted namespace's data is kept, and a restore gives each pod its own", func(t *testing.T) {
		c.AwaitVolumes(t, map[string]string{"shop/data-stock-0": "deleted", "shop/early": "deleted"})
		m.Restore(t)
		c.AwaitVolumes(t, map[string]string{"shop/early": "present"})
		awaitPrinted(t, 3*time.Minute, c.Lazuli("status"), "2 disks or snapshots that the cluster does not know are kept")
		assert.Regexp(t, `a destroy deletes these volumes[^:]*:\s+default/data-orders-0 `,
			c.Pulumi("destroy", "--run-program", "--preview-only").Must(t))
	})
	rig.Step(t, "a later backup finds the disks that were set aside untouched", func(t *testing.T) {
		c.up(t, restoreFrom(later))
		checkOwnData(t, m.Later)
	})
	rig.Step(t, "a name that comes back restores nothing", func(t *testing.T) {
		c.Edit(t, restoreFrom(m.Backup))
		printed := c.Up().Must(t)
		assert.Contains(t, printed, "set etcd.restoreFrom.attempt to 2")
		assert.NotContains(t, printed, "this update restores the backup")
		checkOwnData(t, m.Later)
	})
	rig.Step(t, "a higher attempt restores it again, from before a roll", func(t *testing.T) {
		c.up(t, "nodePools: {general: {kubelet: {maxPods: 100}, rollout: {maxSurge: 2}}}")
		for _, each := range m.Later {
			m.Written[each] = each.CheckMoved(t, m.Written[each])
		}
		begun := time.Now()
		c.up(t, "etcd: {restoreFrom: {attempt: 2}}")
		t.Log("the restore took", time.Since(begun).Round(time.Second))
		checkOwnData(t, m.Earlier)
		c.checkSettled(t, 1, 2)
	})
	rig.Step(t, "a pod that cannot get its volume is a problem", func(t *testing.T) {
		c.StartLedger(t, "stuck", "storageClassName: absent", "")
		awaitStatusProblem(t, c.Stack, 6*time.Minute, "pod default/stuck-0 cannot get its volume")
		c.Kubectl("delete", "statefulset/stuck", "pvc/data-stuck-0").Must(t)
	})
	rig.Step(t, "deleted data expires, and a restore names it", func(t *testing.T) {
		c.up(t, "volumes: {keepDeleted: 1m}")
		stock := m.Earlier[1].Disk(t)
		c.Kubectl("delete", "namespace/shop", "--timeout=3m").Must(t)
		c.AwaitKept(t, stock)
		c.AwaitGone(t, stock.ID)
		c.AwaitGone(t, taken.ID)
		c.AwaitVolumes(t, map[string]string{"other/data-logs-0": "unclaimed", "other/data-mail-0": "unclaimed"})

		c.Edit(t, "etcd: {restoreFrom: {attempt: 3}}")
		require.Regexp(t, `gone for good.*:\s+shop/data-stock-0 .*\s+shop/early `, c.Pulumi("preview").Must(t))
		c.Up().Must(t)
		checkOwnData(t, m.Earlier[:1])
		awaitStatusProblem(t, c.Stack, 3*time.Minute, "Azure no longer has the data of these claims or snapshots")
	})
}
