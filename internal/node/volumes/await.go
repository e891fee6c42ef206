package volumes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// schedulingPatience is for pods that are still to be made or placed. After it they are taken to wait for something else
// than a volume, as they may have when the backup was made.
const schedulingPatience = 3 * time.Minute

// AwaitRestored returns once the pods of a restored cluster have started on their disks. After that it returns at once,
// so that no later pod can hold up an update. gone lists the disks that no pod can get.
func AwaitRestored(ctx context.Context, client kubernetes.Interface, gone func(context.Context) ([]disk.Entry, error)) error {
	leases := client.CoordinationV1().Leases(metav1.NamespaceSystem)
	lease, err := leases.Get(ctx, attacherLease, metav1.GetOptions{})
	if err != nil || lease.Annotations[restoredAnnotation] == "" {
		return kube.IgnoreNotFound(err)
	}
	lost, err := gone(ctx)
	if err != nil {
		return err
	}
	begun := time.Now()
	err = retry.Every(ctx, 2*time.Second, unmountPatience+10*time.Minute, func() error {
		lease, err := leases.Get(ctx, attacherLease, metav1.GetOptions{})
		if err == nil && *pointer.OrEmpty(lease.Spec.HolderIdentity) == restoreHolder {
			err = errors.New("workers are still unmounting disks that the restored pods do not want there")
		}
		if err != nil {
			return kube.IgnoreNotFound(err)
		}
		if time.Since(begun) > schedulingPatience {
			return checkStarted(ctx, client, lost, isUnschedulable)
		}
		return cmp.Or(checkReplicas(ctx, client), checkStarted(ctx, client, lost, func(*corev1.Pod) bool { return false }))
	})
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: null}}}`, restoredAnnotation)
	_, err = leases.Patch(ctx, attacherLease, types.MergePatchType, patch, metav1.PatchOptions{})
	return kube.IgnoreNotFound(err)
}

// checkReplicas is needed because a StatefulSet makes each pod only once the one before is ready.
func checkReplicas(ctx context.Context, client kubernetes.Interface) error {
	sets, err := client.AppsV1().StatefulSets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, set := range sets.Items {
		if len(set.Spec.VolumeClaimTemplates) > 0 && set.Status.Replicas < *pointer.OrEmpty(set.Spec.Replicas) {
			return fmt.Errorf("StatefulSet %s/%s has not made all its pods", set.Namespace, set.Name)
		}
	}
	return nil
}

func isUnschedulable(pod *corev1.Pod) bool {
	_, forVolume := awaited(pod)
	return pod.Spec.NodeName == "" && !forVolume
}

func checkStarted(ctx context.Context, client kubernetes.Interface, gone []disk.Entry, isExcused func(*corev1.Pod) bool) error {
	pods, podsErr := podsWithClaims(ctx, client)
	volumes, volumesErr := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	attachments, attachmentsErr := client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err := errors.Join(podsErr, volumesErr, attachmentsErr); err != nil {
		return err
	}
	disks, attached, isGone := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, volume := range volumes.Items {
		if volume.Status.Phase == corev1.VolumeBound {
			disks[claimOf(&volume)] = diskOf(&volume)
		}
	}
	for _, attachment := range attachments.Items {
		attached[attachment.Name] = attachment.Status.Attached && attachment.DeletionTimestamp == nil
	}
	for _, entry := range gone {
		isGone[entry.ID] = true
	}
	for _, pod := range pods {
		// Its status may be the backup's, but no attachment is.
		var hasDisk, lacksDisk, hasLostDisk bool
		for _, claim := range kube.ClaimsOf(*pod) {
			if id := disks[pod.Namespace+"/"+claim]; id != "" {
				hasDisk, hasLostDisk = true, hasLostDisk || isGone[id]
				lacksDisk = lacksDisk || !attached[attachmentName(id, pod.Spec.NodeName)]
			}
		}
		if hasDisk && !hasLostDisk && !isExcused(pod) && (lacksDisk || isCreating(pod)) {
			return fmt.Errorf("pod %s/%s has not started on its volume; see kubectl describe pod, and mend or delete it",
				pod.Namespace, pod.Name)
		}
	}
	return nil
}

// isCreating is false for a pod that has its volumes and fails by itself.
func isCreating(pod *corev1.Pod) bool {
	_, waits := awaited(pod)
	for _, container := range pod.Status.ContainerStatuses {
		waits = waits || pointer.OrEmpty(container.State.Waiting).Reason == "ContainerCreating"
	}
	return waits || len(pod.Status.ContainerStatuses) == 0
}
