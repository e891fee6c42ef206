package components

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// ClusterArgs configures a [Cluster].
type ClusterArgs struct {
	// Spec is all that a stack file can say.
	Spec spec.Cluster
	// Location defaults to the Azure provider's.
	Location pulumi.StringInput
	// Inputs are the settings that other resources produce.
	Inputs Inputs
}

// Cluster is a whole Kubernetes cluster with its add-ons.
type Cluster struct {
	pulumi.ResourceState

	// Kubeconfig is an administrator's, and secret. It resolves once every node is usable.
	Kubeconfig pulumi.StringOutput
	// Provider deploys to this cluster, by its address. While it cannot reach the API, it leaves what it has deployed
	// as it is.
	Provider *kubernetes.Provider
	// ResourceGroupName is the group of what must last.
	ResourceGroupName pulumi.StringOutput
	// VolumesGroupName is the group of the volumes' disks: that one, unless it is the user's.
	VolumesGroupName pulumi.StringOutput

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
	args = pointer.OrEmpty(args)
	settings, afterInputs, err := args.Inputs.Fill(ctx, args.Spec)
	if settings.Name = cmp.Or(settings.Name, name); err == nil {
		settings, err = settings.Resolve()
	}
	cluster := &Cluster{}
	if err := register(ctx, "Cluster", name, cluster, err, append(slices.Clone(opts), afterInputs)); err != nil {
		return nil, err
	}
	parent := pulumi.Parent(cluster)
	location := args.Location
	if location != nil {
		location = plainLocation(location)
	}
	checked, err := NewPreflight(ctx, &PreflightArgs{
		Spec:              settings,
		Location:          location,
		ResourceGroupName: arm.MainGroupOf(settings),
		StateStoreName:    lastingName(name, settings) + stateStoreSuffix,
		GroupsPools:       true,
	}, parent)
	if err != nil {
		return nil, err
	}
	if settings, err = settings.OnPodNetwork(checked.PodNetwork); err != nil {
		return nil, err
	}
	// Each part guards its own too. This names all the problems at once, before the first part is changed.
	current, err := createOnlyOf(settings, location, "").guardAttempt(ctx, name, parent, protection(settings.Protect))
	if err != nil {
		return nil, err
	}
	at, err := cluster.newGroup(ctx, name, settings, location, current)
	if err != nil {
		return nil, err
	}
	if err := cluster.newControlPlane(ctx, name, settings, at, checked); err != nil {
		return nil, err
	}
	pools, err := NewNodePools(ctx, name, &NodePoolsArgs{
		Specs:        settings.NodePools,
		SubnetIDs:    cluster.Network.PoolSubnetIDs,
		ControlPlane: cluster.ControlPlane,
	}, parent)
	if err != nil {
		return nil, err
	}
	cluster.NodePools, cluster.Kubeconfig = pools.ByName, after(cluster.ControlPlane.Kubeconfig, pools.Rollout)
	if err := cluster.newAddons(ctx, name, settings, pools.Rollout); err != nil {
		return nil, err
	}
	return cluster, ctx.RegisterResourceOutputs(cluster, pulumi.Map{
		"kubeconfig":    cluster.Kubeconfig,
		"resourceGroup": cluster.ResourceGroupName,
	})
}

const stateStoreSuffix = "-state"

// lastingName starts those of the state store and etcd's disks, which must differ from any other cluster's in the group.
func lastingName(component string, settings spec.Cluster) string {
	if settings.ResourceGroup != "" {
		return settings.Name
	}
	return component
}

