package subscription

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/quota"
)

const computeVersion = "?api-version=2023-03-01"

// Shape is all of a member's VM that Lazuli replaces it for.
type Shape struct {
	Size, Image string
	// TakesAnyVersion says of a wanted shape that a VM from another version of its image may stay.
	TakesAnyVersion bool
	// DiskGB is 0 while the VM is deallocated.
	DiskGB                 int
	HasPlan, TrustedLaunch bool
	Keys                   []string
	// NameServers is the tag [NameServersTag].
	NameServers string
}

// NameServersTag has the virtual network's own DNS servers when a VM was made. Nothing else of the VM shows them.
const NameServersTag = naming.TagPrefix + "dns-servers"

// NoCustomDataTag is on a member's VM that was made without any. Azure never shows a VM's custom data.
const NoCustomDataTag = naming.TagPrefix + "no-custom-data"

// VM is a standalone one.
type VM struct {
	Shape
	// ID differs from that of any other VM of its name.
	ID                string
	Stopped           bool
	LacksCustomData   bool
	DataLUNs          []int
	AvailabilitySetID string
}

type vmDocument struct {
	Plan       *struct{}
	Tags       map[string]string
	Properties struct {
		VMID            string
		HardwareProfile struct{ VMSize string }
		AvailabilitySet struct{ ID string }
		SecurityProfile struct{ SecurityType string }
		InstanceView    struct{ Statuses []struct{ Code string } }
		OSProfile       struct {
			LinuxConfiguration struct {
				SSH struct{ PublicKeys []struct{ KeyData string } }
			}
		}
		StorageProfile struct {
			ImageReference imageReference
			OSDisk         struct{ DiskSizeGB int }
			DataDisks      []struct{ LUN int }
		}
	}
}

func (c Client) computeURL(group, path string) string {
	return c.Endpoint + "/subscriptions/" + c.ID + "/resourceGroups/" + group + "/providers/Microsoft.Compute/" + path
}

// VM is nil for one that does not exist. The provider's look-up cannot tell whether it runs.
func (c Client) VM(ctx context.Context, group, name string) (*VM, error) {
	var found vmDocument
	err := c.get(ctx, c.computeURL(group, "virtualMachines/"+name)+computeVersion+"&$expand=instanceView", &found)
	if isNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the VM %s: %w", name, err)
	}
	given := found.Properties
	vm := &VM{ID: given.VMID, AvailabilitySetID: given.AvailabilitySet.ID, Shape: Shape{
		Size:          given.HardwareProfile.VMSize,
		Image:         given.StorageProfile.ImageReference.String(),
		DiskGB:        given.StorageProfile.OSDisk.DiskSizeGB,
		NameServers:   found.Tags[NameServersTag],
		HasPlan:       found.Plan != nil,
		TrustedLaunch: given.SecurityProfile.SecurityType == "TrustedLaunch",
	}}
	_, vm.LacksCustomData = found.Tags[NoCustomDataTag]
	for _, status := range given.InstanceView.Statuses {
		vm.Stopped = vm.Stopped || naming.MeansStopped(status.Code)
	}
	for _, key := range given.OSProfile.LinuxConfiguration.SSH.PublicKeys {
		vm.Keys = append(vm.Keys, key.KeyData)
	}
	for _, disk := range given.StorageProfile.DataDisks {
		vm.DataLUNs = append(vm.DataLUNs, disk.LUN)
	}
	return vm, nil
}

// FitsAvailabilitySet reports whether the hardware that a set's VMs are on has a size.
func (c Client) FitsAvailabilitySet(ctx context.Context, setID, size string) (bool, error) {
	type entry struct{ Name string }
	var sizes struct{ Value []entry }
	err := c.get(ctx, c.Endpoint+setID+"/vmSizes"+computeVersion, &sizes)
	return slices.ContainsFunc(sizes.Value, func(each entry) bool { return strings.EqualFold(each.Name, size) }), err
}

// Capacity is the number of a scale set's workers, and 0 if it does not exist.
func (c Client) Capacity(ctx context.Context, setID string) (int, error) {
	var set struct{ SKU struct{ Capacity int } }
	if err := c.get(ctx, c.Endpoint+setID+computeVersion, &set); !isNotFound(err) {
		return set.SKU.Capacity, err
	}
	return 0, nil
}

// ScaleSet is the part of one that is read.
type ScaleSet struct {
	ID, Name string
	Tags     map[string]string
	SKU      struct {
		Name     string
		Capacity int
	}
	Properties setProperties
}

// Machine is the kind that it has.
func (s ScaleSet) Machine() quota.Machine {
	return quota.Machine{Size: s.SKU.Name, IsSpot: s.Properties.VirtualMachineProfile.Priority == "Spot"}
}

// ScaleSets has those in a group, by name.
func (c Client) ScaleSets(ctx context.Context, group string) (map[string]ScaleSet, error) {
	sets, err := list[ScaleSet](ctx, c,
		"/resourceGroups/"+group+"/providers/Microsoft.Compute/virtualMachineScaleSets"+computeVersion)
	byName := map[string]ScaleSet{}
	for _, set := range sets {
		byName[set.Name] = set
	}
	if isNotFound(err) {
		err = nil
	}
	return byName, err
}

// DeleteScaleSet waits until it is gone.
func (c Client) DeleteScaleSet(ctx context.Context, setID string) error {
	return c.delete(ctx, c.Endpoint+setID+computeVersion)
}
