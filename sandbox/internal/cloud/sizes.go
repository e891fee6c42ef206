package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

// size is a VM size. Its figures follow each family's rule in Azure's tables, and are no record of what a region
// offers.
type size struct {
	name, family                                            string
	arm, premium, generation2, nvme, burstable, noTrustedVM bool
	cacheGB, temporaryGB, dataDisks, cores, memoryGB        int
}

// As in a real subscription, some sizes are withheld.
const (
	withheldSize               = "Standard_E96as_v5"
	partlyWithheldSize, inZone = "Standard_D96s_v5", "2"
)

var sizes = func() map[string]size {
	all := map[string]size{}
	add := func(family string, features, version string, cpus ...int) {
		for _, count := range cpus {
			has := func(letter string) bool { return strings.Contains(features, letter) }
			made := size{
				name:      fmt.Sprintf("Standard_%s%d%s%s", family, count, features, version),
				family:    "standard" + family + strings.ToUpper(features) + strings.TrimPrefix(version, "_") + "Family",
				dataDisks: min(2*count, 32),
				cores:     count,
				memoryGB:  count * cmp.Or(map[string]int{"A": 2, "F": 2, "E": 8, "L": 8, "NC": 7}[family], 4),
				arm:       has("p"),
				premium:   has("s") || family == "DS",
				nvme:      version == "_v6",
				burstable: family == "B",
			}
			older := version < "_v4"
			made.generation2 = made.premium || !older
			made.noTrustedVM = !made.generation2 || (made.arm && !made.nvme)
			switch {
			case older:
				made.temporaryGB = 8 * count
			case has("d") && !made.nvme:
				made.temporaryGB = 75 * count / 2
			}
			if made.premium && made.temporaryGB > 0 && version < "_v5" && !made.burstable {
				made.cacheGB = 25 * count
			}
			all[strings.ToLower(made.name)] = made
		}
	}
	for version, variants := range map[string][]string{
		"_v3": {"", "s"},
		"_v4": {"", "s", "d", "ds"},
		"_v5": {"", "s", "d", "ds", "as", "ads", "ps", "pds"},
		"_v6": {"s", "ds", "as", "ads", "ps", "pds"},
	} {
		for _, features := range variants {
			add("D", features, version, 2, 4, 8, 16, 32, 48, 64, 96)
			add("E", features, version, 2, 4, 8, 16, 32, 48, 64, 96)
		}
	}
	add("A", "", "_v2", 2, 4, 8)
	add("B", "s", "", 2)
	add("B", "ms", "", 2, 4, 8)
	add("DS", "", "_v2", 2, 3, 4)
	add("F", "s", "_v2", 2, 4, 8, 16, 32)
	add("L", "s", "_v3", 8, 16, 32)
	add("NC", "s", "_v3", 6, 12, 24)
	return all
}()

// ephemeralGB is the room where Azure puts such a disk by default.
func (s size) ephemeralGB() int {
	switch {
	case !s.premium:
		return 0
	case s.cacheGB > 0:
		return s.cacheGB
	}
	return s.temporaryGB
}

func (s size) hasAcceleratedNetworking() bool { return !s.burstable && s.generation2 }

func (s size) isWithheld(zones []string) bool {
	return s.name == withheldSize || (s.name == partlyWithheldSize && slices.Contains(zones, inZone))
}

var locationFilter = regexp.MustCompile(`^location eq '(\w+)'$`)

// listSKUs answers with the sizes of one location.
func listSKUs(query url.Values) (armcompute.ResourceSKUsResult, error) {
	var list armcompute.ResourceSKUsResult
	match := locationFilter.FindStringSubmatch(query.Get("$filter"))
	if match == nil {
		return list, unsupported("lists of SKUs that are not filtered by location")
	}
	location := match[1]
	hasZones, known := regions[location]
	if !known {
		return list, nil
	}
	flag := func(on bool) string { return map[bool]string{true: "True", false: "False"}[on] }
	for _, key := range slices.Sorted(maps.Keys(sizes)) {
		each := sizes[key]
		sku := &armcompute.ResourceSKU{
			ResourceType: new("virtualMachines"),
			Name:         &each.name,
			Family:       &each.family,
			LocationInfo: []*armcompute.ResourceSKULocationInfo{{Location: &location}},
		}
		if hasZones {
			sku.LocationInfo[0].Zones = []*string{new("3"), new("1"), new("2")}
		}
		for name, text := range map[string]string{
			"CpuArchitectureType":          map[bool]string{true: "Arm64", false: "x64"}[each.arm],
			"HyperVGenerations":            map[bool]string{true: "V2", false: "V1"}[each.generation2],
			"vCPUs":                        strconv.Itoa(each.cores),
			"MemoryGB":                     strconv.Itoa(each.memoryGB),
			"MaxDataDiskCount":             strconv.Itoa(each.dataDisks),
			"PremiumIO":                    flag(each.premium),
			"CachedDiskBytes":              strconv.Itoa(each.cacheGB << 30),
			"MaxResourceVolumeMB":          strconv.Itoa(each.temporaryGB << 10),
			"EphemeralOSDiskSupported":     flag(each.ephemeralGB() > 0),
			"AcceleratedNetworkingEnabled": flag(each.hasAcceleratedNetworking()),
			"LowPriorityCapable":           flag(!each.burstable),
			"TrustedLaunchDisabled":        flag(each.noTrustedVM),
		} {
			sku.Capabilities = append(sku.Capabilities, &armcompute.ResourceSKUCapabilities{Name: &name, Value: &text})
		}
		restriction := &armcompute.ResourceSKURestrictions{
			ReasonCode: new(armcompute.ResourceSKURestrictionsReasonCodeNotAvailableForSubscription),
		}
		switch {
		case each.isWithheld(nil):
			restriction.Type = new(armcompute.ResourceSKURestrictionsTypeLocation)
			sku.Restrictions = append(sku.Restrictions, restriction)
		case each.isWithheld([]string{inZone}):
			restriction.Type, restriction.RestrictionInfo = new(armcompute.ResourceSKURestrictionsTypeZone),
				&armcompute.ResourceSKURestrictionInfo{Zones: []*string{new(inZone)}}
			sku.Restrictions = append(sku.Restrictions, restriction)
		}
		list.Value = append(list.Value, sku)
	}
	return list, nil
}
