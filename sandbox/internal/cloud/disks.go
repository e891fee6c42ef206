package cloud

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/google/uuid"
)

func defineDisks() {
	define("Microsoft.Compute/disks", rules[armcompute.Disk]{
		name: regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,78}\w)?$`), fixed: []string{"properties.creationData"}, admit: admitDisk,
		present: func(c *Cloud, disk *armcompute.Disk) {
			disk.Properties.DiskState = new(armcompute.DiskStateUnattached)
			if vm := c.vmWithDisk(disk.ID); vm != nil {
				disk.ManagedBy, disk.Properties.DiskState = vm.ID, new(armcompute.DiskStateAttached)
			}
		},
	})
}

func admitDisk(c *change, old, disk *armcompute.Disk) error {
	given := ensure(&disk.Properties)
	sku := value(value(disk.SKU).Name)
	switch {
	case value(value(given.CreationData).CreateOption) != armcompute.DiskCreateOptionEmpty:
		return unsupported("disks that do not start empty")
	case value(given.DiskSizeGB) < 1 || !slices.Contains(armcompute.PossibleDiskStorageAccountTypesValues(), sku):
		return invalid("InvalidParameter", "A disk needs a size and a known SKU.")
	case len(disk.Zones) > 1 || (len(disk.Zones) > 0 && strings.HasSuffix(string(sku), "ZRS")):
		return invalid("InvalidParameter", "An LRS disk has at most one zone, and a ZRS disk none.")
	case old == nil:
		given.UniqueID = new(uuid.NewString())
		return nil
	case *given.DiskSizeGB < *old.Properties.DiskSizeGB:
		return invalid("BadRequest", "A disk cannot shrink.")
	case c.vmWithDisk(disk.ID) != nil && unchanged(old, disk, "sku.name", "properties.diskSizeGB") != nil:
		return refuse(http.StatusConflict, "OperationNotAllowed", "A disk's size and SKU cannot change while it is attached to a running VM.")
	}
	given.UniqueID = old.Properties.UniqueID
	return nil
}

func (c *Cloud) vmWithDisk(id *string) *armcompute.VirtualMachine {
	for _, vm := range all[armcompute.VirtualMachine](c, subscription) {
		if slices.ContainsFunc(vm.Properties.StorageProfile.DataDisks, func(attached *armcompute.DataDisk) bool { return sameID(attached.ManagedDisk.ID, id) }) {
			return vm
		}
	}
	return nil
}

func (c *Cloud) checkAttachments(vm *armcompute.VirtualMachine) error {
	luns := map[int32]bool{}
	for _, attached := range vm.Properties.StorageProfile.DataDisks {
		disk := get[armcompute.Disk](c, value(attached.ManagedDisk).ID)
		if disk == nil || value(attached.CreateOption) != armcompute.DiskCreateOptionTypesAttach || value(attached.DeleteOption) == armcompute.DiskDeleteOptionTypesDelete {
			return unsupported("data disks other than existing ones that outlive their VM")
		}
		sku, size := string(*disk.SKU.Name), string(*vm.Properties.HardwareProfile.VMSize)
		switch holder := c.vmWithDisk(disk.ID); {
		case attached.Lun == nil || luns[*attached.Lun]:
			return invalid("InvalidParameter", "Each data disk needs a LUN of its own.")
		case holder != nil && !sameID(holder.ID, vm.ID):
			return refuse(http.StatusConflict, "OperationNotAllowed", "Disk %s is attached to %s.", *disk.Name, *holder.Name)
		case !strings.HasSuffix(sku, "ZRS") && !slices.Equal(values(disk.Zones...), values(vm.Zones...)):
			return invalid("BadRequest", "Disk %s cannot be attached to a VM in another zone.", *disk.Name)
		case strings.HasPrefix(sku, "Premium") && !strings.ContainsAny(sizePattern.FindStringSubmatch(size)[1], "sS"):
			return invalid("InvalidParameter", "The size %s does not support premium storage.", size)
		}
		luns[*attached.Lun] = true
	}
	return nil
}
