package components

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// formerSets finds in Azure the scale sets that an owner has, and no longer wants.
type formerSets struct {
	watch *monitor.Monitor
	owner string
	// pools are those that it has, or had after its last update. They tell whose a set is that has no owner in its tags.
	pools  []string
	wanted []string
}

func findFormerSets(host *poolHost, owner string, pools []*NodePool) formerSets {
	was, _ := host.preflight.formerOutline(owner) // The summary says so if it cannot be read.
	f := formerSets{watch: host.preflight.monitor, owner: owner, pools: sortedKeys(was.Pools)}
	for _, pool := range pools {
		f.pools = append(f.pools, pool.name)
		for _, set := range pool.sets {
			f.wanted = append(f.wanted, set.name)
		}
	}
	return f
}

func (f formerSets) has(set subscription.ScaleSet) bool {
	owner, isTagged := set.Tags[ownership.Tag]
	return (owner == f.owner || (!isTagged && slices.Contains(f.pools, set.Tags[naming.PoolTag]))) &&
		!slices.Contains(f.wanted, set.Name)
}

// areLeft reports whether the rollout has work to do, whatever Pulumi's state says.
func (f formerSets) areLeft() bool {
	return f.watch.HasRun() && slices.ContainsFunc(f.watch.ScaleSets(), f.has)
}

// finish is for after the rollout's gate, which may have failed or been left out. It keeps Pulumi from deleting a set with
// workers, as it would one that its state does not say to retain. It also deletes those that an earlier agent has
// only emptied.
func (f formerSets) finish(gateHasPassed bool) error {
	if !slices.ContainsFunc(f.watch.ScaleSets(), f.has) {
		return nil
	}
	sets, err := f.watch.ScaleSetsNow()
	for _, set := range sets {
		_, isRetained := set.Tags[ownership.Tag]
		switch {
		case !f.has(set):
		case set.SKU.Capacity == 0 && gateHasPassed:
			err = errors.Join(err, f.watch.DeleteScaleSet(set))
		case set.SKU.Capacity == 0 || !f.watch.HasRun():
		case gateHasPassed:
			err = errors.Join(err, fmt.Errorf("the rollout has left workers in the former scale set %s, so this update deletes "+
				"nothing; drain them, delete them from the set, and run pulumi up again", set.Name))
		case !isRetained:
			err = errors.Join(err, fmt.Errorf("no rollout has drained the former scale set %s, so this update deletes "+
				"nothing; run pulumi up again, without --target or --exclude", set.Name))
		}
	}
	return err
}
