package cloud

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/google/uuid"
)

// machineState is what a VM or an instance was started with, and whether it runs.
type machineState struct {
	vmID, computerName string
	nicID              string
	customData         []byte
	// model is the scale set's that an instance was made from or upgraded to.
	model                       string
	boots                       int
	off, deallocated, isWindows bool
	// commands are the names of all Run Commands that it has been given.
	commands []string
	// extension is the state of an instance's custom script.
	extension *armcompute.VirtualMachineExtensionInstanceView
	// hollow is an instance that is never booted, for a simulation to speak for.
	hollow bool
	notice *notice
}

var (
	machineName = regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,62}\w)?$`)
	hostName    = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]{0,62}[a-zA-Z0-9])?$`)
)

func defineMachines() {
	define("Microsoft.Compute/virtualMachines", rules[armcompute.VirtualMachine]{
		name: machineName,
		admit: func(c *change, old, vm *armcompute.VirtualMachine) error {
			err := admitVM(c, old, vm)
			if err != nil && old == nil {
				c.reserveNICs(vm)
			}
			return err
		},
		fixed: []string{
			"properties.osProfile", "properties.availabilitySet", "properties.priority", "properties.networkProfile",
			"properties.storageProfile.imageReference", "properties.storageProfile.osDisk", "plan",
			"properties.securityProfile",
		},
		present: presentVM,
	})
}

func presentVM(c *Cloud, vm *armcompute.VirtualMachine) {
	given, machine := vm.Properties, value(value(c.find(*vm.ID)).machine)
	given.OSProfile.CustomData = nil
	given.InstanceView = &armcompute.VirtualMachineInstanceView{
		PlatformFaultDomain: new(int32(0)),
		Statuses:            c.statuses(vm.ID),
	}
	// Azure sets these some time after the VM was made.
	if linux := given.OSProfile.LinuxConfiguration; len(machine.commands) > 0 && linux != nil {
		linux.EnableVMAgentPlatformUpdates = new(true)
		linux.PatchSettings = &armcompute.LinuxPatchSettings{PatchMode: new(armcompute.LinuxVMGuestPatchModeImageDefault)}
	}
	for _, attached := range given.StorageProfile.DataDisks {
		attached.DiskSizeGB = c.sizeOfAttached(attached)
	}
	if system := given.StorageProfile.OSDisk; machine.deallocated {
		system.DiskSizeGB = nil
	} else {
		ensure(&system.ManagedDisk).StorageAccountType = new(armcompute.StorageAccountTypesPremiumLRS)
	}
}

// keepAzuresOwn lets an update send back what Azure has added to a VM, and leave out what it has dropped.
func keepAzuresOwn(old, vm *armcompute.VirtualMachineProperties) {
	if linux := vm.OSProfile.LinuxConfiguration; linux != nil {
		linux.EnableVMAgentPlatformUpdates, linux.PatchSettings = nil, nil
	}
	system := ensure(&vm.StorageProfile.OSDisk)
	if system.ManagedDisk != nil {
		if system.ManagedDisk.StorageAccountType = nil; system.ManagedDisk.DiskEncryptionSet == nil {
			system.ManagedDisk = nil
		}
	}
	if old != nil {
		system.DiskSizeGB = cmp.Or(system.DiskSizeGB, old.StorageProfile.OSDisk.DiskSizeGB)
	}
}

func sizeOf(vm *armcompute.VirtualMachine) size {
	return sizes[strings.ToLower(string(*vm.Properties.HardwareProfile.VMSize))]
}

