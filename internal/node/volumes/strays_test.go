package volumes

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

func restoredLease(holder string) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: attacherLease, Namespace: metav1.NamespaceSystem, Annotations: map[string]string{restoredAnnotation: "true"}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder},
	}
}

func attachment(id, node string) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: attachmentName(id, node)}, Status: storagev1.VolumeAttachmentStatus{Attached: true}}
}

func isPaused(t *testing.T, api *fakeAPI) bool {
	lease, err := api.CoordinationV1().Leases(metav1.NamespaceSystem).Get(t.Context(), attacherLease, metav1.GetOptions{})
	require.NoError(t, err)
	return lease.Spec.HolderIdentity != nil
}

func detached(t *testing.T, api *fakeAPI) (ids []string) {
	made, err := api.StorageV1().VolumeAttachments().List(t.Context(), metav1.ListOptions{LabelSelector: strayLabel})
	require.NoError(t, err)
	for _, each := range made.Items {
		ids = append(ids, each.Spec.Source.InlineVolumeSpec.CSI.VolumeHandle)
	}
	return ids
}

func TestAStrayDiskIsDetachedOnlyOnceItsKubeletHasUnmountedIt(t *testing.T) {
	const wanted, unknown, byHand = inGroup + "disks/pvc-wanted", inGroup + "disks/pvc-unknown", inGroup + "disks/own"
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "1"}}
	api := newAPI(restoredLease(restoreHolder), node, boundVolume(diskID), boundVolume(wanted), attachment(wanted, "a"))
	strays := Strays{Client: api, Workers: func(context.Context) ([]azure.Machine, error) {
		return []azure.Machine{{Name: "a", Volumes: volumesOf(strings.ToUpper(diskID), wanted, unknown, byHand)}}, nil
	}}
	report := func(inUse ...string) {
		node.Status.VolumesInUse = nil
		for _, id := range inUse {
			node.Status.VolumesInUse = append(node.Status.VolumesInUse, corev1.UniqueVolumeName("kubernetes.io/csi/"+disk.Driver+"^"+id))
		}
		_, err := api.CoreV1().Nodes().UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
		require.NoError(t, err)
	}
	run := func() string {
		awaited, err := strays.RunOnce(t.Context())
		require.NoError(t, err)
		return awaited
	}
	run()
	assert.NotEmpty(t, run())
	assert.Empty(t, detached(t, api), "the Node's list is the backup's until its kubelet has written it")

	report(wanted, diskID)
	assert.Contains(t, run(), "until a has unmounted")
	assert.Equal(t, []string{unknown}, detached(t, api))
	assert.True(t, isPaused(t, api))

	report(wanted)
	assert.Empty(t, run())
	assert.ElementsMatch(t, []string{unknown, diskID}, detached(t, api))
	assert.False(t, isPaused(t, api))
}

func TestAWorkerThatNeverAnswersKeepsItsDiskAndHoldsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(restoredLease(restoreHolder))
		strays := Strays{Client: api, Workers: func(context.Context) ([]azure.Machine, error) {
			return []azure.Machine{{Name: "a", Volumes: volumesOf(diskID)}}, nil
		}}
		for _, paused := range []bool{true, false} {
			_, err := strays.RunOnce(t.Context())
			require.NoError(t, err)
			assert.Equal(t, paused, isPaused(t, api))
			time.Sleep(unmountPatience)
		}
		assert.Empty(t, detached(t, api))
	})
}
