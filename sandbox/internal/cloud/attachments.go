package cloud

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

// holder is a VM or an instance, as far as disks go.
type holder struct {
	id    *string
	size  size
	zones []*string
	disks []*armcompute.DataDisk
}

func vmHolder(vm *armcompute.VirtualMachine) holder {
	return holder{
		vm.ID,
		sizes[strings.ToLower(string(*vm.Properties.HardwareProfile.VMSize))],
		vm.Zones,
		vm.Properties.StorageProfile.DataDisks,
	}
}

func holderOf(machine *record) holder {
	if instance, ok := machine.model.(*armcompute.VirtualMachineScaleSetVM); ok {
		return holder{
			instance.ID,
			sizes[strings.ToLower(*instance.SKU.Name)],
			instance.Zones,
			instance.Properties.StorageProfile.DataDisks,
		}
	}
	return vmHolder(machine.model.(*armcompute.VirtualMachine))
}

// machineWithDisk returns the ID of the VM or instance that a disk is attached to, or nil.
func (c *Cloud) machineWithDisk(id *string) *string {
	for _, stored := range c.under(subscription) {
		if stored.machine != nil && slices.ContainsFunc(holderOf(stored).disks,
			func(attached *armcompute.DataDisk) bool { return sameID(attached.ManagedDisk.ID, id) }) {
			return &stored.id
		}
	}
	return nil
}

// isOwn is true of a disk that an instance has from its set's model. It is no resource, and goes with the instance.
func isOwn(attached *armcompute.DataDisk) bool {
	return value(attached.CreateOption) == armcompute.DiskCreateOptionTypesEmpty
}

func checkDiskFits(machine holder, sku string, caching *armcompute.CachingTypes) error {
	switch {
	case strings.HasPrefix(sku, "Premium") && !machine.size.premium:
		return invalid("InvalidParameter", "The size %s does not support premium storage.", machine.size.name)
	case strings.HasPrefix(sku, "PremiumV2") &&
		(len(machine.zones) == 0 || value(caching) != armcompute.CachingTypesNone):
		return invalid("InvalidParameter", "A Premium SSD v2 needs a machine in a zone, and the caching None.")
	}
	return nil
}

func checkLUNs(machine holder) error {
	if len(machine.disks) > machine.size.dataDisks {
		return refuse(http.StatusConflict, "OperationNotAllowed", "The size %s takes at most %d data disks.",
			machine.size.name, machine.size.dataDisks)
	}
	luns := map[int32]bool{}
	for _, attached := range machine.disks {
		if attached.Lun == nil || luns[*attached.Lun] || *attached.Lun < 0 || *attached.Lun > 63 {
			return invalid("InvalidParameter", "Each data disk needs a LUN of its own, from 0 to 63.")
		}
		luns[*attached.Lun] = true
	}
	return nil
}

func (c *Cloud) checkAttachment(machine holder, attached *armcompute.DataDisk) error {
	disk := get[armcompute.Disk](c, value(attached.ManagedDisk).ID)
	if disk == nil || value(attached.CreateOption) != armcompute.DiskCreateOptionTypesAttach ||
		value(attached.DeleteOption) == armcompute.DiskDeleteOptionTypesDelete {
		return unsupported("attaching other than existing disks that outlive their machine")
	}
	sku := string(*disk.SKU.Name)
	attached.ManagedDisk.StorageAccountType = new(armcompute.StorageAccountTypes(sku)) // Azure fills it in.
	switch other := c.machineWithDisk(disk.ID); {
	case other != nil && !sameID(other, machine.id):
		return refuse(http.StatusConflict, "OperationNotAllowed", "Disk %s is attached to %s.", *disk.Name, *other)
	case !strings.HasSuffix(sku, "ZRS") && !slices.Equal(values(disk.Zones...), values(machine.zones...)):
		return invalid("BadRequest", "Disk %s cannot be attached to a VM in another zone.", *disk.Name)
	}
	return checkDiskFits(machine, sku, attached.Caching)
}

func (c *Cloud) sizeOfAttached(attached *armcompute.DataDisk) *int32 {
	return value(value(get[armcompute.Disk](c, attached.ManagedDisk.ID)).Properties).DiskSizeGB
}