// newGroup makes the main group or, beside the user's, one for the volumes. The control plane may write every disk in it.
func (c *Cluster) newGroup(
	ctx *pulumi.Context, name string, settings spec.Cluster, location pulumi.StringInput, current attempt,
) (at Placement, err error) {
	at.Tags = settings.Tags
	args := &resources.ResourceGroupArgs{ResourceGroupName: pulumi.String(naming.MainGroup(settings.Name)), Tags: at.tags()}
	if settings.ResourceGroup != "" {
		args.ResourceGroupName = pulumi.String(arm.VolumesGroup(settings.Name))
	}
	if location != nil {
		args.Location = location
	}
	lifetime, err := current.forGroup(ctx, c, args, settings)
	if err != nil {
		return at, err
	}
	group, err := resources.NewResourceGroup(ctx, name, args, pulumi.Parent(c), lifetime)
	if err != nil {
		return at, err
	}
	// Through the location, everything depends on the group.
	at.ResourceGroupName, at.Location = cmp.Or[pulumi.StringInput](optional(settings.ResourceGroup), group.Name), group.Location
	c.ResourceGroupName, c.VolumesGroupName = at.ResourceGroupName.ToStringOutput(), group.Name
	return at, nil
}

func (c *Cluster) newControlPlane(
	ctx *pulumi.Context, name string, settings spec.Cluster, at Placement, checked *Preflight,
) (err error) {
	parent, lasting := pulumi.Parent(c), lastingName(name, settings)
	members, encryptionSet := settings.ControlPlane, optional(settings.DiskEncryptionSetID)
	if c.Network, err = NewNetwork(ctx, name+"-network", networkArgs(settings, at), parent); err != nil {
		return err
	}
	store := &StateStoreArgs{
		Spec:          settings.StateStore,
		Placement:     at,
		Protect:       settings.Protect,
		ZoneRedundant: len(members.Zones) > 0,
	}
	if settings.StateStore.HasFirewall() {
		store.SubnetIDs = pulumi.StringArray{c.Network.ControlPlaneSubnetID, c.Network.NodeSubnetID}
		for _, pool := range sortedKeys(settings.NodePools) {
			store.SubnetIDs = append(store.SubnetIDs, c.Network.PoolSubnetIDs[pool])
		}
	}
	if c.StateStore, err = NewStateStore(ctx, lasting+stateStoreSuffix, store, parent); err != nil {
		return err
	}
	c.EtcdVolumes, err = NewEtcdVolumes(ctx, lasting+"-etcd", &EtcdVolumesArgs{
		Spec:                settings.Etcd,
		Placement:           at,
		Count:               members.Count,
		Zones:               members.Zones,
		Protect:             settings.Protect,
		DiskEncryptionSetID: encryptionSet,
	}, parent)
	if err != nil {
		return err
	}
	c.ControlPlane, err = NewControlPlane(ctx, name+"-control-plane", &ControlPlaneArgs{
		Spec:                members,
		Common:              settings.Common(),
		Placement:           at,
		StateStore:          c.StateStore,
		EtcdVolumes:         c.EtcdVolumes,
		SubnetID:            c.Network.ControlPlaneSubnetID,
		SubnetCIDR:          c.Network.ControlPlaneSubnetCIDR,
		NodeSubnetID:        c.Network.NodeSubnetID,
		RouteTableID:        c.Network.RouteTableID,
		DiskEncryptionSetID: encryptionSet,
		Volumes:             *settings.Addons.AzureDisk.Enabled,
		VolumesGroupName:    c.VolumesGroupName,
		OwnVolumesGroup:     true,
		Snapshots:           *settings.Addons.Snapshots.Enabled,
		Preflight:           checked,
		OwnRouteTable:       !settings.Network.IsBorrowed(),
	}, parent)
	return err
}

func networkArgs(settings spec.Cluster, at Placement) *NetworkArgs {
	args := &NetworkArgs{
		Spec:      settings.Network,
		NodePools: settings.NodePools,
		Placement: at,
		Protect:   settings.Protect,
	}
	if endpoints := args.Spec.ServiceEndpoints; settings.StateStore.HasFirewall() && !args.Spec.IsBorrowed() &&
		!slices.ContainsFunc(endpoints, arm.IsStorageEndpoint) {
		args.Spec.ServiceEndpoints = append(slices.Clone(endpoints), arm.StorageEndpoint)
	}
	return args
}
