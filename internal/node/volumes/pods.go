package volumes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// podsWithClaims lists those that are meant to run, a page at a time.
func podsWithClaims(ctx context.Context, client kubernetes.Interface) (pods []*corev1.Pod, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = 250, 0
	options := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	err = pages.EachListItem(ctx, options, func(object runtime.Object) error {
		if pod := object.(*corev1.Pod); pod.DeletionTimestamp == nil && len(kube.ClaimsOf(*pod)) > 0 {
			pods = append(pods, pod.DeepCopy()) // It would keep its page in memory.
		}
		return nil
	})
	return pods, err
}

// awaited is the condition that keeps a pod from its volumes, if any. A kubelet mounts them before it makes the sandbox.
func awaited(pod *corev1.Pod) (condition corev1.PodCondition, waits bool) {
	for _, each := range pod.Status.Conditions {
		isAboutVolumes := each.Type == corev1.PodReadyToStartContainers ||
			(each.Type == corev1.PodScheduled && strings.Contains(strings.ToLower(each.Message), "volume"))
		if isAboutVolumes && each.Status == corev1.ConditionFalse {
			return each, true
		}
	}
	return condition, false
}

// cause is empty for a pod that waits for something other than a volume, such as its network.
func cause(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, condition corev1.PodCondition) (string, error) {
	if condition.Type == corev1.PodScheduled {
		return condition.Message, nil
	}
	events, err := client.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{
		FieldSelector: fields.Set{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning}.String(),
	})
	if err != nil {
		return "", err
	}
	var newest corev1.Event
	for _, event := range events.Items {
		if slices.Contains([]string{"FailedAttachVolume", "FailedMount", "FailedMapVolume"}, event.Reason) &&
			!event.LastTimestamp.Before(&newest.LastTimestamp) {
			newest = event
		}
	}
	return newest.Message, nil
}

// Waiting describes a pod that has waited for a volume for longer than Azure takes, if there is one.
func Waiting(ctx context.Context, client kubernetes.Interface) (problem string, err error) {
	const patience = 3 * time.Minute
	pods, err := podsWithClaims(ctx, client)
	for _, pod := range pods {
		condition, waits := awaited(pod)
		if !waits || time.Since(condition.LastTransitionTime.Time) < patience {
			continue
		}
		text, failure := cause(ctx, client, pod, condition)
		if err = errors.Join(err, failure); text != "" {
			return fmt.Sprintf("pod %s/%s cannot get its volume; see kubectl describe pod: %s",
				pod.Namespace, pod.Name, text), nil
		}
	}
	return "", err
}
