package components

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/addons"
	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// ControlPlaneArgs configures a [ControlPlane]. All is required but Spec and what says otherwise.
type ControlPlaneArgs struct {
	// Spec describes the members.
	Spec spec.ControlPlane
	// Common is handed on to the pools. Its Name defaults to the component's.
	Common spec.Common
	// Placement is for what must last. The control plane makes a second group for the machines.
	Placement Placement
	// StateStore serves this cluster alone.
	StateStore *StateStore
	// EtcdVolumes must have Spec's count and zones. Its settings also say how etcd is backed up and restored.
	EtcdVolumes *EtcdVolumes

	// SubnetID is the members' subnet.
	SubnetID pulumi.StringInput
	// SubnetCIDR is its range. Unless the settings give addresses, the API and the members take its first six usable
	// ones.
	SubnetCIDR pulumi.StringInput
	// NodeSubnetID is the default for pools and for Services' internal load balancers.
	NodeSubnetID pulumi.StringInput
	// RouteTableID takes the pods' routes, and must be associated with every subnet that has nodes. Only the CNI routes
	// needs it, and a move from there. Without a Preflight, it makes that the default of a new cluster.
	RouteTableID pulumi.StringInput
	// DiskEncryptionSetID is optional. It encrypts the disks of all nodes with a key of the user's, and cannot be
	// changed later.
	DiskEncryptionSetID pulumi.StringInput
	// Volumes lets the members make disks in the volumes' group, as the add-on AzureDisk must, and has them keep those of
	// deleted volumes.
	Volumes bool
	// VolumesGroupName is optional, and names a group for volumes alone. Give one if Placement's has any other disks.
	// Default: Placement's group.
	VolumesGroupName pulumi.StringInput
	// OwnVolumesGroup says that this group has only the cluster's disks. Deleted volumes are then looked after whatever
	// Volumes says, so they expire while the driver is off, and switching it restarts no member.
	OwnVolumesGroup bool
	// Snapshots lets them do the same with snapshots of those disks.
	Snapshots bool

	// OwnRouteTable says that the route table is deleted with the cluster. From any other, a destroy first takes the
	// pods' routes.
	OwnRouteTable bool
	// Preflight is optional, and must be of the same settings. With it the control plane does not ask Azure again.
	Preflight *Preflight
}

// ControlPlane is the VMs that run etcd and the API, with the load balancers, keys, identities and
// security groups of the whole cluster.
type ControlPlane struct {
	pulumi.ResourceState

	// Kubeconfig is an administrator's, and secret. It resolves once the control plane is usable.
	Kubeconfig pulumi.StringOutput
	// UserKubeconfig holds no credential: it signs a person in with the first JWT issuer. With none it is empty.
	UserKubeconfig pulumi.StringOutput
	// ClusterIdentifier differs only for a rebuilt cluster. Give it to a Kubernetes provider.
	ClusterIdentifier pulumi.StringOutput
	// APIEndpoint is the API's URL.
	APIEndpoint pulumi.StringOutput
	// APIIPs are the load balancers' addresses, the public one first.
	APIIPs pulumi.StringArrayOutput
	// IPs are the members' addresses.
	IPs pulumi.StringArrayOutput
	// NodeResourceGroupName is the group of the machines.
	NodeResourceGroupName pulumi.StringOutput
	// PrincipalID is that of the members' managed identity, for roles of your own.
	PrincipalID pulumi.StringOutput
	// WorkerPrincipalID is that of the workers'.
	WorkerPrincipalID pulumi.StringOutput
	// Reference lets another stack add pools, with [NewClusterReference]. It holds no secret.
	Reference pulumi.StringOutput
	// NodeRelease names the one that the cluster runs after this update.
	NodeRelease string
	// AddonVersions are that release's, with Common's Images. An add-on that is not given them follows the version of
	// Lazuli.
	AddonVersions addons.Versions
	// AddonTags are for the add-on AzureDisk. They are Placement's, unless the node release gives volumes none.
	AddonTags spec.Tags

	// OIDCIssuerURL is the issuer of service accounts' tokens, for federated credentials. It is empty without workload
	// identity.
	OIDCIssuerURL pulumi.StringOutput
	// WorkloadIdentities are those of the settings, by name.
	WorkloadIdentities map[string]WorkloadIdentity

	scope      planeScope
	preflight  *Preflight
	keys       clusterKeys
	identities *identities
	firewalls  firewalls
	balancers  loadBalancers
	configs    *nodeConfigs
	members    *members
	sshKeys    sshKeys
	// shape is that of a new member's VM, apart from its keys.
	shape subscription.Shape
	// usable resolves once the control plane has settled, and any damage is repaired.
	usable pulumi.StringOutput

	pools *poolHost
	// federations are written in turn, since Azure refuses two writes to one identity at once.
	federations []pulumi.Resource
}

