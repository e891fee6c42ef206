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
	status, reason, since := corev1.ConditionFalse, "Whole", metav1.Now()
	if text != "" {
		status, reason = corev1.ConditionTrue, "Broken"
	}
	if last := Condition(node, Faulty); last.Status == status {
		since = last.LastTransitionTime
	}
	condition := applycorev1.NodeCondition().WithType(Faulty).WithStatus(status).WithReason(reason).WithMessage(text).
		WithLastHeartbeatTime(metav1.Now()).WithLastTransitionTime(since)
	// Under the agent's usual name, this would take away the conditions that it has applied for Azure's notices.
	_, err := client.CoreV1().Nodes().ApplyStatus(ctx,
		applycorev1.Node(node.Name).WithStatus(applycorev1.NodeStatus().WithConditions(condition)),
		metav1.ApplyOptions{FieldManager: Owned.FieldManager + "-faults", Force: true})
	return err
}
