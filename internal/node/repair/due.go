package repair

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// OptOutAnnotation keeps one Node from being repaired while its value is "false".
const OptOutAnnotation = naming.LabelDomain + "/repair"

// whySpared is empty unless a person is at work on a node, which may be nil.
func whySpared(node *corev1.Node) string {
	switch {
	case node == nil:
		return ""
	case node.Annotations[OptOutAnnotation] == "false":
		return "it has the annotation " + OptOutAnnotation + "=false"
	case kube.IsCordonedByOthers(node):
		return "it is cordoned"
	}
	return ""
}

// isLeftToRollout is for while one runs. It has all workers of a pool that it replaces, and the new ones of any other. It
// may be waiting for the repair of the rest.
func (r *Repairer) isLeftToRollout(worker patient, records []kube.SetRecord) bool {
	if slices.ContainsFunc(records, func(set kube.SetRecord) bool { return set.Pool == worker.set.Pool && set.RollingTo > 0 }) {
		return true
	}
	node := r.Nodes.Find(worker.Name)
	_, wasBroken := r.brokenSince[worker.VMID]
	return worker.set.RefillTo == 0 && !wasBroken && (node == nil || node.CreationTimestamp.After(r.withoutRollout))
}

// dueRepair is the earliest time at which a broken worker is repaired.
type dueRepair struct {
	node string
	at   time.Time
}

// describeDue goes by the Nodes as they are now, which may have recovered or been spared since they were examined.
func (r *Repairer) describeDue(due []dueRepair) (sentences []string) {
	for _, each := range due {
		node := r.Nodes.Find(each.node)
		switch reason := whySpared(node); {
		case r.faultOf(node) == "":
		case reason != "":
			sentences = append(sentences, fmt.Sprintf("%s is not repaired while %s", each.node, reason))
		case node == nil:
			sentences = append(sentences, fmt.Sprintf("%s will be replaced at %s unless it joins", each.node, clock(each.at)))
		default:
			sentences = append(sentences, fmt.Sprintf(
				"%s will be replaced at %s unless it is Ready, cordoned or annotated %s=false",
				each.node, clock(each.at), OptOutAnnotation))
		}
	}
	return sentences
}