// NewControlPlane registers a [ControlPlane].
func NewControlPlane(
	ctx *pulumi.Context, name string, args *ControlPlaneArgs, opts ...pulumi.ResourceOption,
) (*ControlPlane, error) {
	resolved, err := pointer.OrEmpty(args).resolve(name)
	c := &ControlPlane{}
	if err := register(ctx, "ControlPlane", name, c, err, opts); err != nil {
		return nil, err
	}
	c.scope = planeScope{name: name, parent: pulumi.Parent(c), args: resolved}
	agent, err := c.usePreflight(ctx)
	if err != nil {
		return nil, err
	}
	release := c.preflight.release
	c.NodeRelease, c.AddonVersions = release.Name, addons.Versions(release.PinsWith(resolved.Common.Images))
	c.AddonTags = c.preflight.controllersTags(resolved.Placement.Tags)
	if err := c.check(ctx); err != nil {
		return nil, err
	}
	if err := c.newSharedParts(ctx); err != nil {
		return nil, err
	}
	if err := c.newWorkloadIdentity(ctx); err != nil {
		return nil, err
	}
	if err := c.start(ctx, agent); err != nil {
		return nil, err
	}
	c.hostPools(ctx)
	return c, c.registerOutputs(ctx)
}

func (args ControlPlaneArgs) resolve(name string) (ControlPlaneArgs, error) {
	args.Common.Name = cmp.Or(args.Common.Name, name)
	var invalidSpec, invalidCommon, mismatch error
	args.Spec, invalidSpec = args.Spec.Resolve()
	args.Common, invalidCommon = args.Common.Resolve()
	volumes := args.EtcdVolumes
	if volumes != nil && (len(volumes.disks) != args.Spec.Count || !slices.Equal(volumes.zones, args.Spec.Zones)) {
		mismatch = spec.Problems{{
			Path:   "EtcdVolumes",
			Value:  fmt.Sprintf("%d disks in zones %v", len(volumes.disks), volumes.zones),
			Remedy: fmt.Sprintf("give it the control plane's count, %d, and zones, %v", args.Spec.Count, args.Spec.Zones),
		}}
	}
	return args, errors.Join(
		invalidSpec,
		invalidCommon,
		args.Common.ValidateControlPlane(args.Spec, pointer.OrEmpty(volumes).settings),
		mismatch,
		args.Placement.validate(),
		required("StateStore", args.StateStore != nil),
		required("EtcdVolumes", args.EtcdVolumes != nil),
		required("SubnetID", args.SubnetID != nil),
		required("SubnetCIDR", args.SubnetCIDR != nil),
		required("NodeSubnetID", args.NodeSubnetID != nil),
		required("RouteTableID", args.RouteTableID != nil || args.Common.CNI != spec.Routes),
	)
}

// settings puts resolved arguments where a stack file has them.
func (args ControlPlaneArgs) settings() spec.Cluster {
	settings := settingsOf(args.Common)
	settings.ControlPlane, settings.Etcd = args.Spec, args.EtcdVolumes.settings
	return settings
}

