package volumes

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	storagev1 "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/rest"
	restfake "k8s.io/client-go/rest/fake"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
)

const (
	inGroup    = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/"
	diskID     = inGroup + "disks/pvc-1"
	snapshotID = inGroup + "snapshots/snapshot-1"
)

// fakeAPI also serves VolumeSnapshotContents, and deletes one whose last finalizer is patched away.
type fakeAPI struct {
	*fake.Clientset
	contents []snapshotContent
}

func newAPI(objects ...runtime.Object) *fakeAPI {
	return &fakeAPI{Clientset: fake.NewSimpleClientset(objects...)}
}

type fakeStorage struct {
	storagev1.StorageV1Interface
	api *fakeAPI
}

func (a *fakeAPI) StorageV1() storagev1.StorageV1Interface {
	return fakeStorage{a.Clientset.StorageV1(), a}
}

func (s fakeStorage) RESTClient() rest.Interface {
	return &restfake.RESTClient{
		NegotiatedSerializer: scheme.Codecs,
		Client: restfake.CreateHTTPClient(func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodPatch {
				if patch, _ := io.ReadAll(request.Body); bytes.Contains(patch, []byte(`"finalizers":[]`)) {
					s.api.contents = nil
				}
			}
			content, err := json.Marshal(map[string][]snapshotContent{"items": s.api.contents})
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(content))}, err
		}),
	}
}

func boundVolume(id string) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{
		Name:        id[strings.LastIndex(id, "/")+1:],
		Annotations: map[string]string{provisionedBy: disk.Driver},
		Finalizers:  []string{volumeFinalizer},
	}}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: disk.Driver, VolumeHandle: id}
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "shop", Name: "data"}
	volume.Spec.PersistentVolumeReclaimPolicy, volume.Status.Phase = corev1.PersistentVolumeReclaimDelete, corev1.VolumeBound
	return volume
}

func volumesOf(ids ...string) (volumes []reach.Volume) {
	for _, id := range ids {
		volumes = append(volumes, reach.Volume{ID: id})
	}
	return volumes
}

func releasedVolume(id string) *corev1.PersistentVolume {
	volume := boundVolume(id)
	volume.Status.Phase = corev1.VolumeReleased
	return volume
}

// fakeDisks lists IDs with the group in capitals, as Azure may.
type fakeDisks struct {
	byID     map[string]disk.Disk
	retagErr error
}

func newDisks(ids ...string) *fakeDisks {
	group := &fakeDisks{byID: map[string]disk.Disk{}}
	for _, id := range ids {
		made := disk.Disk{ID: strings.Replace(id, "/g/", "/G/", 1), Tags: map[string]string{"k8s-azure-created-by": "kubernetes-azure-dd"}}
		made.Properties.TimeCreated = time.Now()
		group.byID[disk.Key(id)] = made
	}
	return group
}

func (*fakeDisks) Covers(id string) bool { return strings.HasPrefix(disk.Key(id), disk.Key(inGroup)) }

func (d *fakeDisks) List(context.Context) ([]disk.Disk, error) {
	return slices.Collect(maps.Values(d.byID)), nil
}

func (d *fakeDisks) Retag(_ context.Context, target disk.Disk, tags map[string]string) error {
	if target.Tags = tags; d.retagErr == nil {
		d.byID[disk.Key(target.ID)] = target
	}
	return d.retagErr
}

func (d *fakeDisks) Delete(_ context.Context, target disk.Disk) error {
	delete(d.byID, disk.Key(target.ID))
	return nil
}

// state is gone, or Lazuli's tag, or empty.
func (d *fakeDisks) state(id string) string {
	found, exists := d.byID[disk.Key(id)]
	for _, tag := range []string{disk.DeletedTag, disk.UnclaimedTag} {
		if found.Tags[tag] != "" {
			return tag
		}
	}
	return map[bool]string{false: "gone"}[exists]
}
