package components

import (
	"slices"
	"strconv"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// checkVolumesInReach refuses a rollout that would leave a volume in use with no worker that can attach it.
func checkVolumesInReach(former formerSets, pools []*NodePool) error {
	watch, planned := former.watch, map[string]reach.Set{}
	for _, pool := range pools {
		for _, set := range pool.sets {
			wanted := reach.Set{Most: set.most}
			for _, zone := range set.zones {
				wanted.Zones = append(wanted.Zones, strconv.Itoa(zone))
			}
			planned[set.name] = wanted
		}
	}
	found := watch.ScaleSets()
	for _, set := range found {
		if _, isWanted := planned[set.Name]; !isWanted && !former.has(set) {
			planned[set.Name] = reach.Set{Most: set.SKU.Capacity}
		}
	}
	shrinks := func(set subscription.ScaleSet) bool { return set.SKU.Capacity > planned[set.Name].Most }
	if !watch.HasRun() || !slices.ContainsFunc(found, shrinks) {
		return nil
	}
	for _, set := range found {
		with := planned[set.Name]
		var err error
		if with.Workers, err = watch.Workers(set); err != nil {
			return err
		}
		planned[set.Name] = with
	}
	var sets []reach.Set
	for _, name := range sortedKeys(planned) {
		sets = append(sets, planned[name])
	}
	if err := reach.Check(sets); err != nil {
		return spec.Problems{{Path: "nodePools", Remedy: err.Error()}}
	}
	return nil
}
