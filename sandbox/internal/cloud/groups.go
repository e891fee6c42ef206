package cloud

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources"
)

func defineGroups() {
	define(groupType, rules[armresources.ResourceGroup]{name: regexp.MustCompile(`^[\w().-]{0,89}[\w()-]$`)})
}

// groupID returns the group that id is in, or "" if it is in none.
func groupID(id string) string {
	if segments := strings.Split(id, "/"); len(segments) >= 5 && strings.EqualFold(segments[3], "resourceGroups") {
		return strings.Join(segments[:5], "/")
	}
	return ""
}

// regions says of each region that the sandbox knows whether it has zones.
var regions = map[string]bool{
	"australiaeast":      true,
	"brazilsouth":        true,
	"canadacentral":      true,
	"centralindia":       true,
	"centralus":          true,
	"eastasia":           true,
	"eastus":             true,
	"eastus2":            true,
	"francecentral":      true,
	"germanywestcentral": true,
	"japaneast":          true,
	"koreacentral":       true,
	"northeurope":        true,
	"norwayeast":         true,
	"southafricanorth":   true,
	"southcentralus":     true,
	"southeastasia":      true,
	"swedencentral":      true,
	"switzerlandnorth":   true,
	"uaenorth":           true,
	"uksouth":            true,
	"westeurope":         true,
	"westus2":            true,
	"westus3":            true,
	"canadaeast":         false,
	"northcentralus":     false,
	"ukwest":             false,
	"westcentralus":      false,
	"westus":             false,
}

var zoneNames = []string{"1", "2", "3"}

func checkPlacement(kind *kind, doc document) error {
	location := strings.ToLower(strings.ReplaceAll(text(doc, "location"), " ", ""))
	if location == "" {
		return invalid("LocationRequired", "The location property is required for this definition.")
	}
	hasZones, known := regions[location]
	if !known {
		return invalid("LocationNotAvailableForResourceType", "The location '%s' is not available. The sandbox has: %s.",
			location, strings.Join(slices.Sorted(maps.Keys(regions)), ", "))
	}
	doc["location"] = location
	zones, _ := doc["zones"].([]any)
	for _, zone := range zones {
		if name, _ := zone.(string); !hasZones || !slices.Contains(zoneNames, name) {
			return invalid("AvailabilityZoneNotSupported", "The zone '%v' is not supported in location '%s'.", zone,
				location)
		}
	}

	tags, _ := doc["tags"].(document)
	longestName := 512
	if kind.resourceType == storageAccountType {
		longestName = 128
	}
	if len(tags) > 50 {
		return invalid("InvalidTag", "A resource can have at most 50 tags.")
	}
	seen := map[string]bool{}
	for name := range tags {
		if name == "" || utf8.RuneCountInString(name) > longestName || strings.ContainsAny(name, `<>%&\?/`) ||
			seen[strings.ToLower(name)] {
			return invalid("InvalidTagNameCharacters",
				"The tag name '%s' is too long, repeated or has a reserved character.", name)
		}
		if seen[strings.ToLower(name)] = true; utf8.RuneCountInString(text(tags, name)) > 256 {
			return invalid("InvalidTagValueLength", "The value of the tag '%s' is longer than 256 characters.", name)
		}
	}
	return nil
}

// computeProvider is where the cloud controller learns each region's zones.
func computeProvider() armresources.Provider {
	machines := &armresources.ProviderResourceType{ResourceType: new("virtualMachines")}
	for _, region := range slices.Sorted(maps.Keys(regions)) {
		if regions[region] {
			machines.ZoneMappings = append(machines.ZoneMappings, &armresources.ZoneMapping{
				Location: &region,
				Zones:    []*string{new("1"), new("2"), new("3")},
			})
		}
	}
	return armresources.Provider{
		Namespace:     new("Microsoft.Compute"),
		ResourceTypes: []*armresources.ProviderResourceType{machines},
	}
}
