package components

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/fingerprint"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// NodePoolArgs configures a [NodePool].
type NodePoolArgs struct {
	// Spec describes the workers.
	Spec spec.NodePool
	// Name is the value of the label lazuli.io/pool, and unique in the cluster. Default: the component's.
	Name string
	// ControlPlane is required, unless there is a Cluster.
	ControlPlane *ControlPlane
	// Cluster takes the place of a ControlPlane that is in another stack.
	Cluster *ClusterReference
	// SubnetID defaults to the cluster's node subnet, and must be in the same virtual network.
	SubnetID pulumi.StringInput
}

// NodePool is a group of like workers in scale sets. A change to what they are makes new sets,
// and moves the pool over to them with drains. A pool that is taken out of the program is drained too.
type NodePool struct {
	pulumi.ResourceState

	// ScaleSetNames are those of the current sets: one, or for an autoscaled pool one for each zone.
	ScaleSetNames pulumi.StringArrayOutput

	name string
	// owner is that of its scale sets, and isRetained says that Pulumi leaves their deletion to the control plane.
	owner      string
	isRetained bool

	host      *poolHost
	settings  spec.NodePool
	sets      []scaleSet
	configURL pulumi.StringOutput
	signIn    signIn
	hints     []tag
}

// NewNodePool registers a [NodePool].
func NewNodePool(ctx *pulumi.Context, name string, args *NodePoolArgs, opts ...pulumi.ResourceOption) (*NodePool, error) {
	given := *pointer.OrEmpty(args)
	if given.Spec.SubnetCIDR != "" || (given.Spec.SubnetID != "" && given.SubnetID != nil) {
		return nil, fmt.Errorf("NodePool %q: %w", name, spec.Problems{{
			Path:   "Spec",
			Value:  given.Spec.SubnetCIDR + given.Spec.SubnetID,
			Remedy: "only a Network makes a pool's subnet; name one that exists, in SubnetID alone",
		}})
	}
	pool, err := planPool(ctx, name, &given, byItself, opts...)
	if err != nil {
		return nil, err
	}
	if err := newScaleSets(ctx, pool.host, pool.owner, []*NodePool{pool}); err != nil {
		return nil, err
	}
	claim, err := pool.newClaim(ctx, name)
	if err != nil {
		return nil, err
	}
	rolled, err := newRollout(ctx, name+"-rollout", pool.owner, pool.host, []*NodePool{pool}, []pulumi.Resource{claim},
		pulumi.Parent(pool))
	if err != nil {
		return nil, err
	}
	return pool, pool.finish(ctx, rolled)
}

func (p *NodePool) finish(ctx *pulumi.Context, awaited ...pulumi.Resource) error {
	var wanted, usable pulumi.StringArray
	fewest := pulumi.IntMap{}
	for _, set := range p.sets {
		fewest[set.name] = pulumi.Int(set.fewest)
		wanted, usable = append(wanted, pulumi.String(set.name)), append(usable, after(set.Name, awaited...))
	}
	p.ScaleSetNames = usable.ToStringArrayOutput()
	return ctx.RegisterResourceOutputs(p, pulumi.Map{
		"cluster":       pulumi.String(p.host.common.Name),
		"scaleSetNames": wanted,
		"image":         pulumi.String(p.settings.Image),
		"fewestWorkers": fewest,
	})
}

func (args NodePoolArgs) host() (*poolHost, error) {
	switch {
	case args.ControlPlane != nil && args.Cluster != nil:
		return nil, spec.Problems{{Path: "Cluster", Remedy: "give this or ControlPlane, and not both"}}
	case args.ControlPlane != nil:
		return args.ControlPlane.pools, required("ControlPlane", args.ControlPlane.pools != nil)
	case args.Cluster != nil:
		return args.Cluster.pools, required("Cluster", args.Cluster.pools != nil)
	}
	return nil, required("ControlPlane", false)
}

