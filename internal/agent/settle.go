package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/kube"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/internal/rollout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// cluster is a member's hold on the running cluster.
type cluster struct {
	client kubernetes.Interface
	nodes  kube.Nodes
}

func (c *cluster) connect(ctx context.Context) (err error) {
	if c.client, err = kube.Connect(); err == nil {
		c.nodes, err = kube.WatchNodes(ctx, c.client)
	}
	return err
}

// settle does what must wait for every member, and ends when the control plane is usable.
func settle(ctx context.Context, store azure.Store, configURL string) error {
	n, err := newNode(ctx, store, configURL)
	if err != nil {
		return err
	}
	var c cluster
	return runSteps(ctx,
		step{"connect to the API", c.connect},
		step{"install kube-proxy", func(ctx context.Context) error { return kubeadmPhase(ctx, "addon", "kube-proxy") }},
		step{"wait for the members' nodes", func(ctx context.Context) error { return c.awaitMembers(ctx, n.config) }},
		// Installed any sooner, both replicas would land on the first member.
		step{"install CoreDNS", func(ctx context.Context) error { return kubeadmPhase(ctx, "addon", "coredns") }},
		step{"wait for CoreDNS", c.awaitDNS},
		step{"remove surplus members", func(ctx context.Context) error { return c.removeSurplus(ctx, n) }},
	)
}

func (c *cluster) awaitMembers(ctx context.Context, config nodeconfig.Config) error {
	return retry.Poll(ctx, 15*time.Minute, func() error {
		for _, member := range config.ControlPlane.Members {
			node := c.nodes.Find(member.Name)
			if err := kube.CheckUsable(member.Name, node); err != nil {
				return err
			}
			if running := node.Status.NodeInfo.KubeletVersion; running != "v"+config.Cluster.KubernetesVersion {
				return fmt.Errorf("node %s still reports kubelet %s", member.Name, running)
			}
		}
		return nil
	})
}

func (c *cluster) awaitDNS(ctx context.Context) error {
	return retry.Poll(ctx, 10*time.Minute, func() error {
		dns, err := c.client.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if status := dns.Status; status.ObservedGeneration < dns.Generation || status.UpdatedReplicas < status.Replicas || status.AvailableReplicas < *dns.Spec.Replicas {
			return errors.New("not all replicas are available; see kubectl -n kube-system describe pods -l k8s-app=kube-dns")
		}
		return nil
	})
}

// removeSurplus readies members that are no longer declared for the deletion of their VMs.
func (c *cluster) removeSurplus(ctx context.Context, n node) error {
	const drainTimeout = 15 * time.Minute
	members, err := c.nodes.List(labels.SelectorFromSet(labels.Set{kube.ControlPlaneRole: ""}))
	if err != nil {
		return err
	}
	var surplus []string
	for _, node := range members {
		if !slices.ContainsFunc(n.config.ControlPlane.Members, func(member nodeconfig.Member) bool { return member.Name == node.Name }) {
			surplus = append(surplus, node.Name)
		}
	}
	if err := kube.DrainAll(ctx, c.client, c.nodes, surplus, drainTimeout); err != nil {
		return err
	}
	etcdMembers, err := n.etcdMembers()
	for more := true; more && err == nil; {
		err = retry.Poll(ctx, 2*time.Minute, func() (err error) {
			more, err = etcdMembers.RemoveSurplus(ctx)
			return err
		})
	}
	for _, name := range surplus {
		if err == nil {
			err = kube.IgnoreNotFound(c.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
		}
	}
	return err
}

func roll(ctx context.Context, store azure.Store, rolloutURL string) error {
	var c cluster
	return runSteps(ctx,
		step{"connect to the API", c.connect},
		step{"roll out the pools", func(ctx context.Context) error {
			config, err := readConfig(layout.Config)
			if err != nil {
				return err
			}
			plan, err := azure.Fetch[nodeconfig.Rollout](ctx, store, rolloutURL)
			if err != nil {
				return err
			}
			fleet, err := azure.NewFleet(config, store.Credential)
			if err != nil {
				return err
			}
			return rollout.Roller{Fleet: fleet, Client: c.client, Nodes: c.nodes, Config: func(ctx context.Context, url string) (nodeconfig.Config, error) {
				return azure.Fetch[nodeconfig.Config](ctx, store, url)
			}}.Run(ctx, plan)
		}},
	)
}
