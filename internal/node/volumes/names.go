// Package volumes keeps volumes' data safe. After a restore it brings attachments into line with Azure, and it keeps the
// disks and snapshots of deleted volumes until they expire.
package volumes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// diskOf is the ID of a volume's disk, or empty if it is not the driver's.
func diskOf(volume *corev1.PersistentVolume) string {
	if source := volume.Spec.CSI; source != nil && source.Driver == disk.Driver {
		return source.VolumeHandle
	}
	return ""
}

func claimOf(volume *corev1.PersistentVolume) string {
	claim := pointer.OrEmpty(volume.Spec.ClaimRef)
	return path.Join(claim.Namespace, claim.Name)
}

const (
	snapshotGroup = "snapshot.storage.k8s.io"
	contentsPath  = "/apis/" + snapshotGroup + "/v1/volumesnapshotcontents"
)

// snapshotContent is the part of a VolumeSnapshotContent that is read.
type snapshotContent struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Driver, DeletionPolicy string
		Source                 struct{ SnapshotHandle string }
		VolumeSnapshotRef      struct{ Namespace, Name string }
	}
	Status struct{ SnapshotHandle string }
}

// entry has no ID if the snapshot is not the driver's, or is not made yet.
func (c snapshotContent) entry() disk.Entry {
	if c.Spec.Driver != disk.Driver {
		return disk.Entry{}
	}
	return disk.Entry{
		ID:    cmp.Or(c.Status.SnapshotHandle, c.Spec.Source.SnapshotHandle),
		Owner: path.Join(c.Spec.VolumeSnapshotRef.Namespace, c.Spec.VolumeSnapshotRef.Name),
	}
}

// listContents finds none in a cluster without the snapshot API.
func listContents(ctx context.Context, client kubernetes.Interface) ([]snapshotContent, error) {
	content, err := client.StorageV1().RESTClient().Get().AbsPath(contentsPath).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return nil, kube.IgnoreNotFound(err)
	}
	var list struct{ Items []snapshotContent }
	err = json.Unmarshal(content, &list)
	return list.Items, err
}

// NamedIn lists the disks and snapshots in the file of an etcd snapshot, whose keys start with prefix.
func NamedIn(snapshotPath, prefix string) (manifest disk.Manifest, err error) {
	volumes, contents := prefix+"/persistentvolumes/", prefix+"/"+snapshotGroup+"/volumesnapshotcontents/"
	values, err := etcd.ReadSnapshot(snapshotPath, volumes, contents)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var entry disk.Entry
		var damage error
		if strings.HasPrefix(key, volumes) {
			volume := &corev1.PersistentVolume{}
			_, _, damage = scheme.Codecs.UniversalDeserializer().Decode(values[key], nil, volume)
			entry = disk.Entry{ID: diskOf(volume), Owner: claimOf(volume)}
		} else {
			var content snapshotContent
			damage = json.Unmarshal(values[key], &content)
			entry = content.entry()
		}
		if err = errors.Join(err, damage); entry.ID != "" {
			manifest = append(manifest, entry)
		}
	}
	return manifest, err
}
