package subscription

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// InUse are a group's VMs and scale sets.
type InUse []sizedMachine

// sizedMachine is a VM, or a scale set.
type sizedMachine struct {
	Zones      []string
	SKU        struct{ Name string }
	Properties struct {
		ProvisioningState string
		HardwareProfile   struct{ VMSize string }
		machineProfile
		VirtualMachineProfile *machineProfile
	}
}

type machineProfile struct {
	Priority        string
	SecurityProfile struct{ SecurityType string }
	StorageProfile  struct {
		ImageReference imageReference
		DataDisks      []struct{}
		OSDisk         struct {
			DiskSizeGB       int
			DiffDiskSettings *struct{}
		}
	}
	// NetworkProfile is a scale set's. A VM only names its NICs.
	NetworkProfile struct {
		NetworkInterfaceConfigurations []struct {
			Properties struct{ EnableAcceleratedNetworking bool }
		}
	}
}

// InUse is empty for a group that does not exist.
func (c Client) InUse(ctx context.Context, group string) (all InUse, err error) {
	for _, kind := range []string{"virtualMachines", "virtualMachineScaleSets"} {
		machines, err := list[sizedMachine](ctx, c, "/resourceGroups/"+group+"/providers/Microsoft.Compute/"+kind+computeVersion)
		if err != nil && !isNotFound(err) {
			return nil, err
		}
		all = append(all, machines...)
	}
	return all, nil
}

func (m sizedMachine) size() string {
	return strings.ToLower(m.SKU.Name + m.Properties.HardwareProfile.VMSize)
}

// Zones are by size, in lower case.
func (u InUse) Zones() map[string][]string {
	zones := map[string][]string{}
	for _, each := range u {
		zones[each.size()] = append(zones[each.size()], each.Zones...)
	}
	return zones
}

// Meets reports whether Azure has already granted all of a demand, so that the list of sizes could only agree.
func (u InUse) Meets(demand Demand) bool {
	granted := slices.DeleteFunc(slices.Clone(u), func(each sizedMachine) bool { return !each.has(demand) })
	zones, isGranted := granted.Zones()[strings.ToLower(demand.Size)]
	lacksZone := slices.ContainsFunc(demand.Zones, func(zone int) bool { return !slices.Contains(zones, strconv.Itoa(zone)) })
	return isGranted && !lacksZone && (demand.ZoneRedundant == "" || len(zones) > 0)
}

func (m sizedMachine) has(demand Demand) bool {
	profile := m.Properties.machineProfile
	if ofSet := m.Properties.VirtualMachineProfile; ofSet != nil {
		profile = *ofSet
	}
	disks, nics := profile.StorageProfile, profile.NetworkProfile.NetworkInterfaceConfigurations
	isTrusted := profile.SecurityProfile.SecurityType == "TrustedLaunch"
	return m.Properties.ProvisioningState == "Succeeded" &&
		demand.TrustedLaunch == isTrusted &&
		demand.DataDisks <= len(disks.DataDisks) &&
		(!demand.Generation2 || NeedsGeneration2(disks.ImageReference.String(), isTrusted)) &&
		(!demand.Spot || profile.Priority == "Spot") &&
		(!demand.AcceleratedNetworking || (len(nics) > 0 && nics[0].Properties.EnableAcceleratedNetworking)) &&
		(demand.EphemeralGB == 0 || (disks.OSDisk.DiffDiskSettings != nil && demand.EphemeralGB <= disks.OSDisk.DiskSizeGB))
}

// NeedsGeneration2 is false for an image whose name does not tell.
func NeedsGeneration2(image string, trustedLaunch bool) bool {
	return trustedLaunch || pins.Generation(image) == 2
}
