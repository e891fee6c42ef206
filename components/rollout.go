package components

import (
	"slices"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// newRollout registers the gate that gives an owner's pools their workers, and drains and deletes the sets
// that the owner no longer wants. It waits for the members, so no worker outruns the control plane.
func newRollout(
	ctx *pulumi.Context, name, owner string, host *poolHost, pools []*NodePool, after []pulumi.Resource,
	parent pulumi.ResourceOption,
) (pulumi.Resource, error) {
	settings := map[string]spec.NodePool{}
	var images []string
	for _, pool := range pools {
		settings[pool.name], images = pool.settings, append(images, pool.settings.Image)
	}
	outlined := host.preflight.outlined(host.settings).OfPools(settings)
	outlined.Images = host.preflight.images.RecordOf(images...)
	if owner != groupOwner || !host.preflight.hasGroup {
		if err := host.preflight.announce(ctx, outlined, owner); err != nil {
			return nil, err
		}
	}
	former := findFormerSets(host, owner, pools)
	g, err := planRollout(ctx, name, owner, host, pools, parent)
	if err != nil {
		return nil, err
	}
	g.force, g.after = g.force || former.areLeft(), slices.Concat(host.beforeRollout, after)
	rolled, err := host.gates.register(ctx, name, g, parent)
	if err != nil {
		return nil, err
	}
	finished := pulumi.DependsOnInputs(rolled.URN().ApplyT(func(pulumi.URN) ([]pulumi.Resource, error) {
		if !engine.IsLive(ctx) {
			return nil, nil
		}
		failed, err := hasFailed(ctx, rolled)
		if err != nil {
			return nil, err
		}
		return nil, former.finish(g.hasBegun.Load() && !failed)
	}).(pulumi.ResourceArrayOutput))
	return rolled, host.secrets.recordOutline(ctx, name, owner, outlined, rolled, pulumi.Composite(parent, finished))
}

// planRollout stores what a rollout is to do, and returns its gate.
func planRollout(
	ctx *pulumi.Context, name, owner string, host *poolHost, pools []*NodePool, parent pulumi.ResourceOption,
) (gate, error) {
	// Workers must be usable after any change to the members, and a restored backup may know other sets.
	triggers, watch := pulumi.StringArray{host.memberConfigURL}, host.preflight.monitor
	lacksWorkers := watch.Before.Shortfall() != ""
	inputs, configURLs := bindings{}, make([]string, len(pools))
	for i, pool := range pools {
		inputs[&configURLs[i]] = pool.configURL
		for _, set := range pool.sets {
			triggers = append(triggers, set.uniqueID(ctx)) // A set that was lost comes back empty.
			isShort, err := watch.IsShort(set.name, set.fewest)
			if err != nil {
				return gate{}, err
			}
			lacksWorkers = lacksWorkers || isShort
		}
	}
	encoded := inputs.then(func() (string, error) {
		plan := nodeconfig.Rollout{Owner: owner, Sets: []nodeconfig.WantedSet{}}
		for i, pool := range pools {
			for _, set := range pool.sets {
				plan.Sets = append(plan.Sets, pool.wanted(set, configURLs[i]))
			}
		}
		return encode(plan)
	})
	blob, err := host.nodes.putDocument(ctx, name, encoded, parent)
	if err != nil {
		return gate{}, err
	}
	return gate{
		command:     "lazuli-" + owner + "-roll",
		task:        bootscript.Roll,
		documentURL: blob.Url,
		rerunOn:     triggers,
		force:       lacksWorkers,
		hasBegun:    new(atomic.Bool),
	}, nil
}

func (p *NodePool) wanted(set scaleSet, configURL string) nodeconfig.WantedSet {
	pace := p.settings.Rollout
	wanted := nodeconfig.WantedSet{
		Name:                set.name,
		ConfigURL:           configURL,
		Tags:                p.tags(set, configURL),
		MinCount:            set.fewest,
		MaxCount:            set.most,
		MaxSurge:            string(pace.MaxSurge),
		MaxUnavailable:      string(pace.MaxUnavailable),
		DrainTimeoutSeconds: int(pace.DrainTimeout.Seconds()),
		Extensions:          sortedKeys(p.settings.Extensions),
		Refill:              true,
		RenewImage:          marketplace.IsLatest(p.settings.Image),
		Labels:              p.settings.Labels,
		Taints:              p.settings.Taints,
	}
	if repair := p.settings.Repair; *repair.Enabled {
		wanted.RepairAfterSeconds = int(repair.After.Seconds())
	}
	if len(p.sets) > 1 {
		wanted.Zone = set.zones[0]
	}
	return wanted
}
