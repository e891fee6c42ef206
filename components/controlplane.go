package components

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/naming"
	"github.com/lazuli-k8s/lazuli/internal/release"
	"github.com/lazuli-k8s/lazuli/internal/subscription"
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
	// SubnetCIDR is its range. Unless the settings give addresses, the API and the members take its first six usable ones.
	SubnetCIDR pulumi.StringInput
	// NodeSubnetID is the default for pools and for Services' internal load balancers.
	NodeSubnetID pulumi.StringInput
	// RouteTableID takes the pods' routes, and must be associated with every subnet that has nodes. Only the CNI routes needs it.
	RouteTableID pulumi.StringInput
	// DiskEncryptionSetID is optional. It encrypts the disks of all nodes with a key of the user's, and cannot be changed later.
	DiskEncryptionSetID pulumi.StringInput
	// Volumes lets the members make and delete disks in Placement's group, as the add-on AzureDisk must.
	Volumes bool
	// Snapshots lets them do the same with snapshots of those disks.
	Snapshots bool

	// examiner comes from a Cluster, which must refuse an edit before it registers its other parts.
	examiner *examiner
	// ownRouteTable is for one that is deleted with the cluster.
	ownRouteTable bool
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

	name     string
	args     ControlPlaneArgs
	common   spec.Common
	agent    agentSource
	examiner *examiner

	nodesGroup                     *resources.ResourceGroup
	pki                            clusterPKI
	memberIdentity, workerIdentity identity
	memberFirewall, workerFirewall securityGroup
	apiAddresses                   pulumi.StringArray
	backendPools                   network.BackendAddressPoolArray
	signIn                         compute.LinuxConfigurationArgs
	directEndpoint                 pulumi.StringOutput
	// agentURLs are those uploaded, and loans are by the ID of what the members may refer to.
	agentURLs map[release.Platform]pulumi.StringInput
	loans     map[string]pulumi.Resource
	// usable resolves once the control plane has settled, and any damage is repaired.
	usable       pulumi.StringOutput
	memberConfig pulumi.StringOutput
	// memberNICs must have their addresses before workers take any, as they may share a subnet.
	memberNICs []pulumi.Resource
	// gateVM runs the gates that are the whole cluster's.
	gateVM memberVM
	// readyForWorkers are the gates that a rollout waits for.
	readyForWorkers []pulumi.Resource
	poolNames       map[string]bool
}

// NewControlPlane registers a [ControlPlane].
func NewControlPlane(ctx *pulumi.Context, name string, args *ControlPlaneArgs, opts ...pulumi.ResourceOption) (*ControlPlane, error) {
	c := &ControlPlane{name: name, args: *orEmpty(args), poolNames: map[string]bool{}, agentURLs: map[release.Platform]pulumi.StringInput{}, loans: map[string]pulumi.Resource{}}
	err := c.resolveArgs()
	if err == nil {
		c.agent, err = findAgent(ctx, c.common.Agent, spec.Linux, c.args.Spec.Size)
	}
	if err := register(ctx, "ControlPlane", name, c, err, opts); err != nil {
		return nil, err
	}
	if err := c.examine(ctx); err != nil {
		return nil, err
	}
	if c.pki, err = newPKI(ctx, name, c.parent(), protection(c.common.Protect)); err != nil {
		return nil, err
	}
	c.ClusterIdentifier = mapString(c.pki.cluster.certificate, func(ca string) (string, error) { return c.common.Name + "-" + digest.Short(ca), nil })
	for _, build := range []func(*pulumi.Context) error{
		c.newNodesGroup, c.newIdentities, c.newSecurityGroups, c.newLoadBalancers, c.newRecords, c.newSignIn,
	} {
		if err := build(ctx); err != nil {
			return nil, err
		}
	}
	settled, err := c.newMembers(ctx)
	if err != nil {
		return nil, err
	}
	c.usable = mapString(after(pulumi.String("").ToStringOutput(), settled), func(string) (string, error) { return "", c.examiner.checkCured() })

	addresses := make(pulumi.StringArray, c.args.Spec.Count)
	for i := range addresses {
		addresses[i] = c.memberAddress(i)
	}
	c.IPs, c.APIIPs = addresses.ToStringArrayOutput(), c.apiAddresses.ToStringArrayOutput()
	kubeconfig := c.adminKubeconfig(c.APIEndpoint)
	c.Kubeconfig, c.UserKubeconfig = c.whenUsable(kubeconfig), c.userKubeconfig()
	c.NodeResourceGroupName = c.nodesGroup.Name
	c.PrincipalID, c.WorkerPrincipalID = c.memberIdentity.principalID, c.workerIdentity.principalID
	// None of these waits for a gate, so the CLI finds them after an update that failed.
	wanted := c.examiner.wanted
	return c, ctx.RegisterResourceOutputs(c, pulumi.Map{
		"cluster": pulumi.String(c.common.Name), "subscriptionId": pulumi.String(c.examiner.caller.SubscriptionId), "location": c.nodesGroup.Location,
		"stateStoreGroup": c.args.StateStore.group, "stateStore": c.args.StateStore.AccountName, "nodeResourceGroup": c.NodeResourceGroupName,
		"members": pulumi.ToStringArray(wanted.Members), "machine": pulumi.String(wanted.Machine), "settings": pulumi.String(wanted.Settings),
		"apiEndpoint": c.APIEndpoint, "ips": c.IPs, "kubeconfig": kubeconfig, "userKubeconfig": c.UserKubeconfig,
	})
}

