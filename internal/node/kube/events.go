package kube

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Warn leaves an Event about a node.
func Warn(ctx context.Context, client kubernetes.Interface, node, reason, message string) error {
	const longestMessage = 1000
	now := metav1.Now()
	_, err := client.CoreV1().Events(metav1.NamespaceDefault).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", node, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: node},
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        strings.ToValidUTF8(message[:min(len(message), longestMessage)], ""),
		Source:         corev1.EventSource{Component: Owned.FieldManager},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}, metav1.CreateOptions{})
	return err
}