// settingsOf undoes [spec.Cluster.Common].
func settingsOf(common spec.Common) spec.Cluster {
	return spec.Cluster{
		Name:              common.Name,
		KubernetesVersion: common.KubernetesVersion,
		NodeRelease:       common.NodeRelease,
		Protect:           common.Protect,
		SSH:               common.SSH,
		API:               common.API,
		Network: spec.Network{
			CIDR:           common.VirtualNetworkCIDR,
			Policy:         common.NetworkPolicy,
			IgnorePolicies: common.IgnoreNetworkPolicies,
			DNSServers:     common.DNSServers,
			PodCIDR:        common.PodCIDR,
			ServiceCIDR:    common.ServiceCIDR,
			CNI:            common.CNI,
			MTU:            common.MTU,
			SecurityRules:  common.SecurityRules,
		},
		Addons:      spec.Addons{Cilium: common.Cilium},
		CloudConfig: common.CloudConfig,
		Software:    common.Software,
		Images:      common.Images,
		Mirrors:     common.Mirrors,
		Agent:       common.Agent,

		WorkloadIdentity:     common.WorkloadIdentity,
		ContainerRegistryIDs: common.ContainerRegistryIDs,
		Proxy:                common.Proxy,
		TrustedCAs:           common.TrustedCAs,
		Rotate:               common.Rotate,
		Volumes:              common.Volumes,
	}
}

func (c *ControlPlane) check(ctx *pulumi.Context) (err error) {
	args := c.scope.args
	caller := c.preflight.checks.Caller
	c.scope.tenantID, c.scope.subscriptionID = caller.TenantId, caller.SubscriptionId
	demand := preflight.MemberDemand(args.Spec, args.EtcdVolumes.settings)
	if _, err := c.preflight.checkSize(ctx, args.Placement, demand); err != nil {
		return err
	}
	c.shape = c.preflight.release.memberShape(args.settings())
	if c.shape.Image, err = c.preflight.useImage(ctx, args.Placement, c.preflight.membersImage(args.settings())); err != nil {
		return err
	}
	if c.scope.clearsRoutes() {
		table, err := engine.AwaitString(ctx, args.RouteTableID)
		if err := cmp.Or(err, c.preflight.checkPodRoutes(args.Common.CNI, table, args.Common.PodCIDR)); err != nil {
			return err
		}
	}
	if err := c.tellOfVolumes(ctx); err != nil {
		return err
	}
	own := []string{"name", "api.", "controlPlane.", "network.podCIDR", "network.serviceCIDR", "network.cni"}
	return createOnlyOf(args.settings(), args.Placement.Location, own...).
		with("diskEncryptionSetId", args.DiskEncryptionSetID).
		guard(ctx, c.scope.name, c.scope.parent, protection(args.Common.Protect))
}

// newSharedParts registers what the members and the pools both rest on.
func (c *ControlPlane) newSharedParts(ctx *pulumi.Context) (err error) {
	if c.keys, err = newClusterKeys(ctx, c.scope, c.preflight.monitor); err != nil {
		return err
	}
	c.ClusterIdentifier = c.keys.identifier()
	if c.scope.nodesGroup, err = newNodesGroup(ctx, c.scope); err != nil {
		return err
	}
	hasVolumes := c.scope.args.Volumes || c.scope.args.OwnVolumesGroup
	if c.identities, err = newIdentities(ctx, c.scope, hasVolumes && c.preflight.release.GuardsData()); err != nil {
		return err
	}
	if c.preflight.release.RenewsImages() {
		if err := c.identities.grantCatalog(ctx); err != nil {
			return err
		}
	}
	if c.firewalls, err = newFirewalls(ctx, c.scope, c.preflight.release.HasTunnel()); err != nil {
		return err
	}
	if c.balancers, err = newLoadBalancers(ctx, c.scope); err != nil {
		return err
	}
	if c.APIEndpoint, err = newRecords(ctx, c.scope, c.balancers.mainAddress()); err != nil {
		return err
	}
	c.configs = newNodeConfigs(c.scope, c.keys, c.preflight.monitor)
	c.sshKeys, err = newSSHKeys(ctx, c.scope)
	return err
}

