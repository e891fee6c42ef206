package components

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/naming"
	"github.com/lazuli-k8s/lazuli/internal/nodeconfig"
)

// NodePoolArgs configures a [NodePool].
type NodePoolArgs struct {
	// Spec describes the workers.
	Spec spec.NodePool
	// Name is the value of the label lazuli.io/pool, and unique in the cluster. Default: the component's.
	Name string
	// ControlPlane is required.
	ControlPlane *ControlPlane
	// SubnetID defaults to the cluster's node subnet, and must be in the same virtual network.
	SubnetID pulumi.StringInput
}

// NodePool is a group of like workers in scale sets. A change to what they are makes new sets,
// and moves the pool over to them with drains.
//
// Before removing a pool that was made with [NewNodePool], set its count to 0: its drains are its own.
type NodePool struct {
	pulumi.ResourceState

	// ScaleSetNames are those of the current sets: one, or for an autoscaled pool one for each zone.
	ScaleSetNames pulumi.StringArrayOutput

	name      string
	settings  spec.NodePool
	sets      []scaleSet
	configURL pulumi.StringOutput
	signIn    signIn
	hints     []tag
}

// NewNodePool registers a [NodePool].
func NewNodePool(ctx *pulumi.Context, name string, args *NodePoolArgs, opts ...pulumi.ResourceOption) (*NodePool, error) {
	given := *orEmpty(args)
	if given.Spec.SubnetCIDR != "" || (given.Spec.SubnetID != "" && given.SubnetID != nil) {
		return nil, fmt.Errorf("NodePool %q: %w", name, spec.Problems{{
			Path: "Spec", Value: given.Spec.SubnetCIDR + given.Spec.SubnetID, Remedy: "only a Cluster makes a pool's subnet; name one that exists, in SubnetID alone",
		}})
	}
	if given.SubnetID == nil {
		given.SubnetID = optional(given.Spec.SubnetID)
	}
	pool, err := newEmptyPool(ctx, name, &given, opts...)
	if err != nil {
		return nil, err
	}
	rolled, err := given.ControlPlane.newRollout(ctx, name+"-rollout", "pool-"+pool.name, []*NodePool{pool}, pulumi.Parent(pool))
	if err != nil {
		return nil, err
	}
	return pool, pool.finish(ctx, given.ControlPlane, rolled)
}

func (p *NodePool) finish(ctx *pulumi.Context, c *ControlPlane, awaited ...pulumi.Resource) error {
	var wanted, usable pulumi.StringArray
	for _, set := range p.sets {
		wanted, usable = append(wanted, pulumi.String(set.name)), append(usable, after(set.Name, awaited...))
	}
	p.ScaleSetNames = usable.ToStringArrayOutput()
	return ctx.RegisterResourceOutputs(p, pulumi.Map{"cluster": pulumi.String(c.common.Name), "scaleSetNames": wanted})
}

func (p *NodePool) resolve(ctx *pulumi.Context, args *NodePoolArgs) (agent agentSource, err error) {
	c := args.ControlPlane
	p.settings, err = args.Spec.Resolve(p.name)
	if err != nil || c == nil {
		return agent, errors.Join(err, required("ControlPlane", c != nil))
	}
	if c.poolNames[p.name] {
		return agent, spec.Problems{{Path: "Name", Value: p.name, Remedy: "the cluster has a pool of this name; use another"}}
	}
	c.poolNames[p.name] = true
	if err := together(p.settings.ValidateIn(p.name, c.args.Placement.Tags, c.common.CNI), c.checkSize(ctx, poolDemand(p.name, p.settings))); err != nil {
		return agent, err
	}
	location, err := awaitString(ctx, c.args.Placement.Location)
	if err != nil {
		return agent, err
	}
	p.hints = autoscalerHints(p.settings, *orEmpty(c.examiner.offers[normalLocation(location)]))
	return findAgent(ctx, c.common.Agent, p.settings.OS, p.settings.Size)
}

