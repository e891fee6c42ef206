package agent

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/backup"
	"github.com/lazuli-k8s/lazuli/internal/node/volumes"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// keyPrefix starts Kubernetes' keys in etcd.
func (n node) keyPrefix() string {
	return path.Join("/", cmp.Or(n.config.ControlPlane.APIServerArgs["etcd-prefix"], "registry"))
}

// listWorkers has a fleet of its own, whose listings are from no cache.
func (n node) listWorkers(ctx context.Context) (fleet *azure.Fleet, workers []azure.Machine, err error) {
	if fleet, err = azure.NewFleet(n.config, n.credential); err == nil {
		workers, err = fleet.Workers(ctx)
	}
	return fleet, workers, err
}

func (n node) forgetAttachments(ctx context.Context, members etcdCluster) error {
	place := n.config.Azure
	return retry.Patiently(ctx, 5*time.Minute, func() error {
		fleet, workers, err := n.listWorkers(ctx)
		if err != nil {
			return err
		}
		return members.WithKeys(ctx, func(keys clientv3.KV) error {
			return volumes.Restored{
				Keys:   keys,
				Prefix: n.keyPrefix(),
				SetsID: naming.ProviderID("/subscriptions/" + place.SubscriptionID + "/resourceGroups/" +
					place.NodeResourceGroup + "/providers/Microsoft.Compute/virtualMachineScaleSets/"),
				Workers:   workers,
				RunScript: fleet.RunScript,
			}.ForgetAttachments(ctx)
		})
	})
}

// awaitRestoredVolumes comes after a rollout, since the pods may need its workers.
func (c *cluster) awaitRestoredVolumes(ctx context.Context) error {
	return volumes.AwaitRestored(ctx, c.client, func(ctx context.Context) ([]disk.Entry, error) {
		if c.config.ControlPlane.Volumes == nil {
			return nil, nil
		}
		disks, err := azure.NewDisks(c.config)
		if err != nil {
			return nil, err
		}
		return volumes.Gone(ctx, c.client, disks)
	})
}

// volumeWatch looks after volumes while its member leads, and says how they stand.
type volumeWatch struct {
	node
	client kubernetes.Interface

	mutex            sync.Mutex
	restore, waiting string
	keeping          error
	findings         volumes.Findings
}

func (w *volumeWatch) note(change func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
}

// status gives the problem that is most likely the cause of the others.
func (w *volumeWatch) status() (problem string, keptDisks int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var gone, keeping string
	if lost := w.findings.Gone; len(lost) > 0 {
		var names []string
		for _, entry := range lost {
			names = append(names, cmp.Or(entry.Owner, path.Base(entry.ID)))
		}
		gone = "Azure no longer has the data of these claims or snapshots, so delete them: " + strings.Join(names, ", ")
	}
	if w.keeping != nil {
		keeping = fmt.Sprint("deleted volumes are not looked after: ", w.keeping)
	}
	return cmp.Or(w.restore, gone, w.waiting, keeping), w.findings.Unclaimed
}

func (w *volumeWatch) lead(ctx context.Context) {
	var duties sync.WaitGroup
	strays := volumes.Strays{Client: w.client, Workers: func(ctx context.Context) ([]azure.Machine, error) {
		_, workers, err := w.listWorkers(ctx)
		return workers, err
	}}
	duties.Go(func() {
		retry.Forever(ctx, "detach disks after a restore", upkeepPause, func(ctx context.Context) error {
			awaited, err := strays.RunOnce(ctx)
			w.note(func() { w.restore = awaited })
			return err
		})
	})
	duties.Go(func() {
		retry.Forever(ctx, "look for pods that wait for volumes", 30*time.Second, func(ctx context.Context) error {
			problem, err := volumes.Waiting(ctx, w.client)
			w.note(func() { w.waiting = problem })
			return err
		})
	})
	if w.config.ControlPlane.Volumes != nil {
		w.keepDeleted(ctx)
	}
	duties.Wait()
	w.note(func() { w.restore, w.waiting, w.keeping, w.findings = "", "", nil, volumes.Findings{} })
}

func (w *volumeWatch) keepDeleted(ctx context.Context) {
	// One failure may be a conflict with another writer.
	const patience = 5 * time.Minute
	disks, signInErr := azure.NewDisks(w.config)
	keeper, lastSuccess := volumes.Keeper{Client: w.client, Disks: disks, Retention: w.retention()}, time.Now()
	retry.Forever(ctx, "look after deleted volumes", 10*time.Second, func(ctx context.Context) error {
		err := signInErr
		if err == nil {
			err = keeper.RunOnce(ctx)
		}
		if err == nil {
			lastSuccess = time.Now()
		}
		w.note(func() {
			if w.findings, w.keeping = keeper.Findings, nil; time.Since(lastSuccess) > patience {
				w.keeping = err
			}
		})
		return err
	})
}

func (n node) retention() volumes.Retention {
	own := n.config.ControlPlane
	if seconds := own.Volumes.KeepSeconds; seconds != nil {
		return volumes.Retention{Keep: time.Duration(*seconds) * time.Second}
	}
	return volumes.Retention{
		Keep: time.Duration(own.Backups.KeepSeconds) * time.Second,
		Backups: func(ctx context.Context) ([]string, error) {
			return backup.Archive{Blobs: n.store, URL: own.Backups.URL}.List(ctx, time.Now())
		},
	}
}
