package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// setGoal is one wanted set of a pool, which has one in all or one for each zone.
type setGoal struct {
	*pool
	wanted     nodeconfig.WantedSet
	set        azure.Set
	record     kube.SetRecord
	bootScript string
	// finalWorkers are those that the set is left with, once it has converged.
	finalWorkers []worker
}

type pool struct {
	goals []*setGoal
	// former are the sets that the wanted ones succeed.
	former []azure.Set
	turn   sync.Mutex
}

func (g *setGoal) drainTimeout() time.Duration {
	return time.Duration(g.wanted.DrainTimeoutSeconds) * time.Second
}

// succeeds reports whether this set replaces a former worker. One whose zone has a set stays in
// it, where its volumes are, and the others are dealt out.
func (g *setGoal) succeeds(old azure.Machine) bool {
	i := slices.IndexFunc(g.goals, func(other *setGoal) bool {
		return strings.HasSuffix(old.Zone, "-"+strconv.Itoa(other.wanted.Zone))
	})
	if i < 0 {
		number, _ := strconv.Atoi(old.InstanceID) // Any set will do for one that is not a number.
		i = number % len(g.goals)
	}
	return g.goals[i] == g
}

// tags are the wanted ones, beside those that were never Lazuli's.
func (g *setGoal) tags() map[string]string {
	tags := maps.Clone(g.set.Tags)
	maps.DeleteFunc(tags, func(name, _ string) bool {
		return slices.ContainsFunc(g.record.Tags, func(own string) bool { return strings.EqualFold(own, name) })
	})
	maps.Copy(tags, g.wanted.Tags)
	return tags
}

// ownedSets is an owner's sets. dropped has a goal that empties each set of a pool that is no longer wanted.
type ownedSets struct {
	goals, dropped []*setGoal
	unwanted       []azure.Set
	// refilled has the sets' records as they were before the rollout paused their refill.
	refilled []kube.SetRecord
}

func (r Roller) readSets(ctx context.Context, plan nodeconfig.Rollout) (found ownedSets, err error) {
	known, err := r.Records.mend(ctx, r.Fleet)
	if err != nil {
		return found, err
	}
	claimed, err := r.Records.isClaimed(ctx, plan.Owner)
	if err != nil {
		return found, err
	}
	sets, pools := map[string]azure.Set{}, map[string]*pool{}
	for _, each := range known {
		sets[each.set.Name] = each.set
	}
	for _, wanted := range plan.Sets {
		adopted, err := r.adopt(ctx, plan.Owner, wanted, sets[wanted.Name])
		if err != nil {
			return found, err
		}
		if pools[adopted.record.Pool] == nil {
			pools[adopted.record.Pool] = &pool{}
		}
		adopted.pool, adopted.record.Claimed = pools[adopted.record.Pool], claimed
		adopted.goals, found.goals = append(adopted.goals, adopted), append(found.goals, adopted)
	}
	for _, each := range known {
		record := each.recordOrTags()
		// Only an earlier release has made sets with no owner in their tags.
		if record.Owner == "" && pools[record.Pool] != nil {
			record.Owner = plan.Owner
		}
		if record.Owner != plan.Owner {
			continue
		}
		if record.RefillTo > 0 {
			// The workers that this run deletes must not be taken for evicted.
			found.refilled = append(found.refilled, record)
			record.RefillTo = 0
			if err := r.Records.put(ctx, record); err != nil {
				return found, err
			}
		}
		found.place(each.set, record, pools[record.Pool])
	}
	return found, nil
}

// recordOrTags says enough of a set to drain it, also if its records are lost.
func (k knownSet) recordOrTags() kube.SetRecord {
	const defaultDrainSeconds = 15 * 60
	if k.record != nil {
		return *k.record
	}
	return kube.SetRecord{
		Name:                k.set.Name,
		UniqueID:            k.set.UniqueID,
		Owner:               k.set.Tags[ownership.Tag],
		Pool:                k.set.Tags[naming.PoolTag],
		DrainTimeoutSeconds: defaultDrainSeconds,
		Tags:                []string{ownership.Tag},
	}
}

// place files one of the owner's sets. successor is nil if its pool is no longer wanted.
func (o *ownedSets) place(set azure.Set, record kube.SetRecord, successor *pool) {
	if successor == nil {
		empty := nodeconfig.WantedSet{
			Name:                set.Name,
			MaxSurge:            "0",
			MaxUnavailable:      "0",
			DrainTimeoutSeconds: record.DrainTimeoutSeconds,
		}
		o.dropped, o.unwanted = append(o.dropped, &setGoal{
			pool:   &pool{},
			wanted: empty,
			set:    set,
			record: record,
		}), append(o.unwanted, set)
		return
	}
	for _, goal := range successor.goals {
		if goal.wanted.Zone == record.Zone {
			goal.record.RollingTo = max(goal.record.RollingTo, record.RollingTo)
		}
		if goal.set.Name == set.Name {
			goal.record.TakeOver(record)
		}
		for _, name := range record.Tags {
			if _, present := set.Tags[name]; present && goal.set.Name == set.Name &&
				!slices.Contains(goal.record.Tags, name) {
				goal.record.Tags = append(goal.record.Tags, name)
			}
		}
	}
	if !slices.ContainsFunc(successor.goals, func(goal *setGoal) bool { return goal.set.Name == set.Name }) {
		successor.former, o.unwanted = append(successor.former, set), append(o.unwanted, set)
	}
}

func (r Roller) adopt(ctx context.Context, owner string, wanted nodeconfig.WantedSet, set azure.Set) (*setGoal, error) {
	if set.Name == "" {
		return nil, fmt.Errorf("scale set %s is gone, or was not made; run pulumi up --refresh", wanted.Name)
	}
	if set.Tags[naming.ConfigTag] != wanted.Tags[naming.ConfigTag] {
		return nil,
			fmt.Errorf("scale set %s was made for another subnet, identity or CA, and sets are never updated; "+
				"give pool %s a new name to replace it",
				set.Name, wanted.Tags[naming.PoolTag])
	}
	config, err := r.Config(ctx, wanted.ConfigURL)
	if err != nil {
		return nil, err
	}
	record := kube.SetRecord{
		Name:                set.Name,
		UniqueID:            set.UniqueID,
		Owner:               owner,
		Pool:                config.Pool.Name,
		Zone:                wanted.Zone,
		Labels:              wanted.Labels,
		Taints:              wanted.Taints,
		RepairAfterSeconds:  wanted.RepairAfterSeconds,
		RenewImage:          wanted.RenewImage,
		DrainTimeoutSeconds: wanted.DrainTimeoutSeconds,
		Tags:                slices.Sorted(maps.Keys(wanted.Tags)),
	}
	return &setGoal{
		wanted:     wanted,
		set:        set,
		record:     record,
		bootScript: bootscript.Render(config, bootscript.Apply, wanted.ConfigURL),
	}, nil
}
