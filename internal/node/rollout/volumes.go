package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
)

func withVolumes(workers []worker) (converted []reach.Worker) {
	for _, each := range workers {
		converted = append(converted, reach.Worker{Name: each.Name, Zone: each.AvailabilityZone, Volumes: each.Volumes})
	}
	return converted
}

// neededLast spares a worker in each zone where volumes are in use. needed comes from [reach.Needed].
func neededLast(workers []worker, needed []string) []worker {
	return firstThose(workers, func(candidate worker) bool { return !slices.Contains(needed, candidate.Name) })
}

// largestSizes has the sets that a rollout resizes, by name.
func (o ownedSets) largestSizes() map[string]int {
	sizes := map[string]int{}
	for _, set := range o.unwanted {
		sizes[set.Name] = 0
	}
	for _, goal := range o.goals {
		sizes[goal.set.Name] = goal.wanted.MaxCount
	}
	return sizes
}

// checkReach is for before a drain. It fails if that, or a later one on the way to these sizes, would strand a volume.
// The preview has checked the same, but volumes have moved since, and Azure has chosen the new workers' zones.
func (r Roller) checkReach(ctx context.Context, sizes map[string]int, leaving []worker) error {
	found, err := r.Fleet.Sets(ctx)
	if err != nil {
		return err
	}
	sets := []reach.Set{{Workers: withVolumes(leaving)}}
	for _, set := range found {
		machines, err := r.Fleet.Instances(ctx, set)
		if err != nil {
			return err
		}
		var others []worker
		for _, machine := range machines {
			if !slices.ContainsFunc(leaving, func(each worker) bool { return each.Name == machine.Name }) {
				others = append(others, worker{Machine: machine})
			}
		}
		most, isResized := sizes[set.Name]
		if !isResized {
			most = len(others)
		}
		sets = append(sets, reach.Set{Workers: withVolumes(others), Most: most, Zones: set.Zones})
	}
	if err := reach.Check(sets); err != nil {
		return fmt.Errorf("no more workers are drained: %w", err)
	}
	return nil
}
