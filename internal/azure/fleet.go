package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Set is one of the cluster's scale sets.
type Set struct {
	Name string
	// UniqueID differs from that of an earlier set of the same name.
	UniqueID string
	Size     string
	Zones    []string
	Windows  bool
	Tags     map[string]string
	// Image is that of its next workers. It is zero unless it is from the marketplace.
	Image marketplace.URN
	// Capacity falls with each worker that is deleted or evicted.
	Capacity int

	hasExtensions bool
	revision      string
}

// Machine is a control-plane VM or, if it has a Set, a worker.
type Machine struct {
	// Name is the Node's.
	Name       string
	ProviderID string
	VMID       string
	Set        string
	InstanceID string
	Size       string
	// Zone is the value of the Node's zone label.
	Zone    string
	Address netip.Addr
	Windows bool
	// OwnAddressOnly says that a worker's NIC has no IP forwarding. It is known with the address.
	OwnAddressOnly bool
	// Image is set for a control-plane VM from the marketplace.
	Image marketplace.URN
	// Stopped is always false for a worker, except to [InspectFleet].
	Stopped bool
	// Creating says that Azure is still setting a worker up, of which its extensions are part.
	Creating bool
	// FailedExtensions has what each of them has reported, by name.
	FailedExtensions map[string]string
	// Volumes are the disks that are attached to a worker, apart from its pool's own.
	Volumes []reach.Volume
	// AvailabilityZone is a worker's number for it, or empty.
	AvailabilityZone string
}

// Fleet reads and changes the machines in a cluster's nodes group.
type Fleet struct {
	cluster, group, location string
	subscription             string
	routeTableID             string
	securityGroup            string
	listings                 map[string]listing
	showsPower               bool

	manager        *arm.Client
	vms            *armcompute.VirtualMachinesClient
	sets           *armcompute.VirtualMachineScaleSetsClient
	instances      *armcompute.VirtualMachineScaleSetVMsClient
	nics           *armnetwork.InterfacesClient
	balancers      *armnetwork.LoadBalancersClient
	routeTables    *armnetwork.RouteTablesClient
	publicIPs      *armnetwork.PublicIPAddressesClient
	securityGroups *armnetwork.SecurityGroupsClient
}

// NewFleet connects a member to Resource Manager.
func NewFleet(config nodeconfig.Config, credential azcore.TokenCredential) (*Fleet, error) {
	fleet := &Fleet{
		cluster:       config.Cluster.Name,
		group:         config.Azure.NodeResourceGroup,
		location:      config.Azure.Location,
		routeTableID:  config.ControlPlane.RouteTableID,
		securityGroup: config.ControlPlane.NodeSecurityGroup,
	}
	return fleet, fleet.connect(config.Azure.SubscriptionID, credential,
		clientOptions(`"Lazuli nodes", "Lazuli network" or "Lazuli catalog"`))
}

// InspectFleet connects a person, who waits for no role and wants to know which machines are stopped.
func InspectFleet(cluster, subscription, location string, credential azcore.TokenCredential) (*Fleet, error) {
	fleet := &Fleet{cluster: cluster, group: naming.NodesGroup(cluster), location: location, showsPower: true}
	return fleet, fleet.connect(subscription, credential, policy.ClientOptions{})
}

func (f *Fleet) connect(subscription string, credential azcore.TokenCredential, common policy.ClientOptions) error {
	common.PerRetryPolicies = append(common.PerRetryPolicies, &throttling{retryAt: map[string]time.Time{}})
	common.Retry.ShouldRetry = retry.IsTransient
	options := &arm.ClientOptions{ClientOptions: common, DisableRPRegistration: true}
	var errs [9]error
	f.subscription = subscription
	f.vms, errs[0] = armcompute.NewVirtualMachinesClient(subscription, credential, options)
	f.sets, errs[1] = armcompute.NewVirtualMachineScaleSetsClient(subscription, credential, options)
	f.instances, errs[2] = armcompute.NewVirtualMachineScaleSetVMsClient(subscription, credential, options)
	f.nics, errs[3] = armnetwork.NewInterfacesClient(subscription, credential, options)
	f.balancers, errs[4] = armnetwork.NewLoadBalancersClient(subscription, credential, options)
	f.routeTables, errs[5] = armnetwork.NewRouteTablesClient(subscription, credential, options)
	f.publicIPs, errs[6] = armnetwork.NewPublicIPAddressesClient(subscription, credential, options)
	f.securityGroups, errs[7] = armnetwork.NewSecurityGroupsClient(subscription, credential, options)
	f.manager, errs[8] = arm.NewClient("lazuli", "v1.0.0", credential, options)
	return errors.Join(errs[:]...)
}

// Sets lists the scale sets that carry this cluster's tag.
func (f *Fleet) Sets(ctx context.Context) ([]Set, error) {
	var sets []Set
	err := eachPage(ctx, f.sets.NewListPager(f.group, nil),
		func(page armcompute.VirtualMachineScaleSetsClientListResponse) {
			for _, set := range page.Value {
				tags := map[string]string{}
				for name, text := range set.Tags {
					tags[name] = value(text)
				}
				if tags[naming.ClusterTag] == f.cluster {
					profile := value(value(set.Properties).VirtualMachineProfile)
					sets = append(sets, Set{
						Name:          value(set.Name),
						UniqueID:      value(value(set.Properties).UniqueID),
						Size:          value(value(set.SKU).Name),
						Zones:         values(set.Zones),
						Tags:          tags,
						Image:         urnOf(value(profile.StorageProfile).ImageReference),
						Windows:       value(profile.OSProfile).WindowsConfiguration != nil,
						hasExtensions: len(value(profile.ExtensionProfile).Extensions) > 0,
						Capacity:      int(value(value(set.SKU).Capacity)),
						revision:      value(set.Etag),
					})
				}
			}
		})
	return sets, err
}

