package volumes

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

// storedKeys is etcd's own storage without its server.
type storedKeys struct {
	clientv3.KV
	store    mvcc.KV
	database backend.Backend
}

func newKeys(t *testing.T) storedKeys {
	database := backend.NewDefaultBackend(zap.NewNop(), filepath.Join(t.TempDir(), "db"))
	store := mvcc.NewStore(zap.NewNop(), database, &lease.FakeLessor{}, mvcc.StoreConfig{})
	t.Cleanup(func() { require.NoError(t, errors.Join(store.Close(), database.Close())) })
	return storedKeys{store: store, database: database}
}

func (s storedKeys) Put(_ context.Context, key, value string, _ ...clientv3.OpOption) (*clientv3.PutResponse, error) {
	s.store.Put([]byte(key), []byte(value), lease.NoLease)
	return nil, nil
}

func (s storedKeys) Delete(_ context.Context, key string, options ...clientv3.OpOption) (*clientv3.DeleteResponse, error) {
	s.store.DeleteRange([]byte(key), clientv3.OpDelete(key, options...).RangeBytes())
	return nil, nil
}

func (s storedKeys) Get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	found, err := s.store.Range(ctx, []byte(key), clientv3.OpGet(key, options...).RangeBytes(), mvcc.RangeOptions{})
	response := &clientv3.GetResponse{}
	for i := range found.KVs {
		response.Kvs = append(response.Kvs, &found.KVs[i])
	}
	return response, err
}

func TestARestoreForgetsEveryAttachment(t *testing.T) {
	keys := newKeys(t)
	var cleaned []string
	restored := Restored{
		Keys: keys, Prefix: "/own", SetsID: "azure:///g/sets/",
		Workers: []azure.Machine{{Name: "known", Volumes: volumesOf(diskID)}, {Name: "later", Volumes: volumesOf(diskID)}, {Name: "empty"}},
		RunScript: func(_ context.Context, worker azure.Machine, _ string) (string, error) {
			cleaned = append(cleaned, worker.Name)
			return "", assert.AnError
		},
	}
	for name, providerID := range map[string]string{"known": "azure:///g/sets/a/0", "gone": "azure:///G/sets/a/1", "member": "azure:///g/vms/a"} {
		node := &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: name}}
		node.Spec.ProviderID, node.Status.VolumesAttached = providerID, []corev1.AttachedVolume{{Name: "a"}}
		require.NoError(t, restored.put(t.Context(), "/own/minions/"+name, node))
	}
	_, err := keys.Put(t.Context(), "/own/volumeattachments/csi-1", "LUN 0")
	require.NoError(t, err)

	require.NoError(t, restored.ForgetAttachments(t.Context()))
	assert.Equal(t, []string{"later"}, cleaned)
	stored, err := keys.Get(t.Context(), "/own/", clientv3.WithPrefix())
	require.NoError(t, err)
	left := map[string]bool{}
	for _, entry := range stored.Kvs {
		object, _, err := scheme.Codecs.UniversalDeserializer().Decode(entry.Value, nil, nil)
		require.NoError(t, err)
		switch left[string(entry.Key)] = true; object := object.(type) {
		case *corev1.Node:
			assert.Empty(t, object.Status.VolumesAttached)
			assert.NotEmpty(t, object.Spec.ProviderID)
		case *coordinationv1.Lease:
			assert.Equal(t, restoreHolder, *object.Spec.HolderIdentity)
		}
	}
	assert.Equal(t, []string{"/own/leases/kube-system/" + attacherLease, "/own/minions/known", "/own/minions/member"}, slices.Sorted(maps.Keys(left)))
}

func TestABackupsManifestHasItsVolumesAndSnapshots(t *testing.T) {
	keys := newKeys(t)
	writer := Restored{Keys: keys}
	for _, id := range []string{diskID, diskID + "-deleted", diskID + "-of-another-driver"} {
		volume := boundVolume(id)
		if volume.TypeMeta = (metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"}); id == diskID+"-of-another-driver" {
			volume.Spec.CSI.Driver = "file.csi.azure.com"
		}
		require.NoError(t, writer.put(t.Context(), "/registry/persistentvolumes/"+volume.Name, volume))
	}
	_, err := keys.Delete(t.Context(), "/registry/persistentvolumes/pvc-1-deleted")
	require.NoError(t, err)
	_, err = keys.Put(t.Context(), "/registry/snapshot.storage.k8s.io/volumesnapshotcontents/a", `{"spec": {"driver": "disk.csi.azure.com",
		"volumeSnapshotRef": {"namespace": "shop", "name": "early"}}, "status": {"snapshotHandle": "`+snapshotID+`"}}`)
	require.NoError(t, err)
	file, err := os.Create(filepath.Join(t.TempDir(), "snapshot.db"))
	require.NoError(t, err)
	defer file.Close()
	snapshot := keys.database.Snapshot()
	defer snapshot.Close()
	_, err = snapshot.WriteTo(file)
	require.NoError(t, err)

	manifest, err := NamedIn(file.Name(), "/registry")
	require.NoError(t, err)
	content, err := manifest.Encode()
	require.NoError(t, err)
	// Later releases must still read this.
	assert.JSONEq(t, `{"version": 1, "volumes": [{"id": "`+diskID+`", "owner": "shop/data"}, {"id": "`+snapshotID+`", "owner": "shop/early"}]}`, string(content))
	decoded, err := disk.DecodeManifest(content)
	require.NoError(t, err)
	assert.Equal(t, manifest, decoded)
}
