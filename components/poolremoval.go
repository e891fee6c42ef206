package components

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// poolRemovals is for a pool whose call of [NewNodePool] is taken out of the program. Pulumi then deletes the pool's claim
// and retains its scale sets, which the control plane drains and deletes. Where that does not hold, the removal of a pool
// with workers is refused.
type poolRemovals struct {
	host *poolHost
	// ownerPrefix and a pool's name make the owner of its scale sets.
	ownerPrefix string
	// beforeClaim and beforeSet run before Pulumi deletes those, in another stack than the cluster's.
	beforeClaim, beforeSet []*pulumi.ResourceHook
	// kept has the names of the pools that the program still has.
	kept sync.Map
}

// drainsAfterwards reports whether a set can be left to the control plane.
func (r *poolRemovals) drainsAfterwards(set subscription.ScaleSet) bool {
	return r.host.preflight.release.GuardsData() && ownership.IsOnePool(set.Tags[ownership.Tag])
}

func undrained(pool string) error {
	return fmt.Errorf("the pool %s has workers that nothing would drain, so it cannot be removed yet; put it back with a "+
		"count of 0, run pulumi up, and then take it out", pool)
}

// watchOwnRemovals is for pools in the cluster's stack, where a delete hook would make Pulumi refuse a plain destroy.
func watchOwnRemovals(ctx *pulumi.Context, host *poolHost) *poolRemovals {
	r := &poolRemovals{host: host, ownerPrefix: ownership.OwnPrefix}
	atRisk := slices.DeleteFunc(host.preflight.monitor.ScaleSets(), func(set subscription.ScaleSet) bool {
		_, isGrouped := host.preflight.grouped[set.Tags[naming.PoolTag]]
		return set.SKU.Capacity == 0 || isGrouped || r.drainsAfterwards(set)
	})
	if len(atRisk) == 0 {
		return r
	}
	engine.GuardAtEnd(ctx, host.gates.hookName("refuse to remove a pool undrained"), func() error {
		err := r.checkKept(atRisk)
		if err != nil && ctx.DryRun() {
			// The program may have ended early, and a failure here would hide its own error.
			return host.preflight.checks.Warn("the update will be refused: " + err.Error())
		}
		return err
	})
	return r
}

// checkKept fails for the sets of this stack that no rollout of this run looks after.
func (r *poolRemovals) checkKept(sets []subscription.ScaleSet) (err error) {
	seen := map[string]bool{}
	for _, set := range sets {
		pool := set.Tags[naming.PoolTag]
		if _, isKept := r.kept.Load(pool); !isKept && !seen[pool] {
			seen[pool], err = true, errors.Join(err, r.checkMissing(pool, set.Tags[ownership.Tag]))
		}
	}
	return err
}

// checkMissing is for a pool with workers that the program does not have. owner is empty if its sets do not say.
func (r *poolRemovals) checkMissing(pool, owner string) error {
	checked := r.host.preflight
	if owner == "" {
		isOwn, claimErr := checked.monitor.IsClaimed(r.ownerPrefix + pool)
		group, groupErr := checked.formerOutline(ownership.Group)
		if err := errors.Join(claimErr, groupErr); err != nil {
			return fmt.Errorf("whether this update removes the pool %s with no drain is not known: %w", pool, err)
		}
		if _, isGrouped := group.Pools[pool]; isOwn {
			owner = r.ownerPrefix + pool
		} else if isGrouped {
			owner = ownership.Group
		}
	}
	switch {
	case strings.HasPrefix(owner, r.ownerPrefix):
		return undrained(pool)
	case owner == ownership.Group && !r.host.hasGroup:
		return fmt.Errorf("the pool %s has workers that nothing would drain; keep NewNodePools for one update, "+
			"with no Specs", pool)
	}
	return nil
}

// watchGuestRemovals is for pools in another stack. That waits for the control plane, since it may go on to delete the
// pool's subnet. The hooks run after the program's end, and so call no provider.
func watchGuestRemovals(ctx *pulumi.Context, host *poolHost) (*poolRemovals, error) {
	r := &poolRemovals{host: host, ownerPrefix: ownership.GuestPrefix}
	if engine.IsOffline(ctx) {
		return r, nil
	}
	// This fetches the state store's key while the provider answers. A hook that lacks it says so.
	_, _ = host.preflight.monitor.IsClaimed(r.ownerPrefix)
	// The states of earlier releases have this name.
	checking, checkingErr := engine.RegisterHookNow(ctx, host.gates.hookName("drain a guest pool"), r.checkGuest,
		&pulumi.ResourceHookOptions{OnDryRun: true})
	waiting, waitingErr := engine.RegisterHookNow(ctx, host.gates.hookName("wait for a guest pool's drain"),
		r.awaitGuest, nil)
	r.beforeClaim, r.beforeSet = []*pulumi.ResourceHook{checking}, []*pulumi.ResourceHook{waiting}
	return r, errors.Join(checkingErr, waitingErr)
}

func (r *poolRemovals) checkGuest(claim *pulumi.ResourceHookArgs) error {
	var pool string
	var workers int
	for _, set := range r.host.preflight.monitor.ScaleSets() {
		its := set.Tags[naming.PoolTag]
		if set.SKU.Capacity == 0 || ownership.Claim(r.ownerPrefix+its).Name != path.Base(string(claim.ID)) {
			continue
		}
		if !r.drainsAfterwards(set) {
			return undrained(its)
		}
		pool, workers = its, workers+set.SKU.Capacity
	}
	if workers > 0 {
		// An inline program can no longer be heard.
		_ = r.host.preflight.checks.Warn(fmt.Sprintf(
			"this update drains and removes the pool %s, so the pods of its %d workers must fit on other nodes", pool, workers))
	}
	return nil
}

func (r *poolRemovals) awaitGuest(args *pulumi.ResourceHookArgs) error {
	watch := r.host.preflight.monitor
	set, exists := watch.ScaleSet(path.Base(string(args.ID)))
	if !exists || !watch.HasVMs() || !r.drainsAfterwards(set) {
		return nil
	}
	// While its pool is claimed, a set is left to the pool's rollout.
	isClaimed, err := watch.IsClaimed(set.Tags[ownership.Tag])
	if !isClaimed && err == nil {
		err = watch.AwaitRemoval(set.Name)
	}
	if err != nil {
		return fmt.Errorf("pool %s is not drained yet; the control plane goes on trying, so mend the cause and "+
			"run this again: %w", set.Tags[naming.PoolTag], err)
	}
	return nil
}
