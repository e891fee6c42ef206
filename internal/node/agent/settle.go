package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	applypolicyv1 "k8s.io/client-go/applyconfigurations/policy/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// cluster is a member's hold on the running cluster.
type cluster struct {
	dependencies
	config nodeconfig.Config
	client kubernetes.Interface
	nodes  kube.Nodes
}

func (c *cluster) connect(ctx context.Context) (err error) {
	if c.config, err = c.readConfig(layout.Config); err != nil {
		return err
	}
	if c.client, err = c.connectAPI(); err == nil {
		c.nodes, err = kube.WatchNodes(ctx, c.client)
	}
	return err
}

// settle does what must wait for every member, and ends when the control plane is usable.
func settle(ctx context.Context, deps dependencies, configURL string) error {
	n, err := newNode(ctx, deps, configURL)
	if err != nil {
		return err
	}
	defer reportProgress(ctx, deps.store, n.config, bootscript.Settle)()
	c := cluster{dependencies: deps}
	return runSteps(ctx,
		step{"wait until etcd takes writes", n.awaitWritable},
		step{"grant access", n.grantAccess},
		step{"connect to the API", c.connect},
		step{"take the turn", func(ctx context.Context) error {
			return c.inTurn(ctx, "lazuli-settle", func(ctx context.Context) error { return c.settleInTurn(ctx, n) })
		}},
	)
}

func (c *cluster) inTurn(ctx context.Context, name string, work func(context.Context) error) error {
	member, err := os.Hostname()
	if err != nil {
		return err
	}
	return kube.InTurn(ctx, c.client, name, member, work)
}

func (c *cluster) settleInTurn(ctx context.Context, n node) error {
	return runSteps(ctx,
		step{"follow the keys", func(ctx context.Context) error { return c.settleKeys(ctx, n) }},
		step{"install kube-proxy", func(ctx context.Context) error {
			return c.kubeadmPhase(ctx, "addon", "kube-proxy")
		}},
		// The nodes wait for their routes meanwhile.
		step{"copy kube-router's image", n.copyPolicyImage},
		step{"switch network policy", c.switchNetworkPolicy},
		step{"tell add-ons how to reach Azure", func(ctx context.Context) error {
			return c.shareIdentity(ctx, n.machine)
		}},
		step{"switch workload identity", c.switchWorkloadIdentity},
		step{"remove control-plane nodes that are gone", func(ctx context.Context) error { return c.removeLostSurplus(ctx, n) }},
		step{"label the control-plane nodes", func(ctx context.Context) error { return c.labelSizes(ctx, n) }},
		step{"wait for the control-plane nodes", func(ctx context.Context) error { return c.awaitMembers(ctx, n.config) }},
		// Installed any sooner, both replicas would land on the first member.
		step{"install CoreDNS", func(ctx context.Context) error { return c.kubeadmPhase(ctx, "addon", "coredns") }},
		step{"budget CoreDNS", func(ctx context.Context) error { return c.budgetDNS(ctx, n.config) }},
		step{"wait for CoreDNS", c.awaitDNS},
		step{"wait for network policy", c.awaitNetworkPolicy},
		step{"test a new Service", func(ctx context.Context) error {
			return serviceProbe(c.client, n.config).RunOnce(ctx, 3*time.Minute)
		}},
		step{"clear the pods' former routes", c.clearFormerRoutes},
		step{"remove what the restore left of Services", func(ctx context.Context) error { return c.removeOrphans(ctx, n) }},
		step{"remove surplus control-plane nodes", func(ctx context.Context) error { return c.removeSurplus(ctx, n) }},
		step{"record what is installed", func(ctx context.Context) error { return c.recordObjects(ctx, n) }},
		step{"wait for the heartbeats", n.awaitBeats},
	)
}

// shareIdentity hands the machine image's say, the proxy and the CAs on to the add-ons that sign in to Azure as the members do.
func (c *cluster) shareIdentity(ctx context.Context, machine render.Machine) error {
	_, err := c.client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx,
		applycorev1.ConfigMap(naming.IdentityConfigMap, metav1.NamespaceSystem).
			WithData(render.AzureEnvironment(c.config, machine)), kube.Owned)
	return err
}

