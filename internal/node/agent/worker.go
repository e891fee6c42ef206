package agent

import (
	"context"
	"errors"
	"log/slog"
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
)

// worker has no more rights than its kubelet, whose credential it uses.
type worker struct {
	system
	name, vmName string
	client       kubernetes.Interface
	nodes        kube.Nodes
	registration registration
}

func (s system) serveWorker(ctx context.Context) error {
	self, err := metadata().Self(ctx)
	if err != nil {
		return err
	}
	w := worker{system: s, name: strings.ToLower(self.Name), vmName: self.VMName}
	if w.client, err = kube.ConnectWith(s.Path(layout.KubeletKubeconfig)); err != nil {
		return err
	}
	if w.nodes, err = kube.WatchNodes(ctx, w.client, kube.Only(w.name)); err != nil {
		return err
	}
	// A spot VM gets 30 seconds' notice.
	retry.Forever(ctx, "look after the worker", time.Second, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
		defer cancel()
		notice, err := metadata().Deletion(ctx, w.vmName)
		if notice != nil {
			return w.leave(ctx, *notice)
		}
		return errors.Join(err, w.registration.mend(ctx, w.system, s.needsRegistering(w.nodes.Find(w.name))))
	})
	return nil
}

// leave asks the control plane for a drain, and tells Azure when it is over.
func (w *worker) leave(ctx context.Context, notice azure.Notice) error {
	own := w.nodes.Find(w.name)
	if own != nil && kube.Condition(own, kube.Leaving).Status != corev1.ConditionTrue {
		slog.Info("Azure will delete this machine", "event", notice.EventType, "notBefore", notice.NotBefore)
		_, err := w.client.CoreV1().Nodes().ApplyStatus(ctx,
			applycorev1.Node(w.name).WithStatus(applycorev1.NodeStatus().WithConditions(
				applycorev1.NodeCondition().WithType(kube.Leaving).WithStatus(
					corev1.ConditionTrue).WithLastTransitionTime(
					metav1.Now()).
					WithReason(notice.EventType).WithMessage("Azure will delete this machine, not before "+
					notice.NotBefore))), kube.Owned)
		return err
	}
	if own != nil {
		// Azure detaches nothing from a machine that it is deleting, so this waits only until volumes are unmounted.
		if drained, err := kube.IsDrained(ctx, w.client, own); !drained {
			return err
		}
	}
	return metadata().Approve(ctx, notice)
}