func admitVM(c *change, old, vm *armcompute.VirtualMachine) error {
	given := ensure(&vm.Properties)
	os, storage := ensure(&given.OSProfile), ensure(&given.StorageProfile)
	nics, system := value(given.NetworkProfile).NetworkInterfaces, value(storage.OSDisk)
	if len(nics) != 1 || get[armnetwork.Interface](c.Cloud, nics[0].ID) == nil {
		return unsupported("VMs with other than one NIC")
	}
	customData, err := c.checkProfile(profile{
		size:            string(value(value(given.HardwareProfile).VMSize)),
		location:        *vm.Location,
		zones:           vm.Zones,
		image:           storage.ImageReference,
		plan:            vm.Plan,
		diskGB:          system.DiskSizeGB,
		ephemeral:       system.DiffDiskSettings,
		caching:         system.Caching,
		encryptionSet:   value(system.ManagedDisk).DiskEncryptionSet,
		security:        given.SecurityProfile,
		secrets:         os.Secrets,
		isAccelerated:   value(get[armnetwork.Interface](c.Cloud, nics[0].ID).Properties.EnableAcceleratedNetworking),
		admin:           value(os.AdminUsername),
		linux:           os.LinuxConfiguration,
		encodedBootData: value(os.CustomData),
	})
	if _, noticeErr := terminateNotice(given.ScheduledEventsProfile); cmp.Or(err, noticeErr) != nil {
		return cmp.Or(err, noticeErr)
	}
	switch {
	case !hostName.MatchString(value(os.ComputerName)):
		return invalid("InvalidParameter", "'%s' is not a valid Linux host name.", value(os.ComputerName))
	case len(vm.Zones) > 1 || (len(vm.Zones) > 0 && given.AvailabilitySet != nil):
		return invalid("InvalidParameter", "A VM is in one zone, in an availability set, or in neither.")
	case value(system.DeleteOption) != armcompute.DiskDeleteOptionTypesDelete:
		return unsupported("system disks that outlive their VM")
	case old != nil && (sizeOf(old).nvme != sizeOf(vm).nvme || (sizeOf(old).temporaryGB > 0) != (sizeOf(vm).temporaryGB > 0)):
		return refuse(http.StatusConflict, "OperationNotAllowed",
			"A VM cannot be resized to another disk controller, nor between sizes with and without a temporary disk.")
	case !c.fitsAvailabilitySet(value(given.AvailabilitySet).ID, sizeOf(vm)):
		return refuse(http.StatusConflict, "AllocationFailed", "The availability set's hardware does not have this size.")
	case len(vm.Resources) > 0 || given.UserData != nil || os.WindowsConfiguration != nil:
		return unsupported("extensions, user data and Windows on a standalone VM")
	}
	if holder := c.vmWithNIC(nics[0].ID); holder != nil && !sameID(holder.ID, vm.ID) {
		return invalid("NicInUse", "The NIC is used by %s.", *holder.Name)
	}
	for _, attached := range storage.DataDisks {
		if err := cmp.Or(checkLUNs(vmHolder(vm)), c.checkAttachment(vmHolder(vm), attached)); err != nil {
			return err
		}
		if size := attached.DiskSizeGB; size != nil && *size != value(c.sizeOfAttached(attached)) {
			return refuse(http.StatusConflict, "ResizeDiskError",
				"Managed disk resize via Virtual Machine '%s' is not allowed. Resize the disk resource instead.", *vm.Name)
		}
	}

	if err := c.checkQuota(c.record.model, vm); err != nil {
		return err
	}
	c.noteAttachments(storage.DataDisks)

	keepAzuresOwn(value(old).Properties, given)
	if old == nil {
		if _, err := c.exactVersion(storage.ImageReference); err != nil {
			return err
		}
		c.record.machine = &machineState{
			vmID:         uuid.NewString(),
			computerName: *os.ComputerName,
			nicID:        *nics[0].ID,
			customData:   customData,
		}
	} else if unchanged(old, vm, "properties.hardwareProfile") != nil {
		c.stored = func() error { c.record.machine.boots++; return nil }
	}
	given.VMID, given.InstanceView = &c.record.machine.vmID, nil
	c.work = func(ctx context.Context) error { return c.awaitBoot(ctx, *given.VMID) }
	return nil
}

func (c *Cloud) reserveNICs(failed *armcompute.VirtualMachine) {
	for _, reference := range value(failed.Properties.NetworkProfile).NetworkInterfaces {
		if nic := c.find(value(reference.ID)); nic != nil {
			nic.reservedUntil = time.Now().Add(3 * time.Minute)
		}
	}
}

func (c *Cloud) vmWithNIC(id *string) *armcompute.VirtualMachine {
	for _, vm := range all[armcompute.VirtualMachine](c, subscription) {
		if sameID(vm.Properties.NetworkProfile.NetworkInterfaces[0].ID, id) {
			return vm
		}
	}
	return nil
}

func (c *Cloud) statuses(id *string) []*armcompute.InstanceViewStatus {
	power := "PowerState/running"
	if stored := c.find(*id); stored != nil && stored.machine.deallocated {
		power = "PowerState/deallocated"
	} else if stored == nil || stored.machine.off {
		power = "PowerState/stopped"
	}
	return []*armcompute.InstanceViewStatus{{Code: new("ProvisioningState/succeeded")}, {Code: &power}}
}

func (c *Cloud) awaitBoot(ctx context.Context, vmIDs ...string) error {
	for _, vmID := range vmIDs {
		if c.Hardware == nil {
			break
		}
		if err := c.Hardware.AwaitBoot(ctx, vmID); err != nil {
			return refuse(http.StatusOK, "OSProvisioningClientError", "The machine did not boot: %v.", err)
		}
	}
	return nil
}

// MachineID returns the vmId of the machine with this host name.
func (c *Cloud) MachineID(name string) (id string, others []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, stored := range c.under(subscription) {
		if stored.machine == nil {
			continue
		}
		if strings.EqualFold(stored.machine.computerName, name) {
			return stored.machine.vmID, nil
		}
		others = append(others, strings.ToLower(stored.machine.computerName))
	}
	return "", others
}
