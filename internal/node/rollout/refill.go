package rollout

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// Refiller replaces the workers that sets have lost: to an eviction, a repair or a person.
type Refiller struct {
	Fleet   Fleet
	Records Records

	// waits has the sets that the last run found short of workers.
	waits map[string]zoneWait
}

// RunOnce grows each set that is short of workers, unless it must wait for a deletion.
func (r *Refiller) RunOnce(ctx context.Context) error {
	copies, err := r.Records.Copies.List(ctx)
	wanted := map[string]int{}
	for _, record := range copies {
		if size := record.KeptSize(); size > 0 {
			wanted[record.Name] = size
		}
	}
	if len(wanted) == 0 {
		return err
	}
	sets, err := r.Fleet.Sets(ctx)
	waits := map[string]zoneWait{}
	for _, set := range sets {
		if wait := r.waits[set.Name]; set.Capacity < wanted[set.Name] {
			err = errors.Join(err, r.refill(ctx, set, confirmSize(ctx, r.Records, set, wanted[set.Name]), &wait))
			waits[set.Name] = wait
		}
	}
	r.waits = waits
	return err
}

func (r *Refiller) refill(ctx context.Context, set azure.Set, size int, wait *zoneWait) error {
	machines, err := r.Fleet.Instances(ctx, set)
	if err != nil || len(machines) >= size {
		return err
	}
	if holds, err := wait.holds(ctx, r.Fleet, set, machines); holds || err != nil {
		return err
	}
	slog.Info("refilling", "set", set.Name, "from", len(machines), "to", size)
	return r.Fleet.Grow(ctx, set, size)
}

// confirmSize asks the state store, since a restore brings back the sizes of its time. Without an answer the copy counts.
func confirmSize(ctx context.Context, records Records, set azure.Set, copied int) int {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if stored, err := records.read(ctx, set); err == nil && stored.record != nil {
		return stored.record.KeptSize()
	}
	return copied
}

// resumeRefill has sets kept at the sizes at which a failed rollout leaves them. A set that was refilled before
// also makes up for what its pool has lost meanwhile.
func (r Roller) resumeRefill(ctx context.Context, found ownedSets) error {
	if len(found.refilled) == 0 && !slices.ContainsFunc(found.goals, func(goal *setGoal) bool { return goal.wanted.Refill }) {
		return nil
	}
	sets, err := r.Fleet.Sets(ctx)
	if err != nil {
		return err
	}
	inSet, inPool := map[string]int{}, map[string]int{}
	for _, set := range sets {
		machines, err := r.Fleet.Instances(ctx, set)
		if err != nil {
			return err
		}
		inSet[set.Name] = len(machines)
		inPool[set.Tags[naming.PoolTag]] += len(machines)
	}
	for _, set := range sets {
		before := slices.IndexFunc(found.refilled, func(was kube.SetRecord) bool { return was.Name == set.Name })
		wanted := slices.IndexFunc(found.goals, func(goal *setGoal) bool {
			return goal.wanted.Refill && goal.set.Name == set.Name
		})
		if before < 0 && wanted < 0 {
			continue
		}
		_, setErr := r.Records.find(ctx, set, func(record *kube.SetRecord) {
			if record.RefillTo > 0 {
				return
			}
			if before >= 0 {
				was := found.refilled[before].RefillTo
				record.RefillTo = min(was, inSet[set.Name]+max(0, was-inPool[record.Pool]))
			}
			if wanted >= 0 {
				record.RefillTo = max(record.RefillTo, min(inSet[set.Name], found.goals[wanted].wanted.MinCount))
			}
		})
		err = errors.Join(err, setErr)
	}
	return err
}
