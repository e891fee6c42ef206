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

// Refill replaces the workers that sets have lost: to an eviction, a repair or a person.
func Refill(ctx context.Context, fleet Fleet, records Records) error {
	copies, err := records.Copies.List(ctx)
	wanted := map[string]int{}
	for _, record := range copies {
		if size := record.KeptSize(); size > 0 {
			wanted[record.Name] = size
		}
	}
	if len(wanted) == 0 {
		return err
	}
	sets, err := fleet.Sets(ctx)
	for _, set := range sets {
		if set.Capacity >= wanted[set.Name] {
			continue
		}
		size := confirmSize(ctx, records, set, wanted[set.Name])
		machines, setErr := fleet.Instances(ctx, set)
		if setErr == nil && len(machines) < size {
			slog.Info("refilling", "set", set.Name, "from", len(machines), "to", size)
			setErr = fleet.Grow(ctx, set, size)
		}
		err = errors.Join(err, setErr)
	}
	return err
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
