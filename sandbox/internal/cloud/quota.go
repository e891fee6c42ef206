package cloud

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

// The quotas that are no family's. A spot machine counts only against its own.
const allCores, spotCores = "cores", "lowPriorityCores"

func (c *Cloud) limit(quota string) int {
	for name, limit := range c.terms.Quotas {
		if strings.EqualFold(name, quota) {
			return limit
		}
	}
	switch {
	case !c.terms.IsNew:
		return 100_000
	case quota == spotCores:
		return 3
	case strings.HasSuffix(quota, "v5Family"):
		return 0
	}
	return 10
}

// coresOf has what a VM or a scale set takes of each quota, also while it is deallocated.
func coresOf(model any) (location string, cores map[string]int) {
	var machine size
	count := 1
	switch given := model.(type) {
	case *armcompute.VirtualMachine:
		location, machine = *given.Location, sizeOf(given)
	case *armcompute.VirtualMachineScaleSet:
		location, machine, count = *given.Location, sizes[strings.ToLower(*given.SKU.Name)], int(*given.SKU.Capacity)
		if value(given.Properties.VirtualMachineProfile.Priority) == armcompute.VirtualMachinePriorityTypesSpot {
			return location, map[string]int{spotCores: count * machine.cores}
		}
	default:
		return "", nil
	}
	return location, map[string]int{allCores: count * machine.cores, machine.family: count * machine.cores}
}

func (c *Cloud) usage(location string) map[string]int {
	used := map[string]int{}
	for _, stored := range c.records {
		if at, cores := coresOf(stored.model); at == location {
			for quota, count := range cores {
				used[quota] += count
			}
		}
	}
	return used
}

// checkQuota refuses a write that adds cores beyond a limit. old is nil on creation.
func (c *Cloud) checkQuota(old, updated any) error {
	location, wanted := coresOf(updated)
	_, had := coresOf(old)
	for _, quota := range slices.Sorted(maps.Keys(wanted)) {
		if more, used := wanted[quota]-had[quota], c.usage(location)[quota]; more > 0 && used+more > c.limit(quota) {
			return refuse(http.StatusConflict, "OperationNotAllowed", "Operation could not be completed as it results in "+
				"exceeding approved %s quota. Location: %s, Current Limit: %d, Current Usage: %d, Additional Required: %d.",
				quota, location, c.limit(quota), used, more)
		}
	}
	return nil
}

func (c *Cloud) listUsages(location string) (list armcompute.ListUsagesResult) {
	quotas, used := []string{allCores, spotCores}, c.usage(location)
	for _, each := range sizes {
		quotas = append(quotas, each.family)
	}
	slices.Sort(quotas)
	for _, quota := range slices.Compact(quotas) {
		list.Value = append(list.Value, &armcompute.Usage{
			Name:         &armcompute.UsageName{Value: &quota},
			CurrentValue: new(int32(used[quota])),
			Limit:        new(int64(c.limit(quota))),
			Unit:         new("Count"),
		})
	}
	return list
}
