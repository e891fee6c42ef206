// Package repair deletes workers that stay broken, so that their sets are refilled with new ones.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/metrics"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Fleet is the part of [azure.Fleet] that repairs need.
type Fleet interface {
	Sets(ctx context.Context) ([]azure.Set, error)
	Instances(ctx context.Context, set azure.Set) ([]azure.Machine, error)
	Delete(ctx context.Context, set string, instanceIDs []string) error
	PowerOff(ctx context.Context, worker azure.Machine) error
}

// Repairer lasts for one member's lead.
type Repairer struct {
	Fleet   Fleet
	Client  kubernetes.Interface
	Nodes   kube.Nodes
	Network nodeconfig.PodNetwork
	// CheckAPI fails while the control plane itself may be why workers look broken.
	CheckAPI func(context.Context) error
	// Refill, unless it is nil, is called once a set may lack a worker.
	Refill func()

	// brokenSince is by VM ID. It goes by what this has seen while nothing held repairs back, so that workers get the
	// time to recover from an outage.
	brokenSince map[string]time.Time
	// withoutRollout is when this last saw that none was running.
	withoutRollout time.Time
	// due has the broken workers of the pools that are repaired.
	due atomic.Pointer[[]dueRepair]
	// held says why no repair is made, if there is a reason.
	held atomic.Pointer[string]
}

// patient is a broken worker.
type patient struct {
	azure.Machine
	set   kube.SetRecord
	fault string
}

// RunOnce repairs at most one worker in each pool.
func (r *Repairer) RunOnce(ctx context.Context) error {
	nodes, broken, err := r.examine(ctx)
	if err != nil {
		r.brokenSince = nil
		r.due.Store(nil)
		r.held.Store(new(err.Error()))
		return err
	}
	r.held.Store(nil)
	now, since := time.Now(), map[string]time.Time{}
	for _, each := range broken {
		since[each.VMID] = cmp.Or(r.brokenSince[each.VMID], now)
	}
	if r.brokenSince = since; len(broken) == 0 {
		r.due.Store(nil)
		return nil
	}

	past, err := readHistory(ctx, r.Client)
	if err != nil {
		return err
	}
	var chosen []patient
	var due []dueRepair
	for _, each := range broken {
		after := time.Duration(each.set.RepairAfterSeconds) * time.Second
		if after == 0 {
			continue
		}
		if whySpared(r.Nodes.Find(each.Name)) != "" {
			// Once it is no longer spared, it gets the whole time to come back.
			since[each.VMID] = now
		}
		at := since[each.VMID].Add(after)
		if next := past.nextRepair(each.set.Pool, after, r.newestWorking(nodes, each.set.Pool)); next.After(at) {
			if !now.Before(at) && now.Before(next) {
				r.held.Store(new(fmt.Sprintf("pool %s has no new worker since its last; the next is at %s",
					each.set.Pool, clock(next))))
			}
			at = next
		}
		if now.Before(at) {
			due = append(due, dueRepair{each.Name, at})
			continue
		}
		past.add(entry{Time: now, Pool: each.set.Pool, Node: each.Name, Fault: each.fault})
		chosen = append(chosen, each)
	}
	r.due.Store(&due)
	if len(chosen) == 0 {
		return nil
	}
	// This comes first, so that the next leader keeps the pause too.
	if err := past.write(ctx, r.Client); err != nil {
		return err
	}
	var group errgroup.Group
	for _, each := range chosen {
		group.Go(func() error { return r.remove(ctx, each) })
	}
	return group.Wait()
}

// examine fails if it cannot tell which workers are broken, or if they are not to blame.
func (r *Repairer) examine(ctx context.Context) (nodes []*corev1.Node, broken []patient, err error) {
	if err := r.CheckAPI(ctx); err != nil {
		return nil, nil, fmt.Errorf("the API is unwell: %w", err)
	}
	nodes, nodesErr := r.Nodes.List(labels.Everything())
	records, recordsErr := kube.SetRecords{Client: r.Client}.List(ctx)
	sets, setsErr := r.Fleet.Sets(ctx)
	rolling, rollingErr := kube.IsAutoscalerPaused(ctx, r.Client)
	if err := errors.Join(nodesErr, recordsErr, setsErr, rollingErr); err != nil {
		return nil, nil, err
	}
	if !rolling {
		r.withoutRollout = time.Now()
	}
	for _, set := range sets {
		i := slices.IndexFunc(records, func(record kube.SetRecord) bool { return record.Name == set.Name })
		// Azure allows few listings, and a set with a working Node for each machine needs none.
		if i < 0 || records[i].Removing || set.Capacity == count(nodes, func(node *corev1.Node) bool {
			return records[i].Has(node.Name) && r.faultOf(node) == "" && !kube.HasNotice(node)
		}) {
			continue
		}
		machines, err := r.Fleet.Instances(ctx, set)
		if err != nil {
			return nil, nil, err
		}
		for _, machine := range machines {
			if fault := r.faultOf(r.Nodes.Find(machine.Name)); fault != "" {
				broken = append(broken, patient{machine, records[i], fault})
			}
		}
	}
	if err := r.checkForOutage(nodes, broken); err != nil {
		return nil, nil, err
	}
	return nodes, slices.DeleteFunc(broken, func(each patient) bool { return rolling && r.isLeftToRollout(each, records) }), nil
}

