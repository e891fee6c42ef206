package cloud

import (
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

func defineAvailabilitySets() {
	define("Microsoft.Compute/availabilitySets", rules[armcompute.AvailabilitySet]{
		name:  networkName,
		fixed: []string{"properties.platformFaultDomainCount", "properties.platformUpdateDomainCount"},
		present: func(c *Cloud, set *armcompute.AvailabilitySet) {
			set.Properties.VirtualMachines = []*armcompute.SubResource{}
			for _, vm := range c.vmsIn(set.ID) {
				set.Properties.VirtualMachines = append(set.Properties.VirtualMachines, &armcompute.SubResource{ID: vm.ID})
			}
		},
		admit: func(_ *change, _, set *armcompute.AvailabilitySet) error {
			if domains := value(
				value(set.Properties).PlatformFaultDomainCount); value(value(set.SKU).Name) != "Aligned" ||
				domains < 1 || domains > 2 {
				return invalid("InvalidParameter",
					"Managed disks need an Aligned availability set, and a region may have only two fault domains.")
			}
			set.Properties.VirtualMachines = nil
			return nil
		},
	})
}

func (c *Cloud) vmsIn(availabilitySet *string) []*armcompute.VirtualMachine {
	return slices.DeleteFunc(all[armcompute.VirtualMachine](c, subscription), func(vm *armcompute.VirtualMachine) bool {
		return !sameID(value(vm.Properties.AvailabilitySet).ID, availabilitySet)
	})
}

// fitsAvailabilitySet takes SCSI and NVMe sizes to be on different hardware, to which a set's VMs tie it.
func (c *Cloud) fitsAvailabilitySet(id *string, wanted size) bool {
	return !slices.ContainsFunc(c.vmsIn(id), func(vm *armcompute.VirtualMachine) bool { return sizeOf(vm).nvme != wanted.nvme })
}

func (c *Cloud) listFittingSizes(availabilitySet string) (list armcompute.VirtualMachineSizeListResult) {
	for _, each := range sizes {
		if c.fitsAvailabilitySet(&availabilitySet, each) {
			list.Value = append(list.Value, &armcompute.VirtualMachineSize{Name: &each.name})
		}
	}
	return list
}
