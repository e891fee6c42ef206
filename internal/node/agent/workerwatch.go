package agent

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/metrics"
	"github.com/lazuli-k8s/lazuli/internal/node/repair"
	"github.com/lazuli-k8s/lazuli/internal/node/rollout"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// workerWatch keeps the pools at their sizes while its member leads, and says how they stand.
type workerWatch struct {
	fleet    *azure.Fleet
	client   kubernetes.Interface
	network  nodeconfig.PodNetwork
	checkAPI func(context.Context) error

	report atomic.Pointer[repair.Report]
}

func (w *workerWatch) status() repair.Report { return *pointer.OrEmpty(w.report.Load()) }

func (w *workerWatch) lead(ctx context.Context, nodes kube.Nodes) {
	const azurePause = 30 * time.Second
	repairer := &repair.Repairer{Fleet: w.fleet, Client: w.client, Nodes: nodes, Network: w.network, CheckAPI: w.checkAPI}
	go retry.Forever(ctx, "refill pools", azurePause, func(ctx context.Context) error {
		return rollout.Refill(ctx, w.fleet, kube.SetRecords{Client: w.client})
	})
	go retry.Forever(ctx, "repair workers", azurePause, repairer.RunOnce)

	publish := func(report repair.Report) {
		w.report.Store(&report)
		metrics.WorkersMissing.Set(float64(report.Missing))
	}
	defer publish(repair.Report{})
	retry.Forever(ctx, "count workers", upkeepPause, func(ctx context.Context) error {
		report, err := repairer.Report(ctx)
		if err == nil {
			publish(report)
		}
		return err
	})
}