const neverJoined = "never joined"

// faultOf is empty for a node that works, as far as a new VM could help. node may be nil.
func (r *Repairer) faultOf(node *corev1.Node) string {
	if node == nil {
		return neverJoined
	}
	// Until the user has brought a network, a kubelet that reports at all is well.
	ready := kube.Condition(node, corev1.NodeReady).Status
	if ready == corev1.ConditionTrue || (ready == corev1.ConditionFalse && r.Network == nodeconfig.NoNetwork) {
		return ""
	}
	return "was not Ready"
}

// checkForOutage fails if more than one, and more than a third, are down: of all workers, or of one zone's nodes.
func (r *Repairer) checkForOutage(nodes []*corev1.Node, broken []patient) error {
	const everywhere = "workers"
	down, up := map[string]int{}, map[string]int{}
	inZone := func(zone string) string { return "nodes in zone " + zone }
	for _, each := range broken {
		down[everywhere]++
		down[inZone(each.Zone)]++
	}
	for _, node := range nodes {
		zone, isMember := inZone(node.Labels[corev1.LabelTopologyZone]), metav1.HasLabel(node.ObjectMeta, kube.ControlPlaneRole)
		switch works := r.faultOf(node) == ""; {
		case works && !isMember:
			up[everywhere]++
			up[zone]++
		case works:
			up[zone]++
		case isMember:
			down[zone]++
		}
	}
	for _, part := range slices.Sorted(maps.Keys(down)) {
		if all := down[part] + up[part]; down[part] > 1 && 3*down[part] > all {
			return fmt.Errorf("%d of %d %s are down, which looks like an outage", down[part], all, part)
		}
	}
	return nil
}

// newestWorking is when the last of a pool's working nodes joined.
func (r *Repairer) newestWorking(nodes []*corev1.Node, pool string) (newest time.Time) {
	for _, node := range nodes {
		if node.Labels[naming.PoolLabel] == pool && r.faultOf(node) == "" && node.CreationTimestamp.After(newest) {
			newest = node.CreationTimestamp.Time
		}
	}
	return newest
}

// remove leaves a worker that recovers or is spared during its drain. A budget cannot hold it for good, as its pods serve
// nobody.
func (r *Repairer) remove(ctx context.Context, worker patient) error {
	const longestDrain = 5 * time.Minute
	slog.Warn("repairing", "node", worker.Name, "fault", worker.fault)
	// The watched copy may be out of date.
	isBroken := func() (bool, error) {
		node, err := r.Client.CoreV1().Nodes().Get(ctx, worker.Name, metav1.GetOptions{})
		if err != nil {
			return apierrors.IsNotFound(err), kube.IgnoreNotFound(err)
		}
		return r.faultOf(node) != "" && whySpared(node) == "", nil
	}
	err := retry.Poll(ctx, min(longestDrain, time.Duration(worker.set.DrainTimeoutSeconds)*time.Second), func() error {
		if broken, err := isBroken(); !broken {
			return err
		}
		return kube.Evacuate(ctx, r.Client, worker.Name)
	})
	if err != nil {
		slog.Warn("the drain is incomplete", "node", worker.Name, "error", err)
	}
	broken, err := isBroken()
	if broken {
		err = kube.Warn(ctx, r.Client, worker.Name, "Repairing", fmt.Sprintf(
			"Deleting this worker of pool %s, which %s for %ds", worker.set.Pool, worker.fault, worker.set.RepairAfterSeconds))
	}
	if broken && err == nil {
		kube.ReleaseVolumes(ctx, r.Client, worker.Name, func(ctx context.Context) error {
			return r.Fleet.PowerOff(ctx, worker.Machine)
		})
		err = r.delete(ctx, worker)
	}
	if !broken || err != nil {
		return errors.Join(err, kube.Reopen(context.WithoutCancel(ctx), r.Client, worker.Name))
	}
	metrics.Repairs.Inc()
	return kube.IgnoreNotFound(r.Client.CoreV1().Nodes().Delete(ctx, worker.Name, metav1.DeleteOptions{}))
}

// delete lets the successor come meanwhile. A dead worker does not answer Azure's notice, so its deletion takes five minutes.
func (r *Repairer) delete(ctx context.Context, worker patient) error {
	const untilAccepted = 5 * time.Second
	if r.Refill != nil {
		defer r.Refill()
		defer time.AfterFunc(untilAccepted, r.Refill).Stop()
	}
	return r.Fleet.Delete(ctx, worker.Set, []string{worker.InstanceID})
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
