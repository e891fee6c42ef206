package agent

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func serviceProbe(client kubernetes.Interface, config nodeconfig.Config) kube.ServiceProbe {
	cluster := config.Cluster
	return kube.ServiceProbe{Client: client, Network: cluster.PodNetwork, DNS: render.DNSAddress(cluster.ServiceCIDR)}
}

// serviceWatch tests Services while its member leads etcd, so that status and an update that runs no gate know of them.
type serviceWatch struct {
	leads func(context.Context) bool
	probe func(context.Context) error

	due      time.Time
	failures int
	problem  atomic.Pointer[string]
}

func (w *serviceWatch) status() string { return *pointer.OrEmpty(w.problem.Load()) }

func (w *serviceWatch) runOnce(ctx context.Context) (err error) {
	// One failure may be a restart of the API server.
	const every, failuresToReport = time.Minute, 2
	if time.Now().Before(w.due) {
		return nil
	}
	if w.leads(ctx) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		err = w.probe(ctx)
	}
	if err == nil {
		w.due, w.failures = time.Now().Add(every), 0
		w.problem.Store(nil)
	} else if w.failures++; w.failures >= failuresToReport {
		w.problem.Store(new(err.Error()))
	}
	return err
}
