package rollout

import (
	"context"
	"fmt"
	"log/slog"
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

func namesOf(workers []worker) (names []string) {
	for _, each := range workers {
		names = append(names, each.Name)
	}
	return names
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

// drain empties the leaving workers, and then takes them out of Services' load balancers, which send connections even
// through a node that is empty. Meanwhile those take the staying nodes in.
func (r Roller) drain(ctx context.Context, leaving []worker, staying []*corev1.Node, timeout time.Duration) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stayingAreIn := make(chan bool, 1)
	go func() {
		isBalanced, _ := r.isAnyBalanced(ctx, r.nodesOf(leaving)) // It is asked again after the drain.
		stayingAreIn <- isBalanced && r.awaitProbed(ctx, staying) == nil
	}()
	if err := kube.DrainAll(ctx, r.Client, r.Nodes, namesOf(leaving), timeout); err != nil {
		return err
	}
	if <-stayingAreIn {
		staying = nil
	}
	if err := r.rebalance(ctx, r.nodesOf(leaving), staying); err != nil {
		// The load balancers' probes will notice, so a stuck cloud controller need not stop the roll.
		slog.Warn("deleting workers that may still get traffic", "error", err)
	}
	return nil
}

// rebalance takes the leaving nodes out of the load balancers, once the awaited ones are in.
func (r Roller) rebalance(ctx context.Context, leaving, awaited []*corev1.Node) error {
	const lastRequests = 5 * time.Second
	if isBalanced, err := r.isAnyBalanced(ctx, leaving); !isBalanced {
		return err
	}
	if err := r.awaitProbed(ctx, awaited); err != nil {
		return err
	}
	for _, node := range leaving {
		if err := kube.Unbalance(ctx, r.Client, node); err != nil {
			return err
		}
	}
	defer time.Sleep(lastRequests)
	return r.awaitBalanced(ctx, leaving, false)
}

func (r Roller) isAnyBalanced(ctx context.Context, nodes []*corev1.Node) (bool, error) {
	balanced, err := r.Fleet.Balanced(ctx)
	return slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return hasAddressIn(node, balanced...) }), err
}

// awaitProbed returns once the load balancers send connections to the nodes.
func (r Roller) awaitProbed(ctx context.Context, nodes []*corev1.Node) error {
	const twoProbes = 10 * time.Second
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool {
		return metav1.HasLabel(node.ObjectMeta, corev1.LabelNodeExcludeBalancers)
	})
	if len(nodes) == 0 {
		return nil
	}
	if err := r.awaitBalanced(ctx, nodes, true); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(twoProbes):
		return nil
	}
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
