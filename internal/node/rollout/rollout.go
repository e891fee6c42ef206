// Package rollout brings a cluster's scale sets to their wanted sizes. Upgrades, scaling and the
// removal of a pool are all this: grow what is wanted, then drain and delete what is not.
package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Fleet is the part of [azure.Fleet] that a rollout drives.
type Fleet interface {
	Sets(ctx context.Context) ([]azure.Set, error)
	Instances(ctx context.Context, set azure.Set) ([]azure.Machine, error)
	Addressed(ctx context.Context, set azure.Set) ([]azure.Machine, error)
	ZonesOfDeletions(ctx context.Context, set azure.Set) ([]string, error)
	Grow(ctx context.Context, set azure.Set, capacity int) error
	Retag(ctx context.Context, set azure.Set, tags map[string]string) error
	Marketplace() marketplace.Catalog
	ChangeImage(ctx context.Context, set azure.Set, image marketplace.URN) error
	Delete(ctx context.Context, set string, instanceIDs []string) error
	DeleteSet(ctx context.Context, set string) error
	PowerOff(ctx context.Context, worker azure.Machine) error
	Balanced(ctx context.Context) ([]string, error)
	Routes(ctx context.Context) (map[string]string, error)
	RunScript(ctx context.Context, worker azure.Machine, script string) (string, error)
}

// Roller carries out rollouts. It keeps no state of its own, so a new run resumes an interrupted one.
type Roller struct {
	Fleet   Fleet
	Client  kubernetes.Interface
	Nodes   kube.Nodes
	Records Records
	Network nodeconfig.PodNetwork
	// Config fetches a pool's node config.
	Config func(ctx context.Context, url string) (nodeconfig.Config, error)
}

// Run returns once every wanted set has its count of usable workers and the owner's other sets are gone.
func (r Roller) Run(ctx context.Context, plan nodeconfig.Rollout) (err error) {
	found, err := r.readSets(ctx, plan)
	defer func() {
		if err != nil {
			err = errors.Join(err, r.resumeRefill(context.WithoutCancel(ctx), found))
		}
	}()
	if err != nil {
		return err
	}
	// Dropped pools go last, so that their pods have somewhere to go when a pool is renamed.
	for _, stage := range [][]*setGoal{found.goals, found.dropped} {
		// One pool's failure does not cut short another's drain.
		var group sync.WaitGroup
		failures := make([]error, len(stage))
		for i, goal := range stage {
			group.Go(func() {
				if err := r.converge(ctx, goal, found.largestSizes()); err != nil {
					failures[i] = fmt.Errorf("pool %s: %w", goal.record.Pool, err)
				}
			})
		}
		group.Wait()
		if err := errors.Join(failures...); err != nil {
			return err
		}
	}
	err = errors.Join(r.forgetTakenAddresses(ctx, found.goals), r.retag(ctx, found))
	for _, set := range found.unwanted {
		err = errors.Join(err, r.deleteEmpty(ctx, set))
	}
	return err
}

// retag also hands the autoscaler its sets. It must not fill a new one before its turn.
func (r Roller) retag(ctx context.Context, found ownedSets) (err error) {
	for _, goal := range found.goals {
		if tags := goal.tags(); !maps.Equal(goal.set.Tags, tags) {
			err = errors.Join(err, r.Fleet.Retag(ctx, goal.set, tags))
		}
	}
	return err
}

