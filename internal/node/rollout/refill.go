package rollout

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// Refill replaces the workers that sets have lost: to an eviction, a repair or a person.
func Refill(ctx context.Context, fleet Fleet, records kube.SetRecords) error {
	known, err := records.List(ctx)
	wanted := map[string]int{}
	for _, record := range known {
		if record.RefillTo > 0 {
			wanted[record.Name] = record.RefillTo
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
		machines, setErr := fleet.Instances(ctx, set)
		if setErr == nil && len(machines) < wanted[set.Name] {
			slog.Info("refilling", "set", set.Name, "from", len(machines), "to", wanted[set.Name])
			setErr = fleet.Grow(ctx, set, wanted[set.Name])
		}
		err = errors.Join(err, setErr)
	}
	return err
}

// resumeRefill has sets kept at the sizes at which a failed rollout leaves them. A set that was refilled before
// also makes up for what its pool has lost meanwhile.
func (r Roller) resumeRefill(ctx context.Context, found ownedSets) error {
	if len(found.refilled) == 0 && !slices.ContainsFunc(found.goals, func(goal *setGoal) bool { return goal.wanted.Refill }) {
		return nil
	}
	records, recordsErr := r.records().List(ctx)
	sets, setsErr := r.Fleet.Sets(ctx)
	if err := errors.Join(recordsErr, setsErr); err != nil {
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
	var err error
	for _, record := range records {
		before := slices.IndexFunc(found.refilled, func(was kube.SetRecord) bool { return was.Name == record.Name })
		wanted := slices.IndexFunc(found.goals, func(goal *setGoal) bool {
			return goal.wanted.Refill && goal.set.Name == record.Name
		})
		if record.RefillTo > 0 || (before < 0 && wanted < 0) {
			continue
		}
		if before >= 0 {
			was := found.refilled[before].RefillTo
			record.RefillTo = min(was, inSet[record.Name]+max(0, was-inPool[record.Pool]))
		}
		if wanted >= 0 {
			record.RefillTo = max(record.RefillTo, min(inSet[record.Name], found.goals[wanted].wanted.MinCount))
		}
		err = errors.Join(err, r.records().Put(ctx, record))
	}
	return err
}
