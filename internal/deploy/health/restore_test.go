package health_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

func TestRestoreProgress(t *testing.T) {
	on := func(name string, some ...string) (damages []damage) {
		for _, member := range some {
			damages = append(damages, reporting(member, func(beat *heartbeat.Beat) { beat.RestoreFrom = name }))
		}
		return damages
	}
	done := health.Record{Phase: "running", Restored: restore.History{"A", "B"}}
	for name, c := range map[string]struct {
		asked  string
		beats  []damage
		record health.Record
		want   health.RestoreProgress
	}{
		"a new name":                  {"C", on("B", members...), done, health.RestoreToBegin},
		"a higher attempt":            {"B#2", on("B", members...), done, health.RestoreToBegin},
		"left in place":               {"B", on("B", members...), done, health.RestoreLeftInPlace},
		"left in place, record lost":  {"B", on("B", members...), health.Record{}, health.RestoreLeftInPlace},
		"a revert":                    {"A", on("B", members...), done, health.RestoreNamedAgain},
		"taken out and put back":      {"B", nil, done, health.RestoreNamedAgain},
		"the first member has begun":  {"B", nil, health.Record{Phase: "restoring", Restored: done.Restored}, health.RestoreUnderWay},
		"the first member has ended":  {"B", on("B", "a"), done, health.RestoreUnderWay},
		"a revert in another restore": {"A", nil, health.Record{Phase: "restoring", Restored: done.Restored}, health.RestoreNamedAgain},
	} {
		assert.Equal(t, c.want, stateWith(c.beats...).RestoreProgress(health.Wanted{Members: members, RestoreFrom: c.asked}, c.record), name)
	}
}

func TestWhatARestoreAndADestroyDoToVolumes(t *testing.T) {
	const disks = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/"
	volume := func(name, deleted string) disk.Disk {
		return disk.Disk{ID: disks + name, Tags: map[string]string{
			"k8s-azure-created-by": "kubernetes-azure-dd", disk.DeletedTag: deleted,
			"kubernetes.io-created-for-pvc-namespace": "shop", "kubernetes.io-created-for-pvc-name": name,
		}}
	}
	present := []disk.Disk{
		{ID: disks + "etcd-0"}, volume("same", ""), volume("later", ""), volume("revived", "2027-01-01T00:00:00Z"),
		volume("expiring", "2027-01-01T00:00:00Z"),
	}
	warnings := health.RestoredVolumes(disk.Manifest{{ID: disks + "SAME"}, {ID: disks + "revived"}, {ID: disks + "lost", Owner: "shop/lost"}}, present)
	if assert.Len(t, warnings, 3) {
		assert.Regexp(t, `gone for good.*:\n  shop/lost \(disk lost\)$`, warnings[0])
		assert.Regexp(t, `back:\n  shop/revived \(disk revived\)$`, warnings[1])
		assert.Regexp(t, `detached and kept.*:\n  shop/later \(disk later\)$`, warnings[2])
	}
	assert.Empty(t, health.Unprotected("g", present[:1]))
	assert.Regexp(t, `resource group g:\n  shop/later \(disk later\)\n  shop/same \(disk same\)$`, health.Unprotected("g", present[:3]))
}
