package tenants

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

var notOnMembers = corev1.NodeSelectorRequirement{Key: kube.ControlPlaneRole, Operator: corev1.NodeSelectorOpDoesNotExist}

func isNotOnMembers(r corev1.NodeSelectorRequirement) bool {
	return r.Key == notOnMembers.Key && r.Operator == notOnMembers.Operator
}

// isEmpty is true of a term that matches no node.
func isEmpty(term corev1.NodeSelectorTerm) bool {
	return len(term.MatchExpressions)+len(term.MatchFields) == 0
}

// confine gives a pod that tolerates the members' taint an affinity for all other nodes. It reports whether it had to.
func confine(pod *corev1.PodSpec) (changed bool) {
	if !slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == kube.ControlPlaneRole) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	}) {
		return false
	}
	pod.Affinity = pointer.OrEmpty(pod.Affinity)
	pod.Affinity.NodeAffinity = pointer.OrEmpty(pod.Affinity.NodeAffinity)
	required := &pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required == nil {
		*required = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
			{MatchExpressions: []corev1.NodeSelectorRequirement{notOnMembers}},
		}}
		return true
	}
	// A node needs to match only one term.
	terms := (*required).NodeSelectorTerms
	for i, term := range terms {
		if !isEmpty(term) && !slices.ContainsFunc(term.MatchExpressions, isNotOnMembers) {
			terms[i].MatchExpressions, changed = append(terms[i].MatchExpressions, notOnMembers), true
		}
	}
	return changed
}

// release undoes [confine].
func release(pod *corev1.PodSpec) {
	nodes := pointer.OrEmpty(pointer.OrEmpty(pod.Affinity).NodeAffinity)
	terms := pointer.OrEmpty(nodes.RequiredDuringSchedulingIgnoredDuringExecution).NodeSelectorTerms
	for i, term := range terms {
		terms[i].MatchExpressions = slices.DeleteFunc(term.MatchExpressions, isNotOnMembers)
		if !isEmpty(term) && isEmpty(terms[i]) {
			nodes.RequiredDuringSchedulingIgnoredDuringExecution = nil
		}
	}
}
