package cloud

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/google/uuid"
)

const (
	scaleSetType    = "Microsoft.Compute/virtualMachineScaleSets"
	instanceType    = scaleSetType + "/virtualMachines"
	instanceNICType = instanceType + "/networkInterfaces"
)

var namePrefix = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9.-]{0,57}$`)

func defineScaleSets() {
	define(scaleSetType, rules[armcompute.VirtualMachineScaleSet]{
		name:   machineName,
		merges: true,
		admit:  admitScaleSet,
		fixed: []string{
			"properties.orchestrationMode", "properties.virtualMachineProfile.priority",
			"properties.virtualMachineProfile.osProfile.computerNamePrefix",
			"properties.virtualMachineProfile.storageProfile.osDisk.managedDisk",
		},
		present: func(_ *Cloud, set *armcompute.VirtualMachineScaleSet) {
			set.Properties.VirtualMachineProfile.OSProfile.CustomData = nil
			set.Properties.VirtualMachineProfile.OSProfile.AdminPassword = nil
			for _, extension := range value(set.Properties.VirtualMachineProfile.ExtensionProfile).Extensions {
				extension.Properties.ProtectedSettings = nil
			}
		},
	})
	define(instanceType, rules[armcompute.VirtualMachineScaleSetVM]{
		present: func(c *Cloud, instance *armcompute.VirtualMachineScaleSetVM) {
			set := get[armcompute.VirtualMachineScaleSet](c, new(parentID(*instance.ID)))
			instance.Tags = set.Tags
			model := set.Properties.VirtualMachineProfile
			instance.Properties.HardwareProfile = &armcompute.HardwareProfile{
				VMSize: new(armcompute.VirtualMachineSizeTypes(*set.SKU.Name)),
			}
			instance.Properties.OSProfile.AdminUsername = model.OSProfile.AdminUsername
			instance.Properties.NetworkProfileConfiguration = &armcompute.VirtualMachineScaleSetVMNetworkProfileConfiguration{
				NetworkInterfaceConfigurations: model.NetworkProfile.NetworkInterfaceConfigurations,
			}
			instance.Properties.LatestModelApplied = new(c.find(*instance.ID).machine.model == modelOf(set))
			instance.Properties.InstanceView = &armcompute.VirtualMachineScaleSetVMInstanceView{
				PlatformFaultDomain: new(int32(0)),
				Statuses:            c.statuses(instance.ID),
			}
			if extension := c.find(*instance.ID).machine.extension; extension != nil {
				instance.Properties.InstanceView.Extensions = []*armcompute.VirtualMachineExtensionInstanceView{extension}
			}
		},
	})
	define(instanceNICType, rules[armnetwork.Interface]{})
}

func admitScaleSet(c *change, old, set *armcompute.VirtualMachineScaleSet) error {
	given := ensure(&set.Properties)
	model := ensure(&given.VirtualMachineProfile)
	os, storage := ensure(&model.OSProfile), ensure(&model.StorageProfile)
	nics, system := value(model.NetworkProfile).NetworkInterfaceConfigurations, value(storage.OSDisk)
	if len(nics) != 1 || len(value(nics[0].Properties).IPConfigurations) != 1 {
		return unsupported("scale sets with other than one IP configuration")
	}
	customData, err := c.checkProfile(profile{
		size:            value(value(set.SKU).Name),
		location:        *set.Location,
		zones:           set.Zones,
		image:           storage.ImageReference,
		plan:            set.Plan,
		diskGB:          system.DiskSizeGB,
		ephemeral:       system.DiffDiskSettings,
		caching:         system.Caching,
		encryptionSet:   value(system.ManagedDisk).DiskEncryptionSet,
		security:        model.SecurityProfile,
		secrets:         os.Secrets,
		isAccelerated:   value(nics[0].Properties.EnableAcceleratedNetworking),
		isSpot:          value(model.Priority) == armcompute.VirtualMachinePriorityTypesSpot,
		admin:           value(os.AdminUsername),
		linux:           os.LinuxConfiguration,
		encodedBootData: value(os.CustomData),
		isWindows:       os.WindowsConfiguration != nil,
		password:        value(os.AdminPassword),
	})
	if err == nil && os.WindowsConfiguration != nil {
		err = c.checkWindowsSet(set)
	}
	if err != nil {
		return err
	}
	script, err := c.checkExtensions(model.ExtensionProfile, os.WindowsConfiguration != nil)
	if err := cmp.Or(err, checkPriority(set), c.checkOwnDisks(set)); err != nil {
		return err
	}
	switch capacity := set.SKU.Capacity; {
	case capacity == nil:
		return invalid("InvalidParameter", "Required parameter 'sku.capacity' is missing (null).")
	case *capacity < 0 || *capacity > 1000 ||
		(*capacity > 100 && (given.SinglePlacementGroup == nil || *given.SinglePlacementGroup)):
		return invalid("InvalidParameter", "The capacity must be from 0 to 1000, or to 100 in a single placement group.")
	case !namePrefix.MatchString(value(os.ComputerNamePrefix)):
		return invalid("InvalidParameter", "A Linux computer name prefix has 1 to 58 letters, digits, dots and hyphens.")
	case value(given.UpgradePolicy).Mode == nil:
		return invalid("InvalidParameter", "Required parameter 'upgradePolicy' is missing (null).")
	case given.ZoneBalance != nil && len(set.Zones) < 2:
		return invalid("InvalidParameter", "zoneBalance needs two or more zones.")
	case value(given.OrchestrationMode) != armcompute.OrchestrationModeUniform ||
		*given.UpgradePolicy.Mode != armcompute.UpgradeModeManual ||
		given.Overprovision == nil || *given.Overprovision:
		return unsupported("scale sets other than Uniform ones with manual upgrades and overprovision set to false")
	}
	if err := cmp.Or(c.checkSetsImage(old, set), c.checkQuota(c.record.model, set)); err != nil {
		return err
	}
	given.UniqueID = new(uuid.NewString())
	if old != nil {
		given.UniqueID = old.Properties.UniqueID
	}

	var started []*record
	c.stored = func() (err error) {
		started, err = c.resize(c.record, set, customData)
		return err
	}
	c.work = func(ctx context.Context) error { return c.provision(ctx, script, started) }
	return nil
}

func modelOf(set *armcompute.VirtualMachineScaleSet) string {
	return fmt.Sprint(*set.SKU.Name, toDocument(set.Properties.VirtualMachineProfile))
}

// resize matches the instances to the capacity. Like Azure, it deletes the newest with no drain, and
// leaves those that remain on the model that they were made from.
func (c *Cloud) resize(
	stored *record, set *armcompute.VirtualMachineScaleSet, customData []byte,
) (started []*record, err error) {
	instances := slices.DeleteFunc(all[armcompute.VirtualMachineScaleSetVM](c, *set.ID),
		func(instance *armcompute.VirtualMachineScaleSetVM) bool {
			return c.find(*instance.ID).state == "Deleting"
		})
	slices.SortFunc(instances, func(a, b *armcompute.VirtualMachineScaleSetVM) int {
		return cmp.Or(len(*a.InstanceID)-len(*b.InstanceID), strings.Compare(*a.InstanceID, *b.InstanceID))
	})
	capacity := int(*set.SKU.Capacity)
	for _, surplus := range instances[min(capacity, len(instances)):] {
		c.dismiss(c.find(*surplus.ID))
	}
	for range capacity - len(instances) {
		// Azure promises no order. Skipping numbers brings letters into host names early, as in old pools.
		const stride = 5
		machine, err := c.addInstance(set, stored.nextInstance*stride, customData)
		if err != nil {
			return nil, err
		}
		stored.nextInstance++
		if machine.hollow = c.isHollow(set); !machine.hollow {
			instance := c.find(parentID(machine.nicID))
			instance.state, started = "Creating", append(started, instance)
		}
	}
	return started, nil
}

func (c *Cloud) addInstance(
	set *armcompute.VirtualMachineScaleSet, number int, customData []byte,
) (*machineState, error) {
	model := set.Properties.VirtualMachineProfile
	template := model.NetworkProfile.NetworkInterfaceConfigurations[0]
	id := fmt.Sprintf("%s/virtualMachines/%d", *set.ID, number)
	machine := &machineState{
		vmID:       uuid.NewString(),
		nicID:      id + "/networkInterfaces/" + value(template.Name),
		customData: customData,
		model:      modelOf(set),
		isWindows:  model.OSProfile.WindowsConfiguration != nil,
		computerName: fmt.Sprintf("%s%06s", *model.OSProfile.ComputerNamePrefix,
			strings.ToUpper(strconv.FormatInt(int64(number), 36))),
	}

	ipTemplate := template.Properties.IPConfigurations[0]
	config := &armnetwork.InterfaceIPConfigurationPropertiesFormat{
		Primary: new(true),
		Subnet:  &armnetwork.Subnet{ID: value(value(ipTemplate.Properties).Subnet).ID},
	}
	if err := c.assignAddress(machine.nicID, config.Subnet.ID, &config.PrivateIPAddress, nil); err != nil {
		return nil, err
	}
	for _, pool := range ipTemplate.Properties.LoadBalancerBackendAddressPools {
		config.LoadBalancerBackendAddressPools = append(config.LoadBalancerBackendAddressPools,
			&armnetwork.BackendAddressPool{ID: pool.ID})
	}
	nic := &armnetwork.Interface{
		ID:   &machine.nicID,
		Name: template.Name,
		Properties: &armnetwork.InterfacePropertiesFormat{
			Primary:            new(true),
			EnableIPForwarding: template.Properties.EnableIPForwarding,
			VirtualMachine:     &armnetwork.SubResource{ID: &id},
			IPConfigurations: []*armnetwork.InterfaceIPConfiguration{{
				ID:         new(machine.nicID + "/ipConfigurations/" + value(ipTemplate.Name)),
				Name:       ipTemplate.Name,
				Properties: config,
			}},
		},
	}
	if group := template.Properties.NetworkSecurityGroup; group != nil {
		nic.Properties.NetworkSecurityGroup = &armnetwork.SecurityGroup{ID: group.ID}
	}
	instance := &armcompute.VirtualMachineScaleSetVM{
		ID:         &id,
		Name:       new(fmt.Sprintf("%s_%d", *set.Name, number)),
		InstanceID: new(strconv.Itoa(number)),
		Location:   set.Location,
		SKU:        &armcompute.SKU{Name: set.SKU.Name},
		Zones:      c.emptiestZone(set),
		Properties: &armcompute.VirtualMachineScaleSetVMProperties{
			VMID:      &machine.vmID,
			OSProfile: &armcompute.OSProfile{ComputerName: &machine.computerName},
			StorageProfile: &armcompute.StorageProfile{
				ImageReference: c.instancesImage(set),
				DataDisks:      ownDisks(set, fmt.Sprintf("%s_%d", *set.Name, number)),
			},
			NetworkProfile: &armcompute.NetworkProfile{
				NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{ID: &machine.nicID}},
			},
		},
	}
	c.add(machine.nicID, nic)
	c.add(id, instance).machine = machine
	return machine, nil
}

func (c *Cloud) emptiestZone(set *armcompute.VirtualMachineScaleSet) []*string {
	if len(set.Zones) == 0 {
		return nil
	}
	counts := map[string]int{}
	for _, instance := range all[armcompute.VirtualMachineScaleSetVM](c, *set.ID) {
		counts[*instance.Zones[0]]++
	}
	return []*string{slices.MinFunc(set.Zones, func(a, b *string) int { return counts[*a] - counts[*b] })}
}
