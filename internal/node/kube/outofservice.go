package kube

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// shutdownTaint is the cloud controller's, for a Node whose VM Azure reports as stopped.
const shutdownTaint = "node.cloudprovider.kubernetes.io/shutdown"

var outOfService = corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: ownValue, Effect: corev1.TaintEffectNoExecute}

func isOwnOutOfService(taint corev1.Taint) bool {
	return taint.Key == outOfService.Key && taint.Value == ownValue
}

// ReleaseVolumes is for a worker that is about to be deleted. If it is not Ready, its kubelet may never unmount
// anything, and Kubernetes would keep its volumes for six minutes after the deletion. So this stops the VM, which makes
// sure that nothing writes to them, and has Kubernetes detach them at once. A failure only costs those minutes.
func ReleaseVolumes(ctx context.Context, client kubernetes.Interface, name string, powerOff func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	if err := releaseVolumes(ctx, client, name, powerOff); err != nil {
		slog.Warn("its volumes stay attached until it is deleted", "node", name, "error", err)
	}
}

func releaseVolumes(
	ctx context.Context, client kubernetes.Interface, name string, powerOff func(context.Context) error,
) error {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil || Condition(node, corev1.NodeReady).Status == corev1.ConditionTrue {
		return IgnoreNotFound(err)
	}
	if has, err := hasAttachments(ctx, client, name); !has {
		return err
	}
	slog.Info("stopping a worker to release its volumes", "node", name)
	// Azure refuses to stop a VM that is deallocated.
	isOff := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == shutdownTaint })
	if err := powerOff(ctx); err != nil && !isOff {
		return err
	}
	err = editTaints(ctx, client, name, func(taints []corev1.Taint) []corev1.Taint {
		return append(slices.DeleteFunc(taints, sharesPlaceWith(outOfService)), outOfService)
	})
	if err != nil {
		return err
	}
	// Azure may refuse to detach a disk from a VM that it is deleting.
	return retry.Every(ctx, 2*time.Second, 3*time.Minute, func() error {
		if has, err := hasAttachments(ctx, client, name); !has {
			return err
		}
		return fmt.Errorf("node %s still has volumes", name)
	})
}

func hasAttachments(ctx context.Context, client kubernetes.Interface, node string) (bool, error) {
	all, err := client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	return err == nil && slices.ContainsFunc(all.Items, func(attachment storagev1.VolumeAttachment) bool {
		return attachment.Spec.NodeName == node
	}), err
}

func editTaints(
	ctx context.Context, client kubernetes.Interface, name string, edit func([]corev1.Taint) []corev1.Taint,
) error {
	return retry.Poll(ctx, time.Minute, func() error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			node.Spec.Taints = edit(node.Spec.Taints)
			_, err = client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		}
		return IgnoreNotFound(err)
	})
}