func (c *ControlPlane) whenUsable(value pulumi.StringOutput) pulumi.StringOutput {
	var result string
	return bindings{&result: value, new(string): c.usable}.then(func() (string, error) { return result, nil })
}

// clearsRoutes reports whether the members must take the pods' routes with them in a destroy.
func (c *ControlPlane) clearsRoutes() bool {
	return c.args.RouteTableID != nil && !c.args.ownRouteTable
}

func (c *ControlPlane) resolveArgs() error {
	args := &c.args
	args.Common.Name = cmp.Or(args.Common.Name, c.name)
	var invalidSpec, invalidCommon, mismatch error
	args.Spec, invalidSpec = args.Spec.Resolve()
	c.common, invalidCommon = args.Common.Resolve()
	if c.common.CNI != spec.Routes {
		args.RouteTableID = nil
	}
	if volumes := args.EtcdVolumes; volumes != nil && (len(volumes.disks) != args.Spec.Count || !slices.Equal(volumes.zones, args.Spec.Zones)) {
		mismatch = spec.Problems{{
			Path: "EtcdVolumes", Value: fmt.Sprintf("%d disks in zones %v", len(volumes.disks), volumes.zones),
			Remedy: fmt.Sprintf("give it the control plane's count, %d, and zones, %v", args.Spec.Count, args.Spec.Zones),
		}}
	}
	return errors.Join(invalidSpec, invalidCommon, mismatch, args.Placement.validate(),
		required("StateStore", args.StateStore != nil), required("EtcdVolumes", args.EtcdVolumes != nil),
		required("SubnetID", args.SubnetID != nil), required("SubnetCIDR", args.SubnetCIDR != nil),
		required("NodeSubnetID", args.NodeSubnetID != nil), required("RouteTableID", args.RouteTableID != nil || c.common.CNI != spec.Routes))
}

func (c *ControlPlane) examine(ctx *pulumi.Context) (err error) {
	etcd := c.args.EtcdVolumes.settings
	if c.examiner = c.args.examiner; c.examiner == nil {
		c.examiner = &examiner{wanted: wantedControlPlane(c.args.Spec, etcd, c.common, c.agent)}
		if c.examiner.preflight, err = newPreflight(ctx, c, c.common.Name); err != nil {
			return err
		}
		if c.examiner.storeGroup, err = awaitString(ctx, c.args.StateStore.group); err != nil {
			return err
		}
		if err := together(c.examiner.checkRecords(c.common.API.DNS), c.examiner.admit(c.args.StateStore.name)); err != nil {
			return err
		}
	}
	return c.checkSize(ctx, memberDemand(c.args.Spec, etcd))
}

// checkSize repeats a Cluster's check, which cannot be made until the location is known.
func (c *ControlPlane) checkSize(ctx *pulumi.Context, demand subscription.Demand) error {
	location, err := awaitString(ctx, c.args.Placement.Location)
	return cmp.Or(err, c.examiner.checkSizes(location, demand))
}

func (c *ControlPlane) parent() pulumi.ResourceOrInvokeOption { return pulumi.Parent(c) }

func (c *ControlPlane) newNodesGroup(ctx *pulumi.Context) (err error) {
	// Naming the subnets makes the group depend on them. It is then deleted first, and takes with it
	// the cloud controller's load balancers, which would keep a subnet in use.
	var memberSubnet, nodeSubnet string
	tags := pulumi.ToStringMap(c.args.Placement.Tags)
	tags[naming.TagPrefix+"subnets"] = bindings{&memberSubnet: c.args.SubnetID, &nodeSubnet: c.args.NodeSubnetID}.then(func() (string, error) {
		members, membersErr := naming.Subnet.Parse(memberSubnet)
		nodes, nodesErr := naming.Subnet.Parse(nodeSubnet)
		return members.Child + " " + nodes.Child, errors.Join(membersErr, nodesErr)
	})
	c.nodesGroup, err = resources.NewResourceGroup(ctx, c.name+"-nodes", &resources.ResourceGroupArgs{
		ResourceGroupName: pulumi.String(naming.NodesGroup(c.common.Name)), Location: c.args.Placement.Location, Tags: tags,
	}, c.parent())
	return err
}

func (c *ControlPlane) nodesPlacement() Placement {
	return Placement{ResourceGroupName: c.nodesGroup.Name, Location: c.nodesGroup.Location, Tags: c.args.Placement.Tags}
}

func (c *ControlPlane) internalAddress() pulumi.StringOutput {
	return c.address(func(all spec.Addresses) netip.Addr { return all.API })
}

func (c *ControlPlane) memberAddress(index int) pulumi.StringOutput {
	return c.address(func(all spec.Addresses) netip.Addr { return all.Members[index] })
}

func (c *ControlPlane) address(pick func(spec.Addresses) netip.Addr) pulumi.StringOutput {
	return mapString(c.args.SubnetCIDR, func(cidr string) (string, error) {
		all, err := c.args.Spec.AddressesIn(cidr, c.common.API)
		if err != nil {
			return "", err
		}
		return pick(all).String(), nil
	})
}
