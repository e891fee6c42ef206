package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
)

// Faulty is the condition with which a worker says whether a part of it is broken.
const Faulty corev1.NodeConditionType = "LazuliFault"

// ReportFault sets that condition. With no text it says that all is well.
func ReportFault(ctx context.Context, client kubernetes.Interface, node *corev1.Node, text string) error {
	found := corev1.NodeCondition{Type: Faulty, Status: corev1.ConditionFalse, Reason: "Whole", Message: text}
	if text != "" {
		found.Status, found.Reason = corev1.ConditionTrue, "Broken"
	}
	return Report(ctx, client, node, "faults", found)
}

// Report sets one of a Node's conditions. Each needs a topic of its own, or applying it would take the others away.
func Report(ctx context.Context, client kubernetes.Interface, node *corev1.Node, topic string, found corev1.NodeCondition) error {
	since := metav1.Now()
	if last := Condition(node, found.Type); last.Status == found.Status {
		since = last.LastTransitionTime
	}
	condition := applycorev1.NodeCondition().WithType(found.Type).WithStatus(found.Status).WithReason(found.Reason).
		WithMessage(found.Message).WithLastHeartbeatTime(metav1.Now()).WithLastTransitionTime(since)
	_, err := client.CoreV1().Nodes().ApplyStatus(ctx,
		applycorev1.Node(node.Name).WithStatus(applycorev1.NodeStatus().WithConditions(condition)),
		metav1.ApplyOptions{FieldManager: Owned.FieldManager + "-" + topic, Force: true})
	return err
}
