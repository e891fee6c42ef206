package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// lane is one wanted set of a pool, which has one in all or one for each zone.
type lane struct {
	*pool
	wanted     nodeconfig.WantedSet
	set        azure.Set
	record     kube.SetRecord
	bootScript string
}

type pool struct {
	lanes []*lane
	// former are the sets that the lanes succeed.
	former []azure.Set
	turn   sync.Mutex
}

// succeeds reports whether this lane replaces a former worker. One whose zone has a lane stays in
// it, where its volumes are, and the others are dealt out.
func (l *lane) succeeds(old azure.Machine) bool {
	i := slices.IndexFunc(l.lanes, func(other *lane) bool {
		return strings.HasSuffix(old.Zone, "-"+strconv.Itoa(other.wanted.Zone))
	})
	if i < 0 {
		number, _ := strconv.Atoi(old.InstanceID) // Any lane will do for one that is not a number.
		i = number % len(l.lanes)
	}
	return l.lanes[i] == l
}

// tags are the wanted ones, beside those that were never Lazuli's.
func (l *lane) tags() map[string]string {
	tags := maps.Clone(l.set.Tags)
	maps.DeleteFunc(tags, func(name, _ string) bool {
		return slices.ContainsFunc(l.record.Tags, func(own string) bool { return strings.EqualFold(own, name) })
	})
	maps.Copy(tags, l.wanted.Tags)
	return tags
}

// estate is an owner's sets. dropped has a lane that empties each set of a pool that is no longer wanted.
type estate struct {
	lanes, dropped []*lane
	unwanted       []azure.Set
}

func (r Roller) survey(ctx context.Context, plan nodeconfig.Rollout) (found estate, err error) {
	listed, err := r.Fleet.Sets(ctx)
	if err != nil {
		return found, err
	}
	sets, pools := map[string]azure.Set{}, map[string]*pool{}
	for _, set := range listed {
		sets[set.Name] = set
	}
	for _, wanted := range plan.Sets {
		adopted, err := r.adopt(ctx, plan.Owner, wanted, sets[wanted.Name])
		if err != nil {
			return found, err
		}
		if pools[adopted.record.Pool] == nil {
			pools[adopted.record.Pool] = &pool{}
		}
		adopted.pool = pools[adopted.record.Pool]
		adopted.lanes, found.lanes = append(adopted.lanes, adopted), append(found.lanes, adopted)
	}

	known, err := r.records().List(ctx)
	for _, record := range known {
		set, exists := sets[record.Name]
		switch {
		case record.Owner != plan.Owner || err != nil:
		case !exists:
			err = r.records().Delete(ctx, record.Name)
		default:
			if record.RefillTo > 0 {
				// The workers that this run deletes must not be taken for evicted.
				record.RefillTo = 0
				err = r.records().Put(ctx, record)
			}
			found.place(set, record, pools[record.Pool])
		}
	}
	return found, err
}

// place files a set that an earlier rollout has recorded. successor is nil if its pool is no longer wanted.
func (e *estate) place(set azure.Set, record kube.SetRecord, successor *pool) {
	if successor == nil {
		empty := nodeconfig.WantedSet{
			Name:                set.Name,
			MaxSurge:            "0",
			MaxUnavailable:      "0",
			DrainTimeoutSeconds: record.DrainTimeoutSeconds,
		}
		e.dropped, e.unwanted = append(e.dropped, &lane{
			pool:   &pool{},
			wanted: empty,
			set:    set,
			record: record,
		}), append(e.unwanted, set)
		return
	}
	for _, lane := range successor.lanes {
		if lane.wanted.Zone == record.Zone {
			lane.record.RollingTo = max(lane.record.RollingTo, record.RollingTo)
		}
		for _, name := range record.Tags {
			if _, present := set.Tags[name]; present && lane.set.Name == set.Name &&
				!slices.Contains(lane.record.Tags, name) {
				lane.record.Tags = append(lane.record.Tags, name)
			}
		}
	}
	if !slices.ContainsFunc(successor.lanes, func(lane *lane) bool { return lane.set.Name == set.Name }) {
		successor.former, e.unwanted = append(successor.former, set), append(e.unwanted, set)
	}
}

func (r Roller) adopt(ctx context.Context, owner string, wanted nodeconfig.WantedSet, set azure.Set) (*lane, error) {
	if set.Name == "" {
		return nil, fmt.Errorf("scale set %s is gone; run pulumi up --refresh", wanted.Name)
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
		Owner:               owner,
		Pool:                config.Pool.Name,
		Zone:                wanted.Zone,
		Labels:              config.Pool.Labels,
		DrainTimeoutSeconds: wanted.DrainTimeoutSeconds,
		Tags:                slices.Sorted(maps.Keys(wanted.Tags)),
	}
	return &lane{
		wanted:     wanted,
		set:        set,
		record:     record,
		bootScript: bootscript.Render(config, bootscript.Apply, wanted.ConfigURL),
	}, nil
}
