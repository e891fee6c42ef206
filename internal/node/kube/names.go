package kube

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// HasOtherAddress reports whether a Node was left by an earlier machine of the same name. A scale set that is made again
// repeats its workers' names, but need not repeat their addresses.
func HasOtherAddress(node *corev1.Node, address netip.Addr) bool {
	return address.IsValid() && slices.ContainsFunc(node.Status.Addresses, func(own corev1.NodeAddress) bool {
		return own.Type == corev1.NodeInternalIP && own.Address != address.String()
	})
}

// ClaimName makes way for a worker that is about to register. It fails if a Ready Node has the name.
func ClaimName(ctx context.Context, client kubernetes.Interface, name string, address netip.Addr) error {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("look for a node named %s: %w", name, err)
	}
	if Condition(node, corev1.NodeReady).Status == corev1.ConditionTrue {
		return fmt.Errorf("a live node is already named %s", name)
	}
	if !HasOtherAddress(node, address) {
		return nil
	}
	// The kubelet would take this Node over, and with an external cloud provider it never corrects an address.
	slog.Info("deleting the Node of an earlier worker", "node", name)
	return IgnoreNotFound(client.CoreV1().Nodes().Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(node.UID))))
}
