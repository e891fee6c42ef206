package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func (r Roller) nodesOf(workers []worker) (nodes []*corev1.Node) {
	for _, each := range workers {
		if node := r.Nodes.Find(each.Name); node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func hasAddressIn(node *corev1.Node, addresses ...string) bool {
	return slices.ContainsFunc(node.Status.Addresses, func(own corev1.NodeAddress) bool {
		return slices.Contains(addresses, own.Address)
	})
}

// awaitRoutes asks Azure, because the cloud controller marks a node as routed even if its write failed.
func (r Roller) awaitRoutes(ctx context.Context, nodes []*corev1.Node) error {
	if r.Network != nodeconfig.Routes {
		return nil
	}
	return retry.Patiently(ctx, 5*time.Minute, func() error {
		hops, err := r.Fleet.Routes(ctx)
		for _, node := range nodes {
			if err == nil && !hasAddressIn(node, hops[node.Spec.PodCIDR]) {
				return fmt.Errorf("node %s has no route in Azure; see the log of cloud-controller-manager", node.Name)
			}
		}
		return err
	})
}

// rebalance moves Services' load balancers from the leaving nodes to the staying ones. They send
// connections even through a node that is empty.
func (r Roller) rebalance(ctx context.Context, leaving, staying []*corev1.Node) error {
	const twoProbes, lastRequests = 10 * time.Second, 5 * time.Second
	balanced, err := r.Fleet.Balanced(ctx)
	if !slices.ContainsFunc(leaving, func(node *corev1.Node) bool { return hasAddressIn(node, balanced...) }) {
		return err
	}
	staying = slices.DeleteFunc(staying, func(node *corev1.Node) bool {
		return metav1.HasLabel(node.ObjectMeta, corev1.LabelNodeExcludeBalancers)
	})
	if err := r.awaitBalanced(ctx, staying, true); err != nil {
		return err
	}
	time.Sleep(twoProbes)
	for _, node := range leaving {
		if err := kube.Unbalance(ctx, r.Client, node); err != nil {
			return err
		}
	}
	defer time.Sleep(lastRequests)
	return r.awaitBalanced(ctx, leaving, false)
}

func (r Roller) awaitBalanced(ctx context.Context, nodes []*corev1.Node, wanted bool) error {
	return retry.Patiently(ctx, 2*time.Minute, func() error {
		balanced, err := r.Fleet.Balanced(ctx)
		for _, node := range nodes {
			if err == nil && hasAddressIn(node, balanced...) != wanted {
				return fmt.Errorf("the load balancers have not caught up with node %s", node.Name)
			}
		}
		return err
	})
}
