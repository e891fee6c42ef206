package volumes

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

const (
	// unmountPatience is for a kubelet that does not answer. Kubernetes itself gives up on one after six minutes.
	unmountPatience = 6 * time.Minute
	// question is no volume. A kubelet takes it out of its Node's volumes in use, which shows that the rest are its word.
	question corev1.UniqueVolumeName = naming.LabelDomain + "/restore"
	// strayLabel is on the attachments that are made only to be deleted.
	strayLabel = naming.LabelDomain + "/stray"
)

// Strays detaches the disks that a restore has left on workers whose pods do not want them. It lasts for one member's lead.
type Strays struct {
	Client kubernetes.Interface
	// Workers asks Azure.
	Workers func(context.Context) ([]azure.Machine, error)

	// While the attacher is paused, the workers' disks stay as they were listed.
	workers []azure.Machine
	listed  time.Time
	asked   map[types.UID]bool
}

// RunOnce ends the attacher's pause once each stray disk is unmounted. Until then it returns what it waits for.
func (s *Strays) RunOnce(ctx context.Context) (awaited string, err error) {
	leases := s.Client.CoordinationV1().Leases(metav1.NamespaceSystem)
	lease, err := leases.Get(ctx, attacherLease, metav1.GetOptions{})
	if err != nil || *pointer.OrEmpty(lease.Spec.HolderIdentity) != restoreHolder {
		return "", kube.IgnoreNotFound(err)
	}
	if s.listed.IsZero() {
		if s.workers, err = s.Workers(ctx); err != nil {
			return "", err
		}
		s.listed, s.asked = time.Now(), map[types.UID]bool{}
	}
	if awaited, err = s.detachUnmounted(ctx); err != nil || (awaited != "" && time.Since(s.listed) < unmountPatience) {
		return awaited, err
	}
	slog.Info("the restore is over for the disks' attacher", "givenUp", awaited)
	lease.Spec.HolderIdentity = nil
	if _, err = leases.Update(ctx, lease, metav1.UpdateOptions{}); err == nil {
		s.listed = time.Time{}
	}
	return "", err
}

func (s *Strays) detachUnmounted(ctx context.Context) (awaited string, err error) {
	volumes, volumesErr := s.Client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	attachments, attachmentsErr := s.Client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err := errors.Join(volumesErr, attachmentsErr); err != nil {
		return "", err
	}
	handles, known := map[string]string{}, map[string]bool{}
	for _, volume := range volumes.Items {
		handles[disk.Key(diskOf(&volume))] = diskOf(&volume)
	}
	for _, attachment := range attachments.Items {
		// One that an earlier leader has made and not deleted is still to be done.
		known[attachment.Name] = attachment.Labels[strayLabel] == "" || attachment.DeletionTimestamp != nil
	}
	for _, worker := range s.workers {
		for _, attached := range worker.Volumes {
			id := attached.ID
			handle, isVolume := handles[disk.Key(id)]
			if !isVolume {
				handle = id
			}
			// Any other disk may be one that a person has attached and mounted.
			if (!isVolume && !strings.HasPrefix(path.Base(id), "pvc-")) || known[attachmentName(handle, worker.Name)] {
				continue
			}
			unmounted, failure := s.isUnmounted(ctx, worker.Name, handle)
			if unmounted {
				failure = s.detach(ctx, worker.Name, handle)
			} else {
				awaited = fmt.Sprintf("after the restore no disk is attached until %s has unmounted %s",
					worker.Name, path.Base(id))
			}
			err = errors.Join(err, failure)
		}
	}
	return awaited, err
}

func (s *Strays) isUnmounted(ctx context.Context, worker, handle string) (bool, error) {
	node, err := s.Client.CoreV1().Nodes().Get(ctx, worker, metav1.GetOptions{})
	if err != nil {
		return false, kube.IgnoreNotFound(err)
	}
	if !s.asked[node.UID] {
		if !slices.Contains(node.Status.VolumesInUse, question) {
			node.Status.VolumesInUse = append(node.Status.VolumesInUse, question)
		}
		_, err = s.Client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		s.asked[node.UID] = err == nil
		return false, err
	}
	return !slices.ContainsFunc(node.Status.VolumesInUse, func(name corev1.UniqueVolumeName) bool {
		return name == question || strings.HasSuffix(disk.Key(string(name)), "^"+disk.Key(handle))
	}), nil
}

// attachmentName is the one that Kubernetes gives, so that it waits for the detachment before it attaches there again.
func attachmentName(handle, node string) string { return "csi-" + digest.Of(handle+disk.Driver+node) }

// detach leaves the work to the driver, whose cache of the worker's disks would not learn of it otherwise.
func (s *Strays) detach(ctx context.Context, worker, handle string) error {
	slog.Info("detaching a disk that the restored pods do not want there", "node", worker, "disk", path.Base(handle))
	attachments, name := s.Client.StorageV1().VolumeAttachments(), attachmentName(handle, worker)
	_, err := attachments.Create(ctx, &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{strayLabel: "true"},
			Annotations: map[string]string{"csi.alpha.kubernetes.io/node-id": worker},
			Finalizers:  []string{"external-attacher/disk-csi-azure-com"},
		},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: disk.Driver,
			NodeName: worker,
			Source: storagev1.VolumeAttachmentSource{InlineVolumeSpec: &corev1.PersistentVolumeSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				PersistentVolumeSource: corev1.PersistentVolumeSource{
					CSI: &corev1.CSIPersistentVolumeSource{Driver: disk.Driver, VolumeHandle: handle},
				},
			}},
		},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	// The label spares one that Kubernetes has made meanwhile.
	return attachments.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: strayLabel})
}
