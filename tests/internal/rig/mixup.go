package rig

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/lazuli-k8s/lazuli/internal/cli/operate"
)

// Mixup is a cluster in which other volumes have taken the LUNs of those in a backup.
type Mixup struct {
	Stack
	Backup string
	// Earlier are in the backup: one whose StatefulSet has been deleted since, and one whose namespace has. Later are not.
	Earlier, Later []Ledger
	// Written has the nodes that each has run on.
	Written map[Ledger][]string
}

// MixUp brings that about on one worker. prepare runs just before the backup.
func (s Stack) MixUp(t testing.TB, worker string, prepare func(Mixup)) Mixup {
	t.Helper()
	m := Mixup{Stack: s, Written: map[Ledger][]string{}}
	start := func(names ...string) (ledgers []Ledger, luns []string) {
		for _, name := range names {
			ledgers = append(ledgers, s.StartLedger(t, name, "", "topology.kubernetes.io/zone: "+
				s.Kubectl("get", "node/"+worker, `--output=jsonpath={.metadata.labels.topology\.kubernetes\.io/zone}`).Must(t)))
		}
		for _, each := range ledgers {
			m.Written[each] = each.Nodes(t)
			require.Equal(t, []string{worker}, m.Written[each])
			luns = append(luns, each.lun(t))
		}
		return ledgers, luns
	}
	var freed, taken []string
	m.Earlier, freed = start("orders", "shop/stock")
	prepare(m)
	m.Backup = strings.TrimSpace(s.Lazuli("backup").Must(t))

	orders, stock := m.Earlier[0].Disk(t), m.Earlier[1].Disk(t)
	s.Kubectl("delete", "statefulset/orders", "namespace/shop", "--timeout=3m").Must(t)
	s.AwaitKept(t, stock)
	s.AwaitDetached(t, orders)
	m.Later, taken = start("other/mail", "other/logs")
	require.ElementsMatch(t, freed, taken)
	return m
}

func (l Ledger) lun(t testing.TB) string {
	volume := l.Disk(t).Name
	for _, each := range Decode[storagev1.VolumeAttachmentList](t, l.Kubectl("get", "volumeattachments", "--output=json")).Items {
		if name := each.Spec.Source.PersistentVolumeName; name != nil && *name == volume {
			return each.Status.AttachmentMetadata["LUN"]
		}
	}
	t.Fatalf("%s is not attached", volume)
	return ""
}

// AwaitDetached waits until no machine has a disk.
func (s Sandbox) AwaitDetached(t testing.TB, own Resource) {
	t.Helper()
	Eventually(t, 2*time.Minute, func() error {
		if holder := Decode[Resource](t, s.ARM("GET", own.ID)).ManagedBy; holder != "" {
			return fmt.Errorf("%s is attached to %s", own.Name, holder)
		}
		return nil
	})
}

// Restore restores the backup, and wants each of its pods on its own data and the later disks set aside.
func (m Mixup) Restore(t testing.TB) {
	t.Helper()
	m.Edit(t, "etcd: {restoreFrom: {backup: "+m.Backup+"}}")
	printed := m.Up().Must(t)
	for _, each := range m.Earlier {
		each.CheckRunsOnItsOwnData(t, m.Written[each])
	}
	assert.Regexp(t, `brings these deleted volumes and snapshots back:\s+shop/data-stock-0 `, printed)
	assert.Regexp(t, `detached and kept.*:\s+other/data-logs-0 .*\s+other/data-mail-0 `, printed)
	m.AwaitVolumes(t, map[string]string{
		"default/data-orders-0": "attached", "shop/data-stock-0": "attached",
		"other/data-logs-0": "unclaimed", "other/data-mail-0": "unclaimed",
	})
}

// AwaitVolumes waits until lazuli volumes gives these owners these states.
func (s Stack) AwaitVolumes(t testing.TB, states map[string]string) {
	t.Helper()
	Eventually(t, 3*time.Minute, func() error {
		listed := map[string]string{}
		for _, each := range Decode[struct{ Volumes []operate.Volume }](t, s.Lazuli("volumes", "--format=json")).Volumes {
			listed[each.Owner] = each.State
		}
		for owner, state := range states {
			if listed[owner] != state {
				return fmt.Errorf("%s is not %s: %v", owner, state, listed)
			}
		}
		return nil
	})
}
