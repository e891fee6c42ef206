package components

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/naming"
)

// ClusterArgs configures a [Cluster].
type ClusterArgs struct {
	// Spec is all that a stack file can say.
	Spec spec.Cluster
	// Location defaults to the Azure provider's.
	Location pulumi.StringInput
}

// Cluster is a whole Kubernetes cluster with its add-ons.
type Cluster struct {
	pulumi.ResourceState

	// Kubeconfig is an administrator's, and secret. It resolves once every node is usable.
	Kubeconfig pulumi.StringOutput
	// Provider deploys to this cluster, by its address. While it cannot reach the API, it leaves what it has deployed as it is.
	Provider *kubernetes.Provider
	// ResourceGroupName is the group of what must last.
	ResourceGroupName pulumi.StringOutput

	// Network is the cluster's own, or the one that it borrows.
	Network *Network
	// StateStore holds the configs, the keys and the backups.
	StateStore *StateStore
	// EtcdVolumes are the members' disks.
	EtcdVolumes *EtcdVolumes
	// ControlPlane takes further pools, in [NodePoolArgs].
	ControlPlane *ControlPlane
	// NodePools are those of the settings, by name.
	NodePools map[string]*NodePool
}

// NewCluster registers a [Cluster].
func NewCluster(ctx *pulumi.Context, name string, args *ClusterArgs, opts ...pulumi.ResourceOption) (*Cluster, error) {
	args = orEmpty(args)
	settings := args.Spec
	settings.Name = cmp.Or(settings.Name, name)
	settings, err := settings.Resolve()
	var agent agentSource
	if err == nil {
		agent, err = findAgent(ctx, settings.Agent, spec.Linux, settings.ControlPlane.Size)
	}
	for _, pool := range settings.NodePools {
		if err == nil {
			_, err = findAgent(ctx, settings.Agent, pool.OS, pool.Size)
		}
	}
	cluster := &Cluster{NodePools: map[string]*NodePool{}}
	if err := register(ctx, "Cluster", name, cluster, err, opts); err != nil {
		return nil, err
	}
	parent := pulumi.Parent(cluster)
	location, knownLocation := args.Location, ""
	if location != nil {
		location = mapString(location, func(location string) (string, error) { return normalLocation(location), nil })
		if knownLocation, err = awaitString(ctx, location); err != nil {
			return nil, err
		}
	}
	// This comes first, or a first update would fix for good the settings that it then refuses.
	checks, err := newPreflight(ctx, cluster, settings.Name)
	if err == nil {
		err = checks.checkCluster(settings, knownLocation)
	}
	if err != nil {
		return nil, err
	}
	if err := refuseChanges(ctx, name+"-create-only", createOnly(settings, location), parent, protection(settings.Protect)); err != nil {
		return nil, err
	}
	examined := &examiner{
		wanted:    wantedControlPlane(settings.ControlPlane, settings.Etcd, settings.Common(), agent),
		preflight: checks, storeGroup: naming.MainGroup(settings.Name),
	}
	if err := examined.admit(name + stateStoreSuffix); err != nil {
		return nil, err
	}
	if err := cluster.newControlPlane(ctx, name, settings, location, examined); err != nil {
		return nil, err
	}
	rolled, err := cluster.newPools(ctx, name, settings.NodePools)
	if err != nil {
		return nil, err
	}

	cluster.Kubeconfig = after(cluster.ControlPlane.Kubeconfig, rolled)
	if err := cluster.newAddons(ctx, name, settings, rolled); err != nil {
		return nil, err
	}
	return cluster, ctx.RegisterResourceOutputs(cluster, pulumi.Map{"kubeconfig": cluster.Kubeconfig, "resourceGroup": cluster.ResourceGroupName})
}

// createOnly lists the settings whose change would replace etcd's disks or strand what is running.
func createOnly(settings spec.Cluster, location pulumi.StringInput) pulumi.StringMap {
	fixed := pulumi.ToStringMap(map[string]string{
		"name":                                  settings.Name,
		"api.access":                            string(settings.API.Access),
		"network.cidr":                          settings.Network.CIDR,
		"network.controlPlaneSubnetCIDR":        settings.Network.ControlPlaneSubnetCIDR,
		"network.nodeSubnetCIDR":                settings.Network.NodeSubnetCIDR,
		"network.podCIDR":                       settings.Network.PodCIDR,
		"network.serviceCIDR":                   settings.Network.ServiceCIDR,
		"network.cni":                           string(settings.Network.CNI),
		"network.egress.type":                   string(settings.Network.Egress.Type),
		"network.existing.controlPlaneSubnetId": settings.Network.Existing.ControlPlaneSubnetID,
		"network.existing.nodeSubnetId":         settings.Network.Existing.NodeSubnetID,
		"network.existing.routeTableId":         settings.Network.Existing.RouteTableID,
		"api.privateAddress":                    settings.API.PrivateAddress,
		"diskEncryptionSetId":                   settings.DiskEncryptionSetID,
		"controlPlane.addresses":                fmt.Sprint(settings.ControlPlane.Addresses),
		"controlPlane.acceleratedNetworking":    fmt.Sprint(settings.ControlPlane.AcceleratedNetworking),
		"controlPlane.zones":                    fmt.Sprint(settings.ControlPlane.Zones),
		"etcd.diskSizeGB":                       fmt.Sprint(settings.Etcd.DiskSizeGB),
		"etcd.diskSKU":                          string(settings.Etcd.DiskSKU),
	})
	if location != nil {
		fixed["location"] = location
	}
	return fixed
}

