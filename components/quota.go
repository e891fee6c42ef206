package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/internal/deploy/quota"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// checkQuota comes before anything is registered, when the names of the pools' scale sets are not known. So for a pool that
// keeps its size, the last update's outline has to say whether its workers are replaced.
func (p *Preflight) checkQuota(was outline.Outline, cluster outline.Cluster, location string) error {
	changes := []quota.Change{p.memberChange(was.ControlPlane)}
	now := cluster.OfPools(cluster.Settings.NodePools)
	for _, name := range sortedKeys(now.Pools) {
		pool := cluster.Settings.NodePools[name]
		isFormer := func(set subscription.ScaleSet) bool { return !set.Machine().Is(machineOf(pool)) }
		isReplaced := slices.ContainsFunc(sortedKeys(was.Pools[name].Sets), func(generation string) bool {
			_, stays := now.Pools[name].Sets[generation]
			return !stays
		})
		if isReplaced && !slices.ContainsFunc(p.setsOf(name), isFormer) {
			isFormer = func(subscription.ScaleSet) bool { return true }
		}
		changes = append(changes, p.poolChange(name, pool, was, isFormer))
	}
	return p.checks.CheckQuota(location, changes...)
}

// checkPoolsQuota is for an owner's pools once their scale sets have names. It needs no record, and also covers the pools
// that no [Preflight] has seen.
func checkPoolsQuota(ctx *pulumi.Context, host *poolHost, former formerSets, pools []*NodePool) error {
	location, err := engine.AwaitString(ctx, host.at.Location)
	if err != nil {
		return err
	}
	was, _ := host.preflight.formerOutline(former.owner) // The summary says so if it cannot be read.
	var changes []quota.Change
	for _, pool := range pools {
		changes = append(changes, host.preflight.poolChange(pool.name, pool.settings, was, former.has))
	}
	return host.preflight.checks.CheckQuota(location, changes...)
}

// memberChange has no surge, since a member's VM is deleted before its successor is made. was is nil without a record.
func (p *Preflight) memberChange(was *outline.ControlPlane) quota.Change {
	wanted := p.monitor.Wanted
	change := quota.Change{Path: quota.ControlPlane, Wanted: quota.Machine{Size: wanted.Size}, Count: len(wanted.Members)}
	for _, member := range wanted.Members {
		if vm := p.monitor.VM(member); vm != nil && change.Wanted.Is(quota.Machine{Size: vm.Size}) {
			change.Kept++
		} else if vm != nil {
			change.Former = append(change.Former, quota.Machine{Size: vm.Size})
		}
	}
	change.IsRepair = p.monitor.HasRun() && len(change.Former) == 0 && (was == nil || len(was.Nodes) >= change.Count)
	return change
}

func (p *Preflight) poolChange(
	name string, pool spec.NodePool, was outline.Outline, isFormer func(subscription.ScaleSet) bool,
) quota.Change {
	change, sets := quota.Change{Path: "nodePools." + name, Wanted: machineOf(pool)}, p.setsOf(name)
	for _, set := range sets {
		if isFormer(set) {
			change.Former = append(change.Former, slices.Repeat([]quota.Machine{set.Machine()}, set.SKU.Capacity)...)
		} else {
			change.Kept += set.SKU.Capacity
		}
	}
	// A rollout keeps a pool as near to its size as its bounds allow.
	fewest, most := pool.Bounds()
	change.Count = min(max(change.Kept+len(change.Former), fewest), most)
	change.Surge, change.IsAtOnce = pool.Rollout.Surge(change.Count), !p.monitor.HasRun() && bootsWithMembers(pool)

	recorded, isRecorded := was.Pools[name]
	for _, share := range recorded.Sets {
		fewest -= share.Fewest
	}
	change.IsRepair = p.monitor.HasRun() && len(change.Former) == 0 && (fewest <= 0 || (!isRecorded && len(sets) > 0))
	return change
}

func (p *Preflight) setsOf(pool string) []subscription.ScaleSet {
	return slices.DeleteFunc(p.monitor.ScaleSets(), func(set subscription.ScaleSet) bool {
		return set.Tags[naming.PoolTag] != pool
	})
}

func machineOf(pool spec.NodePool) quota.Machine {
	return quota.Machine{Size: pool.Size, IsSpot: pool.Spot.Enabled}
}