// newEmptyPool registers a pool's config and its scale sets, which its owner's rollout then fills.
func newEmptyPool(ctx *pulumi.Context, name string, args *NodePoolArgs, opts ...pulumi.ResourceOption) (*NodePool, error) {
	c, pool := args.ControlPlane, &NodePool{name: cmp.Or(args.Name, name)}
	agent, invalid := pool.resolve(ctx, args)
	if err := register(ctx, "NodePool", name, pool, invalid, opts); err != nil {
		return nil, err
	}
	if err := pool.newSignIn(ctx, name, c); err != nil {
		return nil, err
	}
	config, subnetID := pool.plainConfig(c, agent), args.SubnetID
	if subnetID == nil {
		subnetID = c.args.NodeSubnetID
	}
	// Hashes in the resources' names make a change create new ones, and leave the old until the rollout is over.
	pool.sets = shareOut(pool.settings)
	configHash, err := hash(config)
	generations := make([]string, len(pool.sets))
	for i := range pool.sets {
		if err == nil {
			generations[i], err = hash(pool.generation(configHash, pool.sets[i].zones))
		}
	}
	agentURL, agentErr := c.publishAgent(ctx, agent)
	loans, loansErr := c.lendFor(ctx, pool.settings)
	if err := errors.Join(err, agentErr, loansErr); err != nil {
		return nil, err
	}

	encoded := c.encodeConfig(&config, c.workerIdentity, bindings{&config.Pool.SubnetID: subnetID, &config.Agent.URL: agentURL}, nil)
	blob, err := c.args.StateStore.putDocument(ctx, name+"-"+configHash, c.args.StateStore.nodes, encoded, pulumi.Parent(pool))
	if err != nil {
		return nil, err
	}
	pool.configURL = blob.Url
	for i, generation := range generations {
		set := &pool.sets[i]
		set.name = naming.ScaleSet(c.common.Name, pool.name, generation)
		profile := pool.profile(c, *set, subnetID, script(encoded, nodeconfig.Apply, blob.Url))
		if set.VirtualMachineScaleSet, err = pool.newScaleSet(ctx, name+"-"+generation, c, *set, profile, pulumi.DependsOn(loans)); err != nil {
			return nil, err
		}
	}
	return pool, nil
}

func (p *NodePool) plainConfig(c *ControlPlane, agent agentSource) nodeconfig.Config {
	settings, config := p.settings, c.plainConfig(agent)
	config.Pool = &nodeconfig.Pool{
		Name: p.name, Labels: settings.Labels, Taints: settings.Taints, MaxPods: settings.Kubelet.MaxPods, Windows: p.isWindows(),
		// The setting stands in for the subnet's ID until that is known.
		SubnetID: settings.SubnetCIDR + settings.SubnetID,
	}
	if p.isWindows() {
		config.Software.KubeProxy = c.kubernetesFile("kube-proxy", agent.platform)
	}
	for _, name := range sortedKeys(settings.DataDisks) {
		config.Pool.DataDisks = append(config.Pool.DataDisks, nodeconfig.DataDisk{LUN: *settings.DataDisks[name].LUN, MountPath: settings.DataDisks[name].MountPath})
	}
	return config
}

// generation is every setting that a running worker cannot take on. A field that is added must be left out when it is zero.
type generation struct {
	Config, Size, Image                             string
	OSDisk                                          spec.OSDisk
	Spot                                            spec.Spot
	Zones                                           []int                     `json:",omitempty"`
	SignIn                                          []string                  `json:",omitempty"`
	ImagePlan, TrustedLaunch, AcceleratedNetworking bool                      `json:",omitempty"`
	DataDisks                                       map[string]spec.DataDisk  `json:",omitempty"`
	Extensions                                      map[string]spec.Extension `json:",omitempty"`
	Certificates                                    []spec.VaultCertificates  `json:",omitempty"`
}

func (p *NodePool) generation(configHash string, zones []int) generation {
	settings := p.settings
	return generation{
		Config: configHash, Size: settings.Size, Image: settings.Image, OSDisk: settings.OSDisk, Spot: settings.Spot, Zones: zones, SignIn: p.signIn.fingerprints,
		ImagePlan: settings.ImagePlan, TrustedLaunch: settings.TrustedLaunch, AcceleratedNetworking: settings.AcceleratedNetworking,
		DataDisks: settings.DataDisks, Extensions: settings.Extensions, Certificates: settings.KeyVaultCertificates,
	}
}

func hash[T generation | nodeconfig.Config](value T) (string, error) {
	content, err := json.Marshal(value)
	return digest.Short(content), err
}
