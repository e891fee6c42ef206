package volumes

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

const week = 7 * 24 * time.Hour

func (k *Keeper) after(t *testing.T, pause time.Duration) {
	t.Helper()
	time.Sleep(pause)
	require.NoError(t, k.RunOnce(t.Context()))
}

func countVolumes(t *testing.T, api *fakeAPI) int {
	volumes, err := api.CoreV1().PersistentVolumes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return len(volumes.Items)
}

func TestDeletedDataStaysUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, disks := newAPI(releasedVolume(diskID)), newDisks(diskID, snapshotID)
		content := snapshotContent{Metadata: metav1.ObjectMeta{Name: "a", DeletionTimestamp: new(metav1.Now()), Finalizers: []string{contentFinalizer}}}
		content.Spec.Driver, content.Spec.DeletionPolicy, content.Status.SnapshotHandle = disk.Driver, "Delete", snapshotID
		api.contents = []snapshotContent{content}
		keeper := &Keeper{Client: api, Disks: disks, Retention: Retention{Keep: week}}

		disks.retagErr = assert.AnError
		require.ErrorIs(t, keeper.RunOnce(t.Context()), assert.AnError)
		assert.Equal(t, []int{1, 1}, []int{countVolumes(t, api), len(api.contents)}, "an object goes only once its data is tagged")

		disks.retagErr = nil
		keeper.after(t, 0)
		assert.Zero(t, countVolumes(t, api)+len(api.contents))
		keeper = &Keeper{Client: api, Disks: disks, Retention: Retention{Keep: week}} // Another member leads.
		keeper.after(t, week-time.Hour)
		assert.Equal(t, []string{disk.DeletedTag, disk.DeletedTag}, []string{disks.state(diskID), disks.state(snapshotID)})
		keeper.after(t, time.Hour)
		assert.Empty(t, disks.byID)
	})
}

func TestByDefaultDeletedDataOutlastsEveryBackupThatMayNameIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := naming.Backup(time.Now().Add(-time.Hour))
		api, disks := newAPI(releasedVolume(diskID)), newDisks(diskID)
		time.Sleep(time.Hour)
		backups, listErr := []string{before, naming.Backup(time.Now())}, error(nil)
		keeper := &Keeper{Client: api, Disks: disks, Retention: Retention{
			Keep: week, Backups: func(context.Context) ([]string, error) { return backups, listErr },
		}}
		keeper.after(t, time.Hour)
		keeper.after(t, 3*week)
		assert.Equal(t, disk.DeletedTag, disks.state(diskID), "backups have stopped, and the last one stays")

		backups, listErr = nil, assert.AnError
		time.Sleep(time.Hour)
		require.ErrorIs(t, keeper.RunOnce(t.Context()), assert.AnError)
		assert.Equal(t, disk.DeletedTag, disks.state(diskID), "the backups are not known")

		backups, listErr = []string{before, naming.Backup(time.Now())}, nil
		keeper.after(t, time.Hour)
		assert.Equal(t, "gone", disks.state(diskID))
	})
}

func TestOnlyWhatKubernetesHasDeletedExpires(t *testing.T) {
	retained, foreign := releasedVolume(diskID), releasedVolume("/subscriptions/s/resourceGroups/other/providers/Microsoft.Compute/disks/pvc-1")
	retained.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	const longAgo = "1999-01-01T00:00:00Z"
	for name, c := range map[string]struct {
		volume             *corev1.PersistentVolume
		deleted, managedBy string
		want               string
		unclaimed          int
	}{
		"bound":                     {volume: boundVolume(diskID)},
		"retained":                  {volume: retained},
		"brought back by a restore": {volume: boundVolume(diskID), deleted: longAgo},
		"unknown after a restore":   {volume: foreign, want: disk.UnclaimedTag, unclaimed: 1},
		"attached by a person":      {volume: foreign, deleted: longAgo, managedBy: "vm", want: disk.DeletedTag},
		"with a spoilt tag":         {volume: foreign, deleted: "yesterday", want: disk.UnclaimedTag, unclaimed: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			api, disks := newAPI(c.volume), newDisks(diskID)
			own := disks.byID[disk.Key(diskID)]
			if own.ManagedBy = c.managedBy; c.deleted != "" {
				own.Tags[disk.DeletedTag] = c.deleted
			}
			disks.byID[disk.Key(diskID)], disks.byID["etcd"] = own, disk.Disk{ID: "etcd"}
			keeper := &Keeper{Client: api, Disks: disks}
			keeper.after(t, week)
			keeper.after(t, week)
			assert.Equal(t, []string{c.want, ""}, []string{disks.state(diskID), disks.state("etcd")}, name)
			assert.Equal(t, Findings{Unclaimed: c.unclaimed}, keeper.Findings, name)
			assert.Equal(t, 1, countVolumes(t, api), name)
		})
	}
}

func TestAVolumeWhoseDiskIsGoneIsReportedAndCanBeDeleted(t *testing.T) {
	api := newAPI(boundVolume(diskID), releasedVolume(diskID+"0"))
	keeper := &Keeper{Client: api, Disks: newDisks()}
	require.NoError(t, keeper.RunOnce(t.Context()))
	assert.Equal(t, []disk.Entry{{ID: diskID, Owner: "shop/data"}}, keeper.Findings.Gone)
	assert.Equal(t, 1, countVolumes(t, api))
}