const deleting = "Deleting"

// ZonesOfDeletions has the zone of each worker that Azure is deleting from a set.
func (f *Fleet) ZonesOfDeletions(ctx context.Context, set Set) (zones []string, err error) {
	err = eachPage(ctx, f.instances.NewListPager(f.group, set.Name, nil),
		func(page armcompute.VirtualMachineScaleSetVMsClientListResponse) {
			for _, instance := range page.Value {
				if value(value(instance.Properties).ProvisioningState) == deleting {
					zones = append(zones, values(instance.Zones)...)
				}
			}
		})
	return zones, err
}

// Instances lists a set's machines, oldest first, without their addresses and without those that are being deleted.
func (f *Fleet) Instances(ctx context.Context, set Set) ([]Machine, error) {
	options := &armcompute.VirtualMachineScaleSetVMsClientListOptions{}
	if len(set.Zones) == 0 || set.hasExtensions || f.showsPower {
		options.Expand = new("instanceView")
	}
	var machines []Machine
	err := eachPage(ctx, f.instances.NewListPager(f.group, set.Name, options),
		func(page armcompute.VirtualMachineScaleSetVMsClientListResponse) {
			for _, instance := range page.Value {
				properties := value(instance.Properties)
				if value(properties.ProvisioningState) == deleting {
					continue
				}
				machines = append(machines, Machine{
					Name:             strings.ToLower(value(value(properties.OSProfile).ComputerName)),
					ProviderID:       naming.ProviderID(value(instance.ID)),
					VMID:             value(properties.VMID),
					Set:              set.Name,
					InstanceID:       value(instance.InstanceID),
					Size:             set.Size,
					Windows:          set.Windows,
					Creating:         value(properties.ProvisioningState) == "Creating",
					FailedExtensions: failedExtensions(value(properties.InstanceView).Extensions),
					Stopped:          isStopped(value(properties.InstanceView).Statuses),
					Volumes:          volumesAmong(value(properties.StorageProfile).DataDisks),
					AvailabilityZone: strings.Join(values(instance.Zones), ""),
					Zone:             f.zone(instance.Zones, value(properties.InstanceView).PlatformFaultDomain),
				})
			}
		})
	slices.SortFunc(machines, func(a, b Machine) int {
		return cmp.Or(len(a.InstanceID)-len(b.InstanceID), strings.Compare(a.InstanceID, b.InstanceID))
	})
	return machines, err
}

// Member reads a control-plane VM.
func (f *Fleet) Member(ctx context.Context, member nodeconfig.Member) (Machine, error) {
	vm, err := f.vms.Get(ctx, f.group, member.Name, &armcompute.VirtualMachinesClientGetOptions{
		Expand: new(armcompute.InstanceViewTypesInstanceView),
	})
	if err != nil {
		return Machine{}, err
	}
	properties := value(vm.Properties)
	return Machine{
		Name:       member.Name,
		ProviderID: naming.ProviderID(value(vm.ID)),
		VMID:       value(properties.VMID),
		Size:       string(value(value(properties.HardwareProfile).VMSize)),
		Zone:       f.zone(vm.Zones, value(properties.InstanceView).PlatformFaultDomain),
		Address:    member.Address,
		Image:      urnOf(value(properties.StorageProfile).ImageReference),
		Stopped:    isStopped(value(properties.InstanceView).Statuses),
	}, nil
}

// HasMember reports whether a control-plane VM exists.
func (f *Fleet) HasMember(ctx context.Context, member nodeconfig.Member) (bool, error) {
	_, err := f.vms.Get(ctx, f.group, member.Name, nil)
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok && refusal.StatusCode == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

func failedExtensions(views []*armcompute.VirtualMachineExtensionInstanceView) (failed map[string]string) {
	for _, view := range views {
		for _, status := range view.Statuses {
			if !strings.HasPrefix(value(status.Code), "ProvisioningState/failed") {
				continue
			}
			if failed == nil {
				failed = map[string]string{}
			}
			failed[value(view.Name)] = strings.TrimSpace(value(status.Message))
		}
	}
	return failed
}

func isStopped(statuses []*armcompute.InstanceViewStatus) bool {
	return slices.ContainsFunc(statuses, func(status *armcompute.InstanceViewStatus) bool {
		return naming.MeansStopped(value(status.Code))
	})
}

// zone follows the cloud controller and the disk driver, which compare their labels with this one.
func (f *Fleet) zone(zones []*string, faultDomain *int32) string {
	if len(zones) > 0 {
		return f.location + "-" + value(zones[0])
	}
	return fmt.Sprint(value(faultDomain))
}

func eachPage[P any](ctx context.Context, pager *runtime.Pager[P], visit func(P)) error {
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}

func value[T any](pointer *T) (zero T) {
	if pointer == nil {
		return zero
	}
	return *pointer
}

func pointers(texts map[string]string) map[string]*string {
	converted := map[string]*string{}
	for key, text := range texts {
		converted[key] = &text
	}
	return converted
}
