package rollout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Keeper looks after the scale sets between rollouts, for one member's lead. It mends their records, and removes the
// pools that their stacks have given up.
type Keeper struct {
	Roller Roller

	mutex sync.Mutex
	// unrecorded are the sets with workers whose records are both lost.
	unrecorded []azure.Set
	// unclaimed are the pools whose claims were lost with their records, so that nobody knows whether they are wanted.
	unclaimed []string
	// removing has the sets that are being drained now.
	removing map[string]bool
}

var errWantedAgain = errors.New("its stack has the pool again")

// RunOnce does not wait for the removals that it begins. They end with ctx.
func (k *Keeper) RunOnce(ctx context.Context) error {
	records := k.Roller.Records
	known, err := records.mend(ctx, k.Roller.Fleet)
	var unrecorded []azure.Set
	var unclaimed []string
	for _, each := range known {
		if each.record == nil && each.set.Capacity > 0 {
			unrecorded = append(unrecorded, each.set)
		}
		if each.record == nil || !ownership.IsOnePool(each.record.Owner) {
			continue
		}
		claimed, setErr := records.isClaimed(ctx, each.record.Owner)
		switch {
		case setErr != nil:
		case claimed && each.record.Removing:
			_, setErr = records.find(ctx, each.set, func(record *kube.SetRecord) { record.Removal = ownership.Removal{} })
		case !claimed && each.record.Claimed:
			k.begin(ctx, each.set, *each.record)
		case !claimed:
			unclaimed = append(unclaimed, each.record.Pool)
		}
		err = errors.Join(err, setErr)
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.unrecorded, k.unclaimed = unrecorded, unclaimed
	return err
}

// begin lets no pool's drain hold up another's.
func (k *Keeper) begin(ctx context.Context, set azure.Set, record kube.SetRecord) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.removing[set.Name] {
		return
	}
	if k.removing == nil {
		k.removing = map[string]bool{}
	}
	k.removing[set.Name] = true
	go func() {
		if failure := k.remove(ctx, set, record); failure != nil && ctx.Err() == nil {
			slog.Warn("a pool is not removed", "set", set.Name, "error", failure)
			// The next try is made whether or not this is written.
			_, _ = k.Roller.Records.find(ctx, set, func(record *kube.SetRecord) {
				if record.Removing {
					record.Failures, record.Failure = record.Failures+1, failure.Error()
				}
			})
		}
		k.mutex.Lock()
		defer k.mutex.Unlock()
		delete(k.removing, set.Name)
	}()
}

// remove stops as soon as the pool is claimed again.
func (k *Keeper) remove(ctx context.Context, set azure.Set, record kube.SetRecord) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := k.Roller
	fleet := unclaimedFleet{r.Fleet, r.Records, record.Owner}
	r.Fleet = fleet
	go retry.Forever(ctx, "watch a pool's claim", 5*time.Second, func(ctx context.Context) error {
		err := fleet.check(ctx)
		if errors.Is(err, errWantedAgain) {
			stop(err)
		}
		return err
	})
	slog.Info("removing a pool that its stack has given up", "set", set.Name)
	if _, err := r.Records.find(ctx, set, func(record *kube.SetRecord) { record.Removing = true }); err != nil {
		return err
	}
	r.takeFromAutoscaler(ctx, set)
	workers, err := r.workers(ctx, set)
	if err == nil {
		err = r.checkReach(ctx, nil, workers)
	}
	if err == nil {
		err = r.remove(ctx, workers, nil, time.Duration(record.DrainTimeoutSeconds)*time.Second)
	}
	if err != nil {
		return err
	}
	return r.deleteEmpty(ctx, set)
}

// takeFromAutoscaler keeps it from adding workers for the evicted pods. Pausing it would hold up the other pools.
func (r Roller) takeFromAutoscaler(ctx context.Context, set azure.Set) {
	// It lists the sets once a minute.
	const untilNoticed = 75 * time.Second
	tags := maps.Clone(set.Tags)
	if delete(tags, naming.AutoscaledTag); len(tags) == len(set.Tags) {
		return
	}
	if err := r.Fleet.Retag(ctx, set, tags); err != nil {
		// The roles that a write of the set may take go with the pool. A worker that is added only costs another try.
		slog.Warn("the autoscaler keeps a set that is being removed", "set", set.Name, "error", err)
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(untilNoticed):
	}
}

// unclaimedFleet asks once more before each step that cannot be undone.
type unclaimedFleet struct {
	Fleet
	records Records
	owner   string
}

func (f unclaimedFleet) check(ctx context.Context) error {
	claimed, err := f.records.isClaimed(ctx, f.owner)
	if claimed {
		return errWantedAgain
	}
	return err
}

func (f unclaimedFleet) Delete(ctx context.Context, set string, instanceIDs []string) error {
	if err := f.check(ctx); err != nil {
		return err
	}
	return f.Fleet.Delete(ctx, set, instanceIDs)
}

func (f unclaimedFleet) DeleteSet(ctx context.Context, set string) error {
	if err := f.check(ctx); err != nil {
		return err
	}
	return f.Fleet.DeleteSet(ctx, set)
}

// Report says which sets only a rollout can record again, and which pools are being removed. It asks only the API.
func (k *Keeper) Report(ctx context.Context) (unrecorded, removals string, err error) {
	copies, err := k.Roller.Records.Copies.List(ctx)
	if err != nil {
		return "", "", err
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	var lost, going []string
	for _, set := range k.unrecorded {
		if !slices.ContainsFunc(copies, func(copied kube.SetRecord) bool { return copied.Name == set.Name }) {
			lost = append(lost, fmt.Sprintf("scale set %s has no record (run pulumi up on the stack of pool %s or, if none "+
				"has it, drain and delete the set)", set.Name, set.Tags[naming.PoolTag]))
		}
	}
	for _, copied := range copies {
		switch {
		case copied.Failure != "":
			going = append(going, "pool "+copied.Pool+" is being removed, and the last try failed: "+copied.Failure)
		case copied.Removing:
			going = append(going, "pool "+copied.Pool+" is being drained and removed, since its stack no longer has it")
		case !copied.Claimed && slices.Contains(k.unclaimed, copied.Pool):
			going = append(going, fmt.Sprintf("the state store does not say whether pool %s is wanted; run pulumi up --refresh "+
				"on its stack or, if none has it, drain it and delete its scale sets", copied.Pool))
		}
	}
	return strings.Join(lost, "; "), strings.Join(slices.Compact(going), "; "), nil
}
