package components

import (
	"errors"
	"maps"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// memberMachines registers the members' NICs and VMs.
type memberMachines struct {
	planeScope
	identity     identity
	identityIDs  pulumi.StringArray
	firewall     securityGroup
	backendPools network.BackendAddressPoolArray
	keys         sshKeys
	shape        subscription.Shape
	// customData is nil unless the cluster is new.
	customData pulumi.StringPtrInput
}

// headStart has a new cluster's members apply their config as they boot, while Azure is still starting their gates. A later
// VM must wait for its turn, so it gets none.
func headStart(ctx *pulumi.Context, m *members) pulumi.StringPtrInput {
	if watch := m.gates.monitor; !m.isNewCluster() || watch.HasVMs() || engine.IsOffline(ctx) {
		return nil
	}
	// The engine would delete a VM along with the replaced blob that one of its inputs has come from.
	return engine.Detached(ctx, inBase64(m.gates.script(bootscript.Apply, m.configURL)))
}

// newAvailabilitySet spreads the members over racks where there are no zones to spread them over.
func (m memberMachines) newAvailabilitySet(ctx *pulumi.Context) (compute.SubResourcePtrInput, error) {
	if len(m.args.Spec.Zones) > 0 {
		return nil, nil
	}
	at := m.nodesPlacement()
	set, err := compute.NewAvailabilitySet(ctx, m.name, &compute.AvailabilitySetArgs{
		ResourceGroupName:         at.ResourceGroupName,
		Location:                  at.Location,
		Tags:                      at.tags(),
		Sku:                       compute.SkuArgs{Name: pulumi.String("Aligned")},
		PlatformFaultDomainCount:  pulumi.Int(2), // Many regions have no more.
		PlatformUpdateDomainCount: pulumi.Int(naming.MaxMembers),
		// Azure lists the set's VMs here, which a refresh would take for drift.
	}, m.parent, pulumi.IgnoreChanges([]string{"virtualMachines"}))
	if err != nil {
		return nil, err
	}
	return compute.SubResourceArgs{Id: set.ID()}, nil
}

// shapeOfVM are the inputs that change only with a new VM. Azure refuses to update most of them, and a resize only
// finds out that it is impossible once the member has left service.
var shapeOfVM = []string{
	"hardwareProfile", "storageProfile.imageReference", "storageProfile.osDisk", "plan", "securityProfile",
	"osProfile.computerName", "osProfile.adminUsername", "osProfile.linuxConfiguration", "osProfile.secrets",
	"osProfile.allowExtensionOperations", "osProfile.requireGuestProvisionSignal",
}

const customDataInput = "osProfile.customData"

// allowedChanges has Pulumi replace a member's VM, once it has left service, if the settings ask for another. Otherwise
// Pulumi overlooks its shape. It also reports whether the VM is to have the tag [subscription.NoCustomDataTag].
func (m memberMachines) allowedChanges(
	ctx *pulumi.Context, watch *monitor.Monitor, member string, target pulumi.Resource,
) (changes pulumi.ResourceOption, lacksCustomData bool, err error) {
	if engine.IsOffline(ctx) {
		return pulumi.ReplaceOnChanges(shapeOfVM), false, nil
	}
	live := watch.VM(member)
	if live == nil {
		// If the state still has the VM, an update of its tags would make it again, with the first VM's custom data.
		ignored := pulumi.IgnoreChanges([]string{customDataInput, "tags"})
		return pulumi.Composite(pulumi.ReplaceOnChanges(shapeOfVM), ignored), m.customData == nil, nil
	}
	// Keys that a preview does not know yet are new ones.
	keys, _, err := engine.Await[[]string](ctx, pulumi.StringArray(m.keys).ToStringArrayOutput())
	wanted := m.shape
	wanted.Keys = keys
	if watch.Before.NeedsNewVM(member, live.Shape, wanted, heartbeat.Target(watch.Wanted.Machine)) {
		// New DNS servers change only a tag.
		return pulumi.Composite(pulumi.ReplaceOnChanges(append([]string{"tags"}, shapeOfVM...)),
			watch.WhenRetired(member, target)), true, err
	}
	ignored := slices.Clone(shapeOfVM)
	// An older state may have the custom data of an earlier VM, which no refresh removes and which Azure would refuse.
	if !live.LacksCustomData {
		ignored = append(ignored, customDataInput)
	}
	// A refresh copies the etcd disk's size into the state, and Azure refuses a VM that gives it another than it has. So
	// until the member has come up on settings that may grow the disk, that copy must not be kept.
	beat, hasRun := watch.Before.Beats[member]
	if slices.Contains(live.DataLUNs, layout.EtcdLUN) && (!hasRun || beat.Settings == watch.Wanted.Settings) {
		ignored = append(ignored, "storageProfile.dataDisks")
	}
	return pulumi.IgnoreChanges(ignored), live.LacksCustomData, err
}

// imports take in a member's NIC and VM if the stack's state is from before they were made.
func (m memberMachines) imports(
	ctx *pulumi.Context, watch *monitor.Monitor, name, member string,
) (nic, vm pulumi.ResourceOption, err error) {
	if watch.IsNew() {
		return pulumi.Composite(), pulumi.Composite(), nil
	}
	disks, group := m.args.EtcdVolumes, watch.Before.Group
	nic, nicErr := disks.importIfLacking("azure-native:network:NetworkInterface", name, func() (string, error) {
		live, err := network.LookupNetworkInterface(ctx,
			&network.LookupNetworkInterfaceArgs{ResourceGroupName: group, NetworkInterfaceName: member}, m.parent)
		return *pointer.OrEmpty(pointer.OrEmpty(live).Id), err
	})
	vm, vmErr := disks.importIfLacking("azure-native:compute:VirtualMachine", name, func() (string, error) {
		live, err := compute.LookupVirtualMachine(ctx,
			&compute.LookupVirtualMachineArgs{ResourceGroupName: group, VmName: member}, m.parent)
		return pointer.OrEmpty(live).Id, err
	})
	return nic, vm, errors.Join(nicErr, vmErr)
}

func (m memberMachines) newNIC(
	ctx *pulumi.Context, name string, index int, imported pulumi.ResourceOption,
) (*network.NetworkInterface, error) {
	at, settings := m.nodesPlacement(), m.args.Spec
	host := pulumi.String(naming.Member(m.args.Common.Name, index))
	return network.NewNetworkInterface(ctx, name, &network.NetworkInterfaceArgs{
		ResourceGroupName:           at.ResourceGroupName,
		Location:                    at.Location,
		Tags:                        at.tags(),
		NetworkInterfaceName:        host,
		EnableIPForwarding:          ipForwarding(m.args.Common),
		EnableAcceleratedNetworking: pulumi.Bool(settings.AcceleratedNetworking),
		NetworkSecurityGroup:        network.NetworkSecurityGroupTypeArgs{Id: m.firewall.ID()},
		IpConfigurations: network.NetworkInterfaceIPConfigurationArray{network.NetworkInterfaceIPConfigurationArgs{
			Name:                            pulumi.String("primary"),
			Primary:                         pulumi.Bool(true),
			Subnet:                          network.SubnetTypeArgs{Id: m.args.SubnetID},
			PrivateIPAllocationMethod:       pulumi.String("Static"),
			PrivateIPAddress:                m.memberAddress(index),
			LoadBalancerBackendAddressPools: m.backendPools,
		}},
		// Azure refuses a NIC while a rule of its security group is being written.
	}, m.parent, pulumi.DependsOn(m.firewall.rules), imported)
}

func (m memberMachines) newVM(
	ctx *pulumi.Context,
	name string,
	index int,
	nic *network.NetworkInterface,
	spread compute.SubResourcePtrInput,
	lacksCustomData bool,
	inTurn pulumi.ResourceOption,
) (*compute.VirtualMachine, error) {
	at, settings := m.nodesPlacement(), m.args.Spec
	host := pulumi.String(naming.Member(m.args.Common.Name, index))
	at.Tags = spec.Tags{}
	maps.Copy(at.Tags, m.args.Placement.Tags)
	if servers := m.shape.NameServers; servers != "" {
		at.Tags[subscription.NameServersTag] = servers
	}
	if lacksCustomData {
		at.Tags[subscription.NoCustomDataTag] = "true"
	}
	system := compute.OSDiskArgs{
		CreateOption: pulumi.String("FromImage"),
		DeleteOption: pulumi.String("Delete"),
		DiskSizeGB:   pulumi.Int(settings.OSDisk.SizeGB),
	}
	if encryptionSet := encryptedWith(m.args.DiskEncryptionSetID); encryptionSet != nil {
		system.ManagedDisk = compute.ManagedDiskParametersArgs{DiskEncryptionSet: encryptionSet}
	}
	// Its deletion then waits for the agent, which needs its roles until the end.
	var notice compute.ScheduledEventsProfilePtrInput
	if m.clearsRoutes() {
		notice, inTurn = terminateNotice(), pulumi.Composite(inTurn, pulumi.DependsOn(m.identity.grants))
	}
	return compute.NewVirtualMachine(ctx, name, &compute.VirtualMachineArgs{
		ResourceGroupName:      at.ResourceGroupName,
		Location:               at.Location,
		Tags:                   at.tags(),
		VmName:                 host,
		Zones:                  zoneList(memberZone(settings.Zones, index)),
		AvailabilitySet:        spread,
		ScheduledEventsProfile: notice,
		Plan:                   purchasePlan(settings.Image, settings.ImagePlan),
		SecurityProfile:        securityProfile(settings.TrustedLaunch),
		HardwareProfile:        compute.HardwareProfileArgs{VmSize: pulumi.String(settings.Size)},
		Identity: compute.VirtualMachineIdentityArgs{
			Type:                   compute.ResourceIdentityTypeUserAssigned,
			UserAssignedIdentities: m.identityIDs,
		},
		OsProfile: compute.OSProfileArgs{
			ComputerName:       host,
			AdminUsername:      pulumi.String(adminUser),
			LinuxConfiguration: m.keys.signIn(),
			CustomData:         m.customData,
		},
		NetworkProfile: compute.NetworkProfileArgs{
			NetworkInterfaces: compute.NetworkInterfaceReferenceArray{
				compute.NetworkInterfaceReferenceArgs{Id: nic.ID()},
			},
		},
		StorageProfile: compute.StorageProfileArgs{
			ImageReference: imageReference(ctx, m.shape.Image),
			OsDisk:         system,
			DataDisks: compute.DataDiskArray{compute.DataDiskArgs{
				Lun:          pulumi.Int(layout.EtcdLUN),
				CreateOption: pulumi.String("Attach"),
				DeleteOption: pulumi.String("Detach"),
				ManagedDisk:  compute.ManagedDiskParametersArgs{Id: m.args.EtcdVolumes.disks[index].ID()},
				Caching:      compute.CachingTypesNone, // etcd's promise rests on fsync reaching the disk.
			}},
		},
	}, m.parent, inTurn, pulumi.DeleteBeforeReplace(true))
}
