package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/netpolicy"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// routeDelay is what Azure's cloud controller allows by default for a written route to take effect. It is left for nodes
// that do not probe: Windows workers, and those of an earlier node release.
const routeDelay = 30 * time.Second

// awaitPodNetwork opens a new Node to pods once its peers can reach it and its policies are in effect.
func (c Controller) awaitPodNetwork(ctx context.Context, node *corev1.Node) error {
	route, reach := kube.Condition(node, corev1.NodeNetworkUnavailable), kube.Condition(node, kube.PodsReachable)
	if c.Network == nodeconfig.Overlay && route.Status == corev1.ConditionTrue {
		// The cloud controller has left this in a move, and it taints the node.
		return kube.IgnoreNotFound(kube.Report(ctx, c.Client, node, "routes", corev1.NodeCondition{
			Type: corev1.NodeNetworkUnavailable, Status: corev1.ConditionFalse, Reason: "Overlay", Message: "It needs no route",
		}))
	}
	isRouted := c.Network == nodeconfig.Routes && route.Status == corev1.ConditionFalse
	switch left := routeDelay - time.Since(route.LastTransitionTime.Time); {
	case !slices.ContainsFunc(node.Spec.Taints, kube.AwaitsRoute), reach.Status == corev1.ConditionFalse:
		return nil
	case reach.Status == corev1.ConditionTrue && (isRouted || c.Network == nodeconfig.Overlay):
	case !isRouted:
		return nil
	case left > 0:
		return notDue(min(left, routeDelay))
	}
	if isAwaited, err := netpolicy.IsAwaited(ctx, c.Client, node); isAwaited || err != nil {
		// That takes a few seconds, unless something is wrong.
		pause := min(max(time.Since(node.CreationTimestamp.Time)/20, time.Second/5), 2*time.Second)
		return cmp.Or[error](err, notDue(pause))
	}
	node = node.DeepCopy()
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, kube.AwaitsRoute)
	_, err := c.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
	return kube.IgnoreNotFound(err)
}
