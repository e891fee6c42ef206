package components

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// NodePoolsArgs configures [NodePools].
type NodePoolsArgs struct {
	// Specs describe the pools, by name.
	Specs map[string]spec.NodePool
	// SubnetIDs are by the pools' names, as in [Network.PoolSubnetIDs]. Only a pool with a SubnetCIDR needs one.
	SubnetIDs map[string]pulumi.StringInput
	// ControlPlane is required.
	ControlPlane *ControlPlane
}

// NodePools share one gate, which rolls them side by side and drains a pool that is taken out of them.
// A control plane takes one such group.
type NodePools struct {
	// ByName has each pool.
	ByName map[string]*NodePool
	// Rollout is done once every pool has its workers.
	Rollout pulumi.Resource
}

// NewNodePools registers each pool and their gate, all with these options.
func NewNodePools(
	ctx *pulumi.Context, name string, args *NodePoolsArgs, opts ...pulumi.ResourceOption,
) (*NodePools, error) {
	args = pointer.OrEmpty(args)
	if err := args.check(); err != nil {
		return nil, fmt.Errorf("NodePools %q: %w", name, err)
	}
	plane, group := args.ControlPlane, &NodePools{ByName: map[string]*NodePool{}}
	plane.pools.hasGroup = true
	var pools []*NodePool
	for _, poolName := range sortedKeys(args.Specs) {
		pool, err := planPool(ctx, name+"-pool-"+poolName, &NodePoolArgs{
			Spec:         args.Specs[poolName],
			Name:         poolName,
			ControlPlane: plane,
			SubnetID:     args.SubnetIDs[poolName],
		}, inGroup, opts...)
		if err != nil {
			return nil, err
		}
		group.ByName[poolName], pools = pool, append(pools, pool)
	}
	if err := newScaleSets(ctx, plane.pools, groupOwner, pools); err != nil {
		return nil, err
	}
	for _, pool := range pools {
		if err := pool.finish(ctx); err != nil {
			return nil, err
		}
	}
	var err error
	if group.Rollout, err = newRollout(ctx, name+"-rollout", groupOwner, plane.pools, pools, nil,
		pulumi.Composite(opts...)); err != nil {
		return nil, err
	}
	return group, nil
}

func (args NodePoolsArgs) check() error {
	errs := []error{required("ControlPlane", args.ControlPlane != nil)}
	if args.ControlPlane != nil && args.ControlPlane.pools.hasGroup {
		errs = append(errs, spec.Problems{{
			Path:   "ControlPlane",
			Remedy: "it has a group of pools already; add these to that, or use NewNodePool",
		}})
	}
	for _, name := range sortedKeys(args.Specs) {
		pool, invalid := args.Specs[name].Resolve(name)
		errs = append(errs, invalid, required("SubnetIDs."+name, pool.SubnetCIDR == "" || args.SubnetIDs[name] != nil))
	}
	for _, name := range sortedKeys(args.SubnetIDs) {
		if _, listed := args.Specs[name]; !listed {
			errs = append(errs, spec.Problems{{
				Path:   "SubnetIDs",
				Value:  name,
				Remedy: "Specs has no such pool; remove this",
			}})
		}
	}
	return preflight.Join(errs...)
}