func (p *NodePool) resolve(ctx *pulumi.Context, args *NodePoolArgs) (agent agentSource, err error) {
	c, missing := args.host()
	if p.host = c; missing == nil {
		c.removals.kept.Store(p.name, true)
	}
	if p.settings, err = args.Spec.Resolve(p.name); err != nil || missing != nil {
		return agent, errors.Join(err, missing)
	}
	if c.names[p.name] {
		return agent, spec.Problems{{
			Path:   "Name",
			Value:  p.name,
			Remedy: "the cluster has a pool of this name; use another",
		}}
	}
	c.names[p.name] = true
	if p.settings, agent, err = c.preflight.release.completePool(ctx, p.name, p.settings, c.common.Agent); err != nil {
		return agent, err
	}
	offers, unfit := c.preflight.checkSize(ctx, c.at, preflight.PoolDemand(p.name, p.settings))
	err = preflight.Join(p.settings.ValidateIn(p.name, c.at.Tags, c.common.CNI),
		c.common.ValidatePool(p.name, p.settings), unfit)
	if err == nil {
		err = c.preflight.checkWindows(map[string]spec.NodePool{p.name: p.settings})
	}
	if err != nil {
		return agent, err
	}
	p.hints = autoscalerHints(p.name, p.settings, offers)
	if p.isWindows() && c.common.NetworkPolicy {
		err = c.preflight.checks.Warn("network.policy does not cover the pods of the Windows pool " + p.name)
	}
	return agent, err
}

// poolKind says whether a pool shares its rollout with others.
type poolKind int

const (
	inGroup poolKind = iota
	byItself
)

// canRetain reports whether all that Pulumi may delete after the pool's scale sets waits for them to be gone.
func (p *NodePool) canRetain(kind poolKind, subnetID pulumi.StringInput) bool {
	if _, most := p.settings.Bounds(); kind == byItself && most == 0 && !p.host.preflight.release.GuardsData() {
		return false // That agent would never delete them.
	}
	switch subnetID.(type) {
	case pulumi.String, lastingSubnet:
		return true
	}
	// A plain destroy runs no program that could wait, and would fail on any other subnet of the cluster's stack.
	return p.host.isGuest || subnetID == p.host.subnetID || p.settings.SubnetID != ""
}

// planPool registers a pool and its config, and describes its scale sets for [newScaleSets].
func planPool(
	ctx *pulumi.Context, name string, args *NodePoolArgs, kind poolKind, opts ...pulumi.ResourceOption,
) (*NodePool, error) {
	pool := &NodePool{name: cmp.Or(args.Name, name)}
	agent, invalid := pool.resolve(ctx, args)
	if err := register(ctx, "NodePool", name, pool, invalid, opts); err != nil {
		return nil, err
	}
	if err := pool.newSignIn(ctx, name); err != nil {
		return nil, err
	}
	host, subnetID := pool.host, args.SubnetID
	if subnetID == nil {
		subnetID = cmp.Or(optional(pool.settings.SubnetID), host.subnetID)
	}
	if pool.owner, pool.isRetained = groupOwner, pool.canRetain(kind, subnetID); kind == byItself {
		pool.owner = host.removals.ownerPrefix + pool.name
		host.preflight.recallImages(pool.owner)
	}
	// Hashes in the resources' names make a change create new ones, and leave the old until the rollout is over.
	config, configHash, err := pool.publishConfig(ctx, name, agent, subnetID)
	if err != nil {
		return nil, err
	}
	grants, err := host.grant(ctx, pool.settings)
	if err != nil {
		return nil, err
	}
	named, err := pool.settingsForNames()
	if err != nil {
		return nil, err
	}
	pool.configURL, pool.sets = config.url, shareOut(pool.settings)
	for i := range pool.sets {
		set := &pool.sets[i]
		generation, err := fingerprint.Generation(host.settings, named, fingerprint.Set{
			Config: configHash,
			Zones:  set.zones,
			SignIn: pool.signIn.fingerprints,
		})
		if err != nil {
			return nil, err
		}
		set.name = naming.ScaleSet(host.common.Name, pool.name, generation)
		set.resourceName, set.grants = name+"-"+generation, grants
		if set.image, err = pool.chooseSetImage(ctx, *set); err != nil {
			return nil, err
		}
		set.profile = pool.profile(*set, subnetID, script(config.encoded, config.url, bootscript.CustomData))
	}
	return pool, nil
}
