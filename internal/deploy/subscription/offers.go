package subscription

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

type sku struct {
	ResourceType, Name string
	Family             string
	LocationInfo       []struct{ Zones []string }
	Capabilities       []struct{ Name, Value string }
	Restrictions       []struct {
		Type            string
		RestrictionInfo struct{ Zones []string }
	}
}

func (s sku) capability(name string) string {
	for _, capability := range s.Capabilities {
		if strings.EqualFold(capability.Name, name) {
			return strings.ToLower(capability.Value)
		}
	}
	return ""
}

func (s sku) amount(name string) int64 {
	amount, _ := strconv.ParseInt(s.capability(name), 10, 64) // What a size lacks is not listed.
	return amount
}

// Offers is what one location has for a subscription.
type Offers struct {
	location string
	hasZones bool
	sizes    map[string]sku
}

func newOffers(location string, skus []sku) Offers {
	offers := Offers{location: location, sizes: map[string]sku{}}
	for _, each := range skus {
		if each.ResourceType == "virtualMachines" {
			offers.sizes[strings.ToLower(each.Name)] = each
			offers.hasZones = offers.hasZones || len(each.zones()) > 0
		}
	}
	return offers
}

func (s sku) zones() (zones []string) {
	for _, info := range s.LocationInfo {
		zones = append(zones, info.Zones...)
	}
	return zones
}

// Demand is what the control plane or a pool asks of its size.
type Demand struct {
	// Path is that of its settings.
	Path, Size string
	Zones      []int
	Minimum    vmsize.Minimum
	// EphemeralGB is the system disk's size, if that is on local storage.
	EphemeralGB, DataDisks int
	// ZoneRedundant is the path of a setting that asks for such a disk, if any.
	ZoneRedundant                                           string
	Generation2, TrustedLaunch, AcceleratedNetworking, Spot bool
	// NeedsCapacity says that the size's cores and memory will be asked for.
	NeedsCapacity bool
}

// Check lists what Azure would refuse. Azure goes on running what it has stopped offering, so
// a size is taken as offered wherever inUse has it.
func (o Offers) Check(demand Demand, inUse map[string][]string) (problems spec.Problems) {
	refuse := func(key, value, remedy string) {
		problems = append(problems, spec.Problem{Path: demand.Path + "." + key, Value: value, Remedy: remedy})
	}
	another := "; az vm list-skus --location " + o.location + " lists others"
	size, listed := o.sizes[strings.ToLower(demand.Size)]
	usedZones, used := inUse[strings.ToLower(demand.Size)]
	zones := size.zones()
	for _, restriction := range size.Restrictions {
		listed = listed && restriction.Type != "Location"
		zones = slices.DeleteFunc(zones, func(zone string) bool {
			return slices.Contains(restriction.RestrictionInfo.Zones, zone)
		})
	}
	if !listed {
		if !used {
			refuse("size", demand.Size, "this subscription is not offered it in "+o.location+another+o.suggest(demand.Size))
		}
		return problems
	}
	if cores, memoryMiB := o.Capacity(demand.Size); !used &&
		(cores < demand.Minimum.Cores || memoryMiB < demand.Minimum.GiB<<10) {
		refuse("size", demand.Size, demand.Minimum.Remedy())
	}
	slices.Sort(zones)
	for _, zone := range demand.Zones {
		if name := strconv.Itoa(zone); !o.hasZones {
			refuse("zones", fmt.Sprint(demand.Zones), o.location+" has no zones; remove them")
			break
		} else if !slices.Contains(zones, name) && !slices.Contains(usedZones, name) {
			refuse("zones", name,
				fmt.Sprintf("in %s this subscription is offered %s only in the zones %v; use those, or another size",
					o.location, demand.Size, zones))
		}
	}
	if demand.ZoneRedundant != "" && !o.hasZones {
		problems = append(problems, spec.Problem{
			Path:   demand.ZoneRedundant,
			Remedy: o.location + " has no zones, and so no ZRS disks; use LRS",
		})
	}

	lacks := func(asked, has bool, key, value, what string) {
		if asked && !has {
			refuse(key, value, demand.Size+" "+what+another)
		}
	}
	isArm := size.capability("CpuArchitectureType") == vmsize.ARM64
	lacks(true, isArm == (vmsize.Architecture(demand.Size) == vmsize.ARM64), "size", demand.Size,
		"has another architecture than its name says")
	lacks(demand.Generation2, strings.Contains(size.capability("HyperVGenerations"), "v2"), "size", demand.Size,
		"cannot boot an image of generation 2, such as the default")
	lacks(demand.TrustedLaunch, size.capability("TrustedLaunchDisabled") != "true", "trustedLaunch", "true",
		"has no Trusted Launch")
	lacks(demand.AcceleratedNetworking, size.capability("AcceleratedNetworkingEnabled") == "true",
		"acceleratedNetworking", "true", "has no accelerated networking")
	lacks(demand.Spot, size.capability("LowPriorityCapable") == "true", "spot.enabled", "true", "cannot be spot")
	lacks(true, int64(demand.DataDisks) <= size.amount("MaxDataDiskCount"), "dataDisks",
		strconv.Itoa(demand.DataDisks)+" disks", "takes "+size.capability("MaxDataDiskCount"))
	room := size.ephemeralGB(demand.TrustedLaunch)
	lacks(demand.EphemeralGB > 0, room > 0, "osDisk.ephemeral", "true", "has no cache or temporary disk to put it on")
	lacks(room > 0, int64(demand.EphemeralGB) <= room, "osDisk.sizeGB", strconv.Itoa(demand.EphemeralGB),
		fmt.Sprintf("has room for an ephemeral disk of %d GB", room))
	return problems
}

// suggest is for a size that Azure does not know, rather than one that it withholds.
func (o Offers) suggest(wrong string) string {
	if _, exists := o.sizes[strings.ToLower(wrong)]; exists {
		return ""
	}
	var names []string
	for _, key := range slices.Sorted(maps.Keys(o.sizes)) {
		names = append(names, o.sizes[key].Name)
	}
	return known.Suggestion(wrong, names)
}

// ephemeralGB is the room where Azure puts such a disk: in the cache if the size has one, and otherwise on its
// temporary disk.
func (s sku) ephemeralGB(trustedLaunch bool) int64 {
	room := s.amount("CachedDiskBytes") >> 30
	if room == 0 {
		room = s.amount("MaxResourceVolumeMB") >> 10
	}
	if s.capability("EphemeralOSDiskSupported") != "true" {
		return 0
	}
	if trustedLaunch {
		room-- // For the virtual TPM's state.
	}
	return room
}

// Capacity is zero for a size that is not listed.
func (o Offers) Capacity(size string) (cores, memoryMiB int64) {
	listed := o.sizes[strings.ToLower(size)]
	gigabytes, _ := strconv.ParseFloat(listed.capability("MemoryGB"), 64) // It is then zero.
	return cmp.Or(listed.amount("vCPUsAvailable"), listed.amount("vCPUs")), int64(gigabytes * 1024)
}
