package volumes

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// user is a PersistentVolume or a VolumeSnapshotContent.
type user struct {
	disk.Entry
	// isDeleted says that Kubernetes wants its data deleted.
	isDeleted bool
	// finish is set while it waits for that, and ends the wait.
	finish func(context.Context) error
}

func (u user) waits() bool { return u.finish != nil }

// With these the driver's sidecars keep an object until they have deleted its data.
const (
	provisionedBy    = "pv.kubernetes.io/provisioned-by"
	volumeFinalizer  = "external-provisioner.volume.kubernetes.io/finalizer"
	contentFinalizer = "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection"
)

// listUsers has those whose data is in the volumes' group.
func listUsers(ctx context.Context, client kubernetes.Interface, group Disks) (users []user, err error) {
	volumes, volumesErr := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	contents, contentsErr := listContents(ctx, client)
	if err := errors.Join(volumesErr, contentsErr); err != nil {
		return nil, err
	}
	for _, volume := range volumes.Items {
		each := user{Entry: disk.Entry{ID: diskOf(&volume), Owner: claimOf(&volume)}}
		each.isDeleted = volume.Status.Phase == corev1.VolumeReleased && volume.Annotations[provisionedBy] == disk.Driver &&
			volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
		if each.isDeleted && (volume.DeletionTimestamp == nil || slices.Contains(volume.Finalizers, volumeFinalizer)) {
			each.finish = func(ctx context.Context) error { return finishVolume(ctx, client, &volume) }
		}
		users = append(users, each)
	}
	for _, content := range contents {
		each := user{Entry: content.entry()}
		each.isDeleted = content.Metadata.DeletionTimestamp != nil && content.Spec.DeletionPolicy == "Delete"
		if each.isDeleted && slices.Contains(content.Metadata.Finalizers, contentFinalizer) {
			each.finish = func(ctx context.Context) error { return finishContent(ctx, client, content.Metadata) }
		}
		users = append(users, each)
	}
	return slices.DeleteFunc(users, func(each user) bool { return !group.Covers(each.ID) }), nil
}

// finishVolume does nothing to one that has changed since it was read, as when a person has just saved it.
func finishVolume(ctx context.Context, client kubernetes.Interface, volume *corev1.PersistentVolume) error {
	volumes := client.CoreV1().PersistentVolumes()
	volume.Finalizers = without(volume.Finalizers, volumeFinalizer)
	updated, err := volumes.Update(ctx, volume, metav1.UpdateOptions{})
	if err == nil {
		err = volumes.Delete(ctx, volume.Name, *metav1.NewRVDeletionPrecondition(updated.ResourceVersion))
	}
	return kube.IgnoreNotFound(err)
}

func finishContent(ctx context.Context, client kubernetes.Interface, content metav1.ObjectMeta) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion = content.ResourceVersion
	patch.Metadata.Finalizers = without(content.Finalizers, contentFinalizer)
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = client.StorageV1().RESTClient().Patch(types.MergePatchType).AbsPath(contentsPath, content.Name).
		SetHeader("Accept", "application/json").Body(body).DoRaw(ctx)
	return kube.IgnoreNotFound(err)
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(each string) bool { return each == name })
}
