package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

const detachTimeout = 10 * time.Minute

// DrainAll evicts the named nodes' pods within their disruption budgets, and waits for their volumes. If one cannot be
// emptied, it reopens them all. It does without kubectl's package, which would bring Kustomize into the agent.
func DrainAll(
	ctx context.Context, client kubernetes.Interface, nodes Nodes, names []string, limit time.Duration,
) (err error) {
	defer func() {
		for _, name := range names {
			if err != nil {
				err = errors.Join(err, Reopen(context.WithoutCancel(ctx), client, name))
			}
		}
	}()
	// All are closed first, or a pod could move to a node that is next in line.
	for _, name := range names {
		if node := nodes.Find(name); node != nil {
			if err := retry.Poll(ctx, time.Minute, func() error { return Close(ctx, client, node) }); err != nil {
				return err
			}
		}
	}
	group, drainCtx := errgroup.WithContext(ctx)
	for _, name := range names {
		group.Go(func() error {
			slog.Info("draining", "node", name)
			if err := retry.Poll(drainCtx, limit, func() error { return Evacuate(drainCtx, client, name) }); err != nil {
				return fmt.Errorf("drain node %s: %w", name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || len(names) == 0 {
		return err
	}
	return retry.Every(ctx, 2*time.Second, detachTimeout, func() error {
		return checkDetached(ctx, client, nodes, names)
	})
}

// Evacuate closes a node and asks its pods to leave. It fails, naming them, until they have.
func Evacuate(ctx context.Context, client kubernetes.Interface, name string) error {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return IgnoreNotFound(err)
	}
	if err := Close(ctx, client, node); err != nil {
		return err
	}
	pods, err := podsOn(ctx, client, name)
	if err != nil {
		return err
	}
	var remaining []error
	for _, pod := range pods {
		// A kubelet that is gone will never confirm that its pods have stopped.
		if mustLeave(pod) && (pod.DeletionTimestamp == nil || isAlive(node)) {
			remaining = append(remaining, evict(ctx, client, pod))
		}
	}
	return errors.Join(remaining...)
}

func isAlive(node *corev1.Node) bool {
	return Condition(node, corev1.NodeReady).Status != corev1.ConditionUnknown
}

// podsOn leaves out those that have finished.
func podsOn(ctx context.Context, client kubernetes.Interface, node string) ([]corev1.Pod, error) {
	pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String(),
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}), nil
}

func mustLeave(pod corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(&pod)
	return !static && (owner == nil || owner.Kind != "DaemonSet")
}

// evict returns why the pod is still there, or nil if it has gone.
func evict(ctx context.Context, client kubernetes.Interface, pod corev1.Pod) error {
	if pod.DeletionTimestamp == nil {
		eviction := &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
			// A StatefulSet's next pod has the same name.
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		}
		// A budget's refusal asks for a retry, which the client would by default keep at for 100 seconds.
		err := client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(
			pod.Name).
			SubResource("eviction").MaxRetries(0).Body(eviction).Do(ctx).Error()
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	return fmt.Errorf("pod %s/%s is still stopping", pod.Namespace, pod.Name)
}

// IgnoreNotFound takes an object's absence for success.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