// noteAttachments is for a machine's disks before they are stored. The time of one that is new outlasts the machine.
func (c *Cloud) noteAttachments(disks []*armcompute.DataDisk) {
	for _, attached := range disks {
		if disk := get[armcompute.Disk](c, value(attached.ManagedDisk).ID); disk != nil && c.machineWithDisk(disk.ID) == nil {
			disk.Properties.LastOwnershipUpdateTime = new(time.Now())
		}
	}
}

// ownDisks are those that a set's model gives the instance of this name.
func ownDisks(set *armcompute.VirtualMachineScaleSet, instance string) (disks []*armcompute.DataDisk) {
	for _, model := range set.Properties.VirtualMachineProfile.StorageProfile.DataDisks {
		name := fmt.Sprintf("%s_disk%d", instance, value(model.Lun))
		disks = append(disks, &armcompute.DataDisk{
			Name:         &name,
			Lun:          model.Lun,
			CreateOption: model.CreateOption,
			DiskSizeGB:   model.DiskSizeGB,
			Caching:      model.Caching,
			ManagedDisk: &armcompute.ManagedDiskParameters{
				ID: new(groupID(*set.ID) + "/providers/Microsoft.Compute/disks/" + name),
			},
		})
	}
	return disks
}

func (c *Cloud) checkOwnDisks(set *armcompute.VirtualMachineScaleSet) error {
	machine := holder{size: sizes[strings.ToLower(*set.SKU.Name)], zones: set.Zones, disks: ownDisks(set, "")}
	for i, model := range set.Properties.VirtualMachineProfile.StorageProfile.DataDisks {
		managed := value(model.ManagedDisk)
		sku := string(value(managed.StorageAccountType))
		switch {
		case !isOwn(machine.disks[i]) || value(model.DiskSizeGB) < 1:
			return invalid("InvalidParameter", "A scale set's data disk must be Empty, and have a size.")
		case strings.HasSuffix(sku, "ZRS") && !regions[*set.Location]:
			return invalid("InvalidParameter", "%s is not available in %s.", sku, *set.Location)
		}
		if err := checkDiskFits(machine, sku, model.Caching); err != nil {
			return err
		}
		if err := c.checkEncryptionSet(value(managed.DiskEncryptionSet).ID, *set.Location); err != nil {
			return err
		}
	}
	return checkLUNs(machine)
}

// updateInstance takes a new list of data disks, which is the whole truth.
func (c *Cloud) updateInstance(request call, stored *record) (reply, error) {
	var update armcompute.VirtualMachineScaleSetVM
	if err := decodeStrictly(request.body, &update); err != nil {
		return reply{}, err
	}
	storage := value(update.Properties).StorageProfile
	if len(properties(request.body)) != 1 || storage == nil {
		return reply{}, unsupported("changing more of an instance than its data disks")
	}
	before, machine := holderOf(stored).disks, holderOf(stored)
	machine.disks = slices.DeleteFunc(storage.DataDisks, func(attached *armcompute.DataDisk) bool {
		return value(attached.ToBeDetached)
	})
	for i, attached := range machine.disks {
		id := value(attached.ManagedDisk).ID
		if kept := slices.IndexFunc(before, func(old *armcompute.DataDisk) bool {
			return sameID(old.ManagedDisk.ID, id)
		}); kept >= 0 {
			machine.disks[i] = before[kept]
			continue
		}
		if err := c.checkReferences(request.caller, stored, document{
			"location": toDocument(stored.model)["location"],
			"disk":     toDocument(attached),
		}); err != nil {
			return reply{}, err
		}
		if err := c.checkAttachment(machine, attached); err != nil {
			return reply{}, err
		}
	}
	if err := checkLUNs(machine); err != nil {
		return reply{}, err
	}
	c.noteAttachments(machine.disks)
	stored.model.(*armcompute.VirtualMachineScaleSetVM).Properties.StorageProfile.DataDisks = machine.disks
	view := c.view(stored)
	return reply{status: http.StatusOK, body: view, work: func(context.Context) (any, error) { return view, nil }}, nil
}
