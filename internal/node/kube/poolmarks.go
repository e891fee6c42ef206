package kube

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Has goes by a Node's name, which a kubelet cannot choose.
func (r SetRecord) Has(node string) bool {
	const instanceDigits = 6
	prefix := node[:max(0, len(node)-instanceDigits)]
	return strings.EqualFold(prefix, naming.ComputerNamePrefix(r.Name, false)) ||
		strings.EqualFold(prefix, naming.ComputerNamePrefix(r.Name, true))
}

// TakeOver notes which labels and taints of the set's earlier record must leave its Nodes.
func (r *SetRecord) TakeOver(earlier SetRecord) {
	for _, key := range slices.AppendSeq(slices.Clone(earlier.FormerLabels), maps.Keys(earlier.Labels)) {
		if _, stays := r.Labels[key]; !stays {
			r.FormerLabels = append(r.FormerLabels, key)
		}
	}
	for _, text := range slices.Concat(earlier.FormerTaints, earlier.Taints) {
		if !slices.ContainsFunc(parseTaints(r.Taints), sharesPlaceWith(parseTaint(text))) {
			r.FormerTaints = append(r.FormerTaints, text)
		}
	}
	r.FormerLabels = slices.Compact(slices.Sorted(slices.Values(r.FormerLabels)))
	r.FormerTaints = slices.Compact(slices.Sorted(slices.Values(r.FormerTaints)))
}

// Mark gives a Node its pool's labels and taints, and reports whether that changed it. It leaves others' alone.
func (r SetRecord) Mark(node *corev1.Node) (changed bool) {
	labels, taints := maps.Clone(node.Labels), slices.Clone(node.Spec.Taints)
	for _, key := range r.FormerLabels {
		delete(node.Labels, key)
	}
	metav1.SetMetaDataLabel(&node.ObjectMeta, naming.PoolLabel, r.Pool)
	metav1.SetMetaDataLabel(&node.ObjectMeta, naming.RestrictedPoolLabel, r.Pool)
	maps.Copy(node.Labels, r.Labels)

	for _, former := range parseTaints(r.FormerTaints) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, sharesPlaceWith(former))
	}
	for _, taint := range parseTaints(r.Taints) {
		if i := slices.IndexFunc(node.Spec.Taints, sharesPlaceWith(taint)); i >= 0 {
			node.Spec.Taints[i].Value = taint.Value
		} else {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	return !maps.Equal(labels, node.Labels) || !slices.Equal(taints, node.Spec.Taints)
}

// Conform writes what [SetRecord.Mark] changes in a Node that is initialised. It fails if the Node is out of date.
func (s SetRecords) Conform(ctx context.Context, set SetRecord, node *corev1.Node) error {
	node = node.DeepCopy()
	if slices.ContainsFunc(node.Spec.Taints, IsUninitialized) || !set.Mark(node) {
		return nil
	}
	slog.Info("setting the pool's labels and taints", "node", node.Name)
	_, err := s.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
	return IgnoreNotFound(err)
}

// sharesPlaceWith matches the key and the effect, of which a Node has each pair once.
func sharesPlaceWith(taint corev1.Taint) func(corev1.Taint) bool {
	return func(other corev1.Taint) bool { return taint.MatchTaint(&other) }
}

func parseTaint(text string) corev1.Taint {
	key, value, effect := naming.SplitTaint(text)
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

func parseTaints(texts []string) (taints []corev1.Taint) {
	for _, text := range texts {
		taints = append(taints, parseTaint(text))
	}
	return taints
}