// labelSizes is for Nodes that outlive a resized or replaced VM. The controller labels new ones.
func (c *cluster) labelSizes(ctx context.Context, n node) error {
	fleet, err := azure.NewFleet(n.config, n.credential)
	if err != nil {
		return err
	}
	for _, member := range n.config.ControlPlane.Members {
		machine, err := fleet.Member(ctx, member)
		if err == nil {
			err = kube.Label(ctx, c.client, member.Name, corev1.LabelInstanceTypeStable, machine.Size)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) awaitMembers(ctx context.Context, config nodeconfig.Config) error {
	return retry.Poll(ctx, 15*time.Minute, func() error {
		for _, member := range config.ControlPlane.Members {
			node := c.nodes.Find(member.Name)
			if err := kube.CheckUsable(member.Name, node, config.Cluster.PodNetwork); err != nil {
				return err
			}
			if kube.IsClosed(node) {
				return fmt.Errorf("node %s has not returned to service; see journalctl -u lazuli-node on it", member.Name)
			}
			if running := node.Status.NodeInfo.KubeletVersion; running != "v"+config.Cluster.KubernetesVersion {
				return fmt.Errorf("node %s still reports kubelet %s", member.Name, running)
			}
		}
		return nil
	})
}

const dnsBudget = "lazuli-coredns"

// budgetDNS keeps a drain from taking both replicas at once. With a single member they may have nowhere else to go.
func (c *cluster) budgetDNS(ctx context.Context, config nodeconfig.Config) error {
	budgets := c.client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceSystem)
	if len(config.ControlPlane.Members) == 1 {
		return kube.IgnoreNotFound(budgets.Delete(ctx, dnsBudget, metav1.DeleteOptions{}))
	}
	_, err := budgets.Apply(ctx,
		applypolicyv1.PodDisruptionBudget(dnsBudget, metav1.NamespaceSystem).WithSpec(applypolicyv1.PodDisruptionBudgetSpec().
			WithMaxUnavailable(intstr.FromInt32(1)).WithUnhealthyPodEvictionPolicy(policyv1.AlwaysAllow).
			WithSelector(applymetav1.LabelSelector().WithMatchLabels(map[string]string{"k8s-app": "kube-dns"}))),
		kube.Owned)
	return err
}

func (c *cluster) awaitDNS(ctx context.Context) error {
	if c.config.Cluster.PodNetwork == nodeconfig.NoNetwork {
		return nil
	}
	return retry.Poll(ctx, 10*time.Minute, func() error {
		dns, err := c.client.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if status := dns.Status; status.ObservedGeneration < dns.Generation ||
			status.UpdatedReplicas < status.Replicas || status.AvailableReplicas < *dns.Spec.Replicas {
			return errors.New(
				"not all replicas are available; see kubectl -n kube-system describe pods -l k8s-app=kube-dns")
		}
		return nil
	})
}

func (n node) watchBeats(ctx context.Context, check func(map[string]heartbeat.Beat) error) error {
	return retry.Poll(ctx, 2*heartbeat.Lifetime, func() error {
		beats, err := n.readBeats(ctx)
		return cmp.Or(err, check(beats))
	})
}

// awaitBeats makes sure that the next run of the program finds the control plane as this one leaves it.
func (n node) awaitBeats(ctx context.Context) error {
	wanted := n.config.ControlPlane
	return n.watchBeats(ctx, func(beats map[string]heartbeat.Beat) error {
		for _, member := range wanted.Members {
			beat := beats[member.Name]
			if !beat.IsFresh(time.Now()) || !beat.IsWell() || beat.RecordLost || len(beat.Voters) != len(wanted.Members) ||
				beat.Machine != wanted.Machine || beat.Settings != wanted.Settings || beat.Keys != wanted.Keys ||
				beat.KeysSettled != (wanted.Keys != nodeconfig.Keys{}) ||
				beat.RetiredFor+beat.Waiting+beat.ServiceProblem+beat.Fault+beat.ObjectFault != "" {
				return fmt.Errorf(
					"%s does not report that it is well on this config; "+
						"see journalctl -u lazuli-node on it. Its last report: %+v", member.Name, beat)
			}
		}
		return nil
	})
}
