package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/netpolicy"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// A worker reports at least so often, and is taken to have stopped once it has missed two reports.
const reportInterval, reportLifetime = 2 * time.Minute, 5 * time.Minute

// workerReport tells the control plane of a worker's faults, in a condition of its Node.
type workerReport struct {
	client kubernetes.Interface
	node   func() *corev1.Node
	own    *faults
	// probe tests Services from here, unless it is nil.
	probe func(context.Context) error

	network, services faults
	probeDue          time.Time
}

func (r *workerReport) runOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	node := r.node()
	if node == nil {
		return nil
	}
	if r.probe != nil && !time.Now().Before(r.probeDue) {
		if err := r.probe(ctx); err != nil {
			r.services.observe(fault{part: "Services", text: err.Error(), patience: faultPatience})
		} else {
			r.services.observe()
			r.probeDue = time.Now().Add(time.Minute)
		}
	}
	text, last := cmp.Or(r.own.status(), r.network.status(), r.services.status()), kube.Condition(node, kube.Faulty)
	if last.Message == text && time.Since(last.LastHeartbeatTime.Time).Abs() < reportInterval {
		return nil
	}
	return kube.ReportFault(ctx, r.client, node, text)
}

// workerFaults gathers those reports while its member leads the agents. They lead to no action, since a worker may lie.
type workerFaults struct {
	client kubernetes.Interface
	config nodeconfig.Config
	faults *faults
}

func (w workerFaults) lead(ctx context.Context, nodes kube.Nodes) {
	defer w.faults.observe()
	retry.Forever(ctx, "gather faults", keepingPause, func(ctx context.Context) error { return w.runOnce(ctx, nodes) })
}

func (w workerFaults) runOnce(ctx context.Context, nodes kube.Nodes) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	all, err := nodes.List(labels.Everything())
	var unenforced map[string]bool
	if err == nil && w.config.ControlPlane.PolicyImage != "" {
		unenforced, err = netpolicy.Enforcer{Client: w.client, Nodes: nodes}.Unenforced(ctx)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	var found []fault
	for _, node := range all {
		// One that is on its way in or out, or down, is reported as that.
		if kube.CheckUsable(node.Name, node, w.config.Cluster.PodNetwork) != nil || kube.IsClosed(node) || kube.HasNotice(node) {
			continue
		}
		found = append(found, reportedBy(node)...)
		if unenforced[node.Name] {
			enforcer := faultOf("the pod of network-policy on "+node.Name, "is not ready; see its log")
			enforcer.patience = 5 * time.Minute // A new node has to pull its image.
			found = append(found, enforcer)
		}
	}
	w.faults.observe(found...)
	return nil
}

// reportedBy finds nothing for a member, or for a worker whose agent is of a release that makes no reports.
func reportedBy(node *corev1.Node) (found []fault) {
	report := kube.Condition(node, kube.Faulty)
	if report.Status == "" || metav1.HasLabel(node.ObjectMeta, kube.ControlPlaneRole) {
		return nil
	}
	if report.Status == corev1.ConditionTrue {
		found = append(found, fault{part: node.Name, text: node.Name + " reports: " + printable(report.Message)})
	}
	// This lasts for as long as the report stays the same one, so no clock of the worker's is believed.
	return append(found, fault{
		part:     agentService + " on " + node.Name,
		instance: report.LastHeartbeatTime.String(),
		text:     "the service " + agentService + " on " + node.Name + " has stopped reporting",
		patience: reportLifetime,
	})
}

// printable keeps a worker's words short, and from steering the terminal that shows them.
func printable(text string) string {
	const longest = 160
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return ' '
		}
		return r
	}, text[:min(len(text), longest)])
}
