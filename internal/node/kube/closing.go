package kube

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Lazuli marks what it does to a node on its way out, so that it never undoes what a person did.
const (
	closedAnnotation = naming.LabelDomain + "/closed"
	ownValue         = "lazuli"
)

// nodePatch is a merge patch, in which nil removes a label or an annotation.
type nodePatch struct {
	Metadata struct {
		Labels      map[string]*string `json:"labels,omitempty"`
		Annotations map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable *bool `json:"unschedulable,omitempty"`
	} `json:"spec"`
}

func (p nodePatch) apply(ctx context.Context, client kubernetes.Interface, node string) error {
	content, err := json.Marshal(p)
	if err == nil {
		_, err = client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, content, metav1.PatchOptions{})
	}
	return IgnoreNotFound(err)
}

// Label sets one label on a node.
func Label(ctx context.Context, client kubernetes.Interface, node, key, value string) error {
	var patch nodePatch
	patch.Metadata.Labels = map[string]*string{key: &value}
	return patch.apply(ctx, client, node)
}

// Close keeps new pods off a node.
func Close(ctx context.Context, client kubernetes.Interface, node *corev1.Node) error {
	if node.Spec.Unschedulable {
		return nil
	}
	var patch nodePatch
	patch.Metadata.Annotations, patch.Spec.Unschedulable = map[string]*string{closedAnnotation: new(ownValue)}, new(true)
	return patch.apply(ctx, client, node.Name)
}

// Unbalance has the cloud controller take a node out of Services' load balancers.
func Unbalance(ctx context.Context, client kubernetes.Interface, node *corev1.Node) error {
	if metav1.HasLabel(node.ObjectMeta, corev1.LabelNodeExcludeBalancers) {
		return nil
	}
	return Label(ctx, client, node.Name, corev1.LabelNodeExcludeBalancers, ownValue)
}

// IsClosed reports whether [Reopen] has anything to undo.
func IsClosed(node *corev1.Node) bool {
	return node.Annotations[closedAnnotation] == ownValue || node.Labels[corev1.LabelNodeExcludeBalancers] == ownValue ||
		slices.ContainsFunc(node.Spec.Taints, isOwnOutOfService)
}

// IsCordonedByOthers reports whether a node takes no new pods, and [Close] is not why.
func IsCordonedByOthers(node *corev1.Node) bool {
	return node.Spec.Unschedulable && node.Annotations[closedAnnotation] != ownValue
}

// Cordoned names the nodes that take no new pods, whoever has closed them.
func Cordoned(ctx context.Context, client kubernetes.Interface) (names []string, err error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{FieldSelector: "spec.unschedulable=true"})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		names = append(names, node.Name)
	}
	return names, nil
}

// Reopen undoes [Close] and [Unbalance], and the taint of [ReleaseVolumes].
func Reopen(ctx context.Context, client kubernetes.Interface, name string) error {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil || !IsClosed(node) {
		return IgnoreNotFound(err)
	}
	if slices.ContainsFunc(node.Spec.Taints, isOwnOutOfService) {
		without := func(taints []corev1.Taint) []corev1.Taint { return slices.DeleteFunc(taints, isOwnOutOfService) }
		if err := editTaints(ctx, client, name, without); err != nil {
			return err
		}
	}
	var patch nodePatch
	if node.Annotations[closedAnnotation] == ownValue {
		patch.Metadata.Annotations, patch.Spec.Unschedulable = map[string]*string{closedAnnotation: nil}, new(false)
	}
	if node.Labels[corev1.LabelNodeExcludeBalancers] == ownValue {
		patch.Metadata.Labels = map[string]*string{corev1.LabelNodeExcludeBalancers: nil}
	}
	return patch.apply(ctx, client, name)
}