// start registers the members, and all that makes them usable.
func (c *ControlPlane) start(ctx *pulumi.Context, agent agentSource) error {
	monitor := c.preflight.monitor
	config, err := c.configs.publishForMembers(ctx, memberInputs{
		agent:          agent,
		wanted:         monitor.Wanted,
		identity:       c.identities.members,
		expiry:         c.identities.expiry,
		apiAddresses:   c.balancers.addresses,
		workerFirewall: c.firewalls.workers.Name,
		tags:           c.AddonTags,
	})
	if err != nil {
		return err
	}
	// The members' NICs lose their IP forwarding in a move to the overlay.
	if err := monitor.MovePodTraffic(c.scope.args.Common.CNI); err != nil {
		return err
	}
	c.members, err = newMembers(ctx, monitor, config, memberMachines{
		planeScope:   c.scope,
		identity:     c.identities.members,
		identityIDs:  c.identities.ofMembers(),
		firewall:     c.firewalls.members,
		backendPools: c.balancers.backendPools,
		keys:         c.sshKeys,
		shape:        c.shape,
	})
	if err != nil {
		return err
	}
	podNetwork, err := newCilium(ctx, c, c.members.applied)
	if err != nil {
		return err
	}
	settled, err := c.members.settle(ctx, podNetwork)
	if err != nil {
		return err
	}
	c.usable = settled.URN().ApplyT(func(pulumi.URN) (string, error) {
		return "", monitor.CheckRepaired()
	}).(pulumi.StringOutput)
	engine.GuardAfter(ctx, settled.URN(), monitor.CheckWorkers)
	store, outlined := c.scope.args.StateStore, c.preflight.planeOutline
	outlined.Images = c.preflight.images.RecordOf(c.scope.args.Spec.Image)
	err = store.in(store.secrets).recordOutline(ctx, c.scope.name, planeOwner, outlined, settled, c.scope.parent)
	if err != nil {
		return err
	}
	// Until the members are on a new release, taking nodeRelease out again must lead back to the old one.
	return c.configs.recordRelease(ctx, agent, settled)
}

func (c *ControlPlane) registerOutputs(ctx *pulumi.Context) error {
	args, wanted := c.scope.args, c.preflight.monitor.Wanted
	kubeconfig := c.keys.adminKubeconfig(c.APIEndpoint)
	c.Kubeconfig, c.Reference = c.whenUsable(kubeconfig), c.whenUsable(c.pools.reference())
	c.UserKubeconfig = c.keys.userKubeconfig(c.APIEndpoint, args.Common.API.Authentication.JWT)
	c.IPs = c.scope.memberAddresses(args.Spec.Count).ToStringArrayOutput()
	c.APIIPs = c.balancers.addresses.ToStringArrayOutput()
	c.NodeResourceGroupName = c.scope.nodesGroup.Name
	c.PrincipalID, c.WorkerPrincipalID = c.identities.members.principalID, c.identities.workers.principalID
	// None of these waits for a gate, so the CLI finds them after an update that failed.
	return ctx.RegisterResourceOutputs(c, pulumi.Map{
		"cluster":           pulumi.String(args.Common.Name),
		"subscriptionId":    pulumi.String(c.scope.subscriptionID),
		"location":          c.scope.nodesGroup.Location,
		"stateStoreGroup":   args.StateStore.group,
		"volumesGroup":      args.volumesGroup(),
		"stateStore":        args.StateStore.AccountName,
		"nodeResourceGroup": c.NodeResourceGroupName,
		"members":           pulumi.ToStringArray(wanted.Members),
		"machine":           pulumi.String(wanted.Machine),
		"settings":          pulumi.String(wanted.Settings),
		"nodeRelease":       pulumi.String(c.NodeRelease),
		"image":             pulumi.String(args.Spec.Image),
		"apiEndpoint":       c.APIEndpoint,
		"ips":               c.IPs,
		"kubeconfig":        kubeconfig,
		"userKubeconfig":    c.UserKubeconfig,
	})
}

func (c *ControlPlane) whenUsable(value pulumi.StringOutput) pulumi.StringOutput {
	var result string
	return bindings{&result: value, new(string): c.usable}.then(func() (string, error) { return result, nil })
}

// directKubeconfig goes by address, since a new name may take a while to resolve.
func (c *ControlPlane) directKubeconfig() pulumi.StringOutput {
	return c.keys.adminKubeconfig(apiURL(c.balancers.mainAddress()))
}