const stateStoreSuffix = "-state"

func (c *Cluster) newControlPlane(ctx *pulumi.Context, name string, settings spec.Cluster, location pulumi.StringInput, examined *examiner) error {
	parent := pulumi.Parent(c)
	at := Placement{Tags: settings.Tags}
	groupArgs := &resources.ResourceGroupArgs{ResourceGroupName: pulumi.String(naming.MainGroup(settings.Name)), Tags: at.tags()}
	if location != nil {
		groupArgs.Location = location
	}
	group, err := resources.NewResourceGroup(ctx, name, groupArgs, parent, protection(settings.Protect))
	if err != nil {
		return err
	}
	at.ResourceGroupName, at.Location, c.ResourceGroupName = group.Name, group.Location, group.Name

	members, encryptionSet := settings.ControlPlane, optional(settings.DiskEncryptionSetID)
	if c.Network, err = NewNetwork(ctx, name+"-network", networkArgs(settings, at), parent); err != nil {
		return err
	}
	store := &StateStoreArgs{Spec: settings.StateStore, Placement: at, Protect: settings.Protect, ZoneRedundant: len(members.Zones) > 0}
	if settings.StateStore.HasFirewall() {
		store.SubnetIDs = pulumi.StringArray{c.Network.ControlPlaneSubnetID, c.Network.NodeSubnetID}
		for _, pool := range sortedKeys(settings.NodePools) {
			store.SubnetIDs = append(store.SubnetIDs, c.Network.subnetOf(settings.NodePools[pool]))
		}
	}
	if c.StateStore, err = NewStateStore(ctx, name+stateStoreSuffix, store, parent); err != nil {
		return err
	}
	c.EtcdVolumes, err = NewEtcdVolumes(ctx, name+"-etcd", &EtcdVolumesArgs{
		Spec: settings.Etcd, Placement: at, Count: members.Count, Zones: members.Zones, Protect: settings.Protect, DiskEncryptionSetID: encryptionSet,
	}, parent)
	if err != nil {
		return err
	}
	c.ControlPlane, err = NewControlPlane(ctx, name+"-control-plane", &ControlPlaneArgs{
		Spec: members, Common: settings.Common(), Placement: at, StateStore: c.StateStore, EtcdVolumes: c.EtcdVolumes,
		SubnetID: c.Network.ControlPlaneSubnetID, SubnetCIDR: c.Network.ControlPlaneSubnetCIDR,
		NodeSubnetID: c.Network.NodeSubnetID, RouteTableID: c.Network.RouteTableID,
		DiskEncryptionSetID: encryptionSet, Volumes: *settings.Addons.AzureDisk.Enabled, Snapshots: *settings.Addons.Snapshots.Enabled,
		examiner: examined, ownRouteTable: !settings.Network.IsBorrowed(),
	}, parent)
	return err
}

func networkArgs(settings spec.Cluster, at Placement) *NetworkArgs {
	args := &NetworkArgs{Spec: settings.Network, Placement: at, Protect: settings.Protect}
	if endpoints := args.Spec.ServiceEndpoints; settings.StateStore.HasFirewall() && !args.Spec.IsBorrowed() && !slices.ContainsFunc(endpoints, isStorageEndpoint) {
		args.Spec.ServiceEndpoints = append(slices.Clone(endpoints), storageEndpoint)
	}
	for _, pool := range settings.NodePools {
		if pool.SubnetCIDR != "" {
			args.poolCIDRs = append(args.poolCIDRs, pool.SubnetCIDR)
		}
	}
	return args
}

// newPools returns the one gate that rolls all the pools, and drains those that were removed.
func (c *Cluster) newPools(ctx *pulumi.Context, name string, settings map[string]spec.NodePool) (pulumi.Resource, error) {
	var pools []*NodePool
	for _, poolName := range sortedKeys(settings) {
		args := &NodePoolArgs{Spec: settings[poolName], Name: poolName, ControlPlane: c.ControlPlane, SubnetID: c.Network.subnetOf(settings[poolName])}
		pool, err := newEmptyPool(ctx, name+"-pool-"+poolName, args, pulumi.Parent(c))
		if err == nil {
			err = pool.finish(ctx, c.ControlPlane)
		}
		if err != nil {
			return nil, err
		}
		c.NodePools[poolName], pools = pool, append(pools, pool)
	}
	return c.ControlPlane.newRollout(ctx, name+"-rollout", "cluster", pools, pulumi.Parent(c))
}
