package agent

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// worker has no more rights than its kubelet, whose credential it uses.
type worker struct {
	system
	name, vmName string
	client       kubernetes.Interface
	nodes        kube.Nodes
	registration registration
	tokens       podTokens
}

func (s system) serveWorker(ctx context.Context, config nodeconfig.Config) error {
	debug.SetGCPercent(50) // Its memory is the pods' loss, and its heap is mostly the peers, which seldom change.
	self, err := metadata().Self(ctx)
	if err != nil {
		return err
	}
	w := worker{system: s, name: strings.ToLower(self.Name), vmName: self.VMName}
	// It needs no API, which may be out of reach for what it is about to put back.
	keeper := &nodeKeeper{node: node{dependencies: dependencies{system: s}, config: config}, faults: new(faults)}
	go retry.Forever(ctx, "put back what is installed", keepingPause, keeper.runOnce)
	if w.client, err = kube.ConnectWith(s.Path(layout.KubeletKubeconfig)); err != nil {
		return err
	}
	if w.nodes, err = kube.WatchNodes(ctx, w.client, kube.Only(w.name)); err != nil {
		return err
	}
	report := &workerReport{client: w.client, own: keeper.faults, node: func() *corev1.Node { return w.nodes.Find(w.name) }}
	go keepPodNetwork(ctx, config, w.client, w.name, &report.network)
	// A Windows host cannot call a Service's address.
	if !layout.IsWindows(config) {
		report.probe = serviceProbe(w.client, config).Follow
	}
	go retry.Forever(ctx, "report faults", keepingPause, report.runOnce)
	// A spot VM gets 30 seconds' notice.
	retry.Forever(ctx, "look after the worker", time.Second, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
		defer cancel()
		notice, err := metadata().Notice(ctx, w.vmName)
		if notice != nil {
			return w.leave(ctx, *notice)
		}
		own := w.nodes.Find(w.name)
		if err == nil && own != nil && kube.Condition(own, kube.InMaintenance).Status == corev1.ConditionTrue {
			err = w.announce(ctx, kube.InMaintenance, corev1.ConditionFalse, "Over", "Azure's maintenance is over")
		}
		return errors.Join(err, w.registration.mend(ctx, w.system, s.needsRegistering(own)),
			w.tokens.renew(ctx, s, w.client, own))
	})
	return nil
}

// leave asks the control plane for a drain, and tells Azure when it is over.
func (w *worker) leave(ctx context.Context, notice azure.Notice) error {
	own, condition, fate := w.nodes.Find(w.name), kube.InMaintenance, "restart"
	if notice.IsDeletion() {
		condition, fate = kube.Leaving, "delete"
	}
	if own != nil && kube.Condition(own, condition).Status != corev1.ConditionTrue {
		return w.announce(ctx, condition, corev1.ConditionTrue, notice.EventType,
			"Azure will "+fate+" this machine, not before "+notice.NotBefore)
	}
	if own != nil {
		// Azure detaches nothing from a machine that it is deleting, so this waits only until volumes are unmounted.
		if drained, err := kube.IsDrained(ctx, w.client, own); !drained {
			return err
		}
	}
	return metadata().Approve(ctx, notice)
}

func (w *worker) announce(
	ctx context.Context, kind corev1.NodeConditionType, status corev1.ConditionStatus, reason, message string,
) error {
	slog.Info(message, "event", reason)
	condition := applycorev1.NodeCondition().WithType(kind).WithStatus(status).WithLastTransitionTime(metav1.Now()).
		WithReason(reason).WithMessage(message)
	_, err := w.client.CoreV1().Nodes().ApplyStatus(ctx,
		applycorev1.Node(w.name).WithStatus(applycorev1.NodeStatus().WithConditions(condition)), kube.Owned)
	return err
}
