package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// checkDetached fails while the drained nodes have volumes that their pods need elsewhere. Were the
// machines deleted now, Kubernetes would wait six minutes for them to let go.
func checkDetached(ctx context.Context, client kubernetes.Interface, nodes Nodes, names []string) error {
	attachments, err := client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, attachment := range attachments.Items {
		node, volume := nodes.Find(attachment.Spec.NodeName), attachment.Spec.Source.PersistentVolumeName
		// A kubelet that is gone unmounts nothing, so only the machine's deletion frees its volumes.
		if node == nil || volume == nil || !slices.Contains(names, node.Name) || !isAlive(node) {
			continue
		}
		kept, keptErr := isKept(ctx, client, node.Name, *volume)
		if !kept {
			err = errors.Join(err, keptErr,
				fmt.Errorf("volume %s is still attached to node %s; see kubectl describe volumeattachment %s", *volume,
					node.Name, attachment.Name))
		}
	}
	return err
}

// isKept reports whether a pod that no drain removes has the volume.
func isKept(ctx context.Context, client kubernetes.Interface, node, name string) (bool, error) {
	volume, err := client.CoreV1().PersistentVolumes().Get(ctx, name, metav1.GetOptions{})
	if err != nil || volume.Spec.ClaimRef == nil {
		return false, IgnoreNotFound(err)
	}
	pods, err := podsOn(ctx, client, node)
	claim := volume.Spec.ClaimRef
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return pod.Namespace == claim.Namespace && slices.Contains(ClaimsOf(pod), claim.Name)
	}), err
}

// ClaimsOf names those that a pod mounts, in its namespace.
func ClaimsOf(pod corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

// IsDrained is a node's own view, with a kubelet's rights: it is closed, and its pods have left and their volumes are
// unmounted.
func IsDrained(ctx context.Context, client kubernetes.Interface, node *corev1.Node) (bool, error) {
	pods, err := podsOn(ctx, client, node.Name)
	kept := map[string]bool{}
	for _, pod := range pods {
		for _, claim := range ClaimsOf(pod) {
			kept[pod.Namespace+"/"+claim] = true
		}
	}
	return err == nil && node.Spec.Unschedulable && !slices.ContainsFunc(pods, mustLeave) &&
		len(node.Status.VolumesInUse) <= len(kept), err
}
