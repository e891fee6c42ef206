package agent

import (
	"context"
	"errors"
	"strings"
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
	records  rollout.Records
	network  nodeconfig.PodNetwork
	checkAPI func(context.Context) error

	report atomic.Pointer[repair.Report]
}

func (w *workerWatch) status() repair.Report { return *pointer.OrEmpty(w.report.Load()) }

func (w *workerWatch) lead(ctx context.Context, nodes kube.Nodes) {
	const azurePause = 30 * time.Second
	repairer := &repair.Repairer{Fleet: w.fleet, Client: w.client, Nodes: nodes, Network: w.network, CheckAPI: w.checkAPI}
	keeper := &rollout.Keeper{
		Roller: rollout.Roller{Fleet: w.fleet, Client: w.client, Nodes: nodes, Records: w.records, Network: w.network},
	}
	go retry.Forever(ctx, "look after scale sets", azurePause, keeper.RunOnce)
	refiller := &rollout.Refiller{Fleet: w.fleet, Records: w.records}
	repairer.Refill = retry.ForeverOrWoken(ctx, "refill pools", azurePause, refiller.RunOnce)
	go retry.Forever(ctx, "renew images", 2*azurePause, func(ctx context.Context) error {
		return rollout.RenewImages(ctx, w.fleet, w.records)
	})
	go retry.Forever(ctx, "repair workers", azurePause, repairer.RunOnce)

	publish := func(report repair.Report) {
		w.report.Store(&report)
		metrics.WorkersMissing.Set(float64(report.Missing))
	}
	defer publish(repair.Report{})
	retry.Forever(ctx, "count workers", upkeepPause, func(ctx context.Context) error {
		report, err := repairer.Report(ctx)
		unrecorded, removals, setsErr := keeper.Report(ctx)
		if err := errors.Join(err, setsErr); err != nil {
			return err
		}
		// A shortfall has the next update run its rollouts, which write the records.
		report.Shortfall, report.Removals = strings.Trim(unrecorded+"; "+report.Shortfall, "; "), removals
		publish(report)
		return nil
	})
}