func (r Roller) converge(ctx context.Context, goal *setGoal, sizes map[string]int) error {
	if len(goal.former) > 0 {
		// One zone at a time keeps the whole pool within its surge.
		goal.turn.Lock()
		defer goal.turn.Unlock()
	}
	for first := true; ; first = false {
		current, err := r.provisionedWorkers(ctx, goal)
		if err != nil {
			return err
		}
		outdated, err := r.workers(ctx, goal.former...)
		if err != nil {
			return err
		}
		outdated = slices.DeleteFunc(outdated, func(old worker) bool { return !goal.succeeds(old.Machine) })
		if first {
			if err := r.begin(ctx, goal, current, outdated); err != nil {
				return err
			}
		}
		if err := goal.checkExtensions(current); err != nil {
			return fmt.Errorf("%w\nmend the extension, or delete that worker from scale set %s to try again", err, goal.set.Name)
		}
		limits, err := limitsAt(goal.wanted, cmp.Or(goal.record.RollingTo, len(current)))
		if err != nil {
			return err
		}
		switch next := nextMove(limits, current, outdated); {
		case next.growTo > 0:
			if err = r.awaitZones(ctx, goal.set, current); err == nil {
				err = r.grow(ctx, goal, current, next.growTo)
			}
		case len(next.remove) > 0:
			if slices.ContainsFunc(slices.Concat(current, outdated), func(each worker) bool { return len(each.Volumes) > 0 }) {
				err = r.checkReach(ctx, sizes, next.remove)
			}
			if err == nil && len(outdated) > 0 {
				err = r.awaitDiskSpace(ctx, current, 0)
			}
			if err == nil && len(outdated) > 0 {
				err = r.awaitPodNetwork(ctx, current, next.remove)
			}
			if err == nil {
				err = r.remove(ctx, next.remove, current, goal.drainTimeout())
			}
		case countUsable(current) < len(current):
			err = r.await(ctx, goal, current)
		default:
			return r.finish(ctx, goal, current)
		}
		if err != nil {
			return err
		}
	}
}

func (r Roller) finish(ctx context.Context, goal *setGoal, current []worker) error {
	if err := r.conform(ctx, goal, current); err != nil {
		return err
	}
	goal.record.FormerLabels, goal.record.FormerTaints = nil, nil
	if goal.record.RollingTo = 0; goal.wanted.Refill {
		goal.record.RefillTo = goal.wanted.MinCount
	}
	goal.finalWorkers = current
	return errors.Join(r.Records.put(ctx, goal.record),
		r.awaitRoutes(ctx, r.nodesOf(current)), r.awaitDiskSpace(ctx, current, len(current)-1))
}

// conform gives workers their pool's labels and taints, and takes the former ones away.
func (r Roller) conform(ctx context.Context, goal *setGoal, workers []worker) error {
	return retry.Poll(ctx, 2*time.Minute, func() (err error) {
		for _, node := range r.nodesOf(workers) {
			err = errors.Join(err, r.Records.Copies.Conform(ctx, goal.record, node))
		}
		return err
	})
}

// begin records a set in the cluster, so that its workers get their labels, and clears what an earlier run left.
func (r Roller) begin(ctx context.Context, goal *setGoal, current, outdated []worker) error {
	if len(outdated) > 0 && goal.record.RollingTo == 0 {
		goal.record.RollingTo = len(current) + len(outdated)
	}
	if err := r.Records.put(ctx, goal.record); err != nil {
		return err
	}
	nodes, err := r.Nodes.List(labels.Everything())
	for _, node := range nodes {
		switch {
		case !strings.HasPrefix(node.Name, naming.ComputerNamePrefix(goal.set.Name, goal.set.Windows)):
		case len(current) == 0:
			// A set that was made again reuses names, and its new workers must not pass for ready.
			err = errors.Join(err, r.forget(ctx, node.Name))
		case kube.IsClosed(node) && !kube.HasNotice(node):
			err = errors.Join(err, kube.Reopen(ctx, r.Client, node.Name))
		}
	}
	return errors.Join(err, r.conform(ctx, goal, current))
}

func (r Roller) workers(ctx context.Context, sets ...azure.Set) ([]worker, error) {
	var workers []worker
	for _, set := range sets {
		machines, err := r.Fleet.Addressed(ctx, set)
		if err != nil {
			return nil, err
		}
		for _, machine := range machines {
			workers = append(workers, worker{machine, r.check(machine) == nil})
		}
	}
	return workers, nil
}

func (r Roller) check(machine azure.Machine) error {
	node := r.Nodes.Find(machine.Name)
	if node != nil && kube.HasOtherAddress(node, machine.Address) {
		node = nil
	}
	return kube.CheckUsable(machine.Name, node, r.Network)
}
