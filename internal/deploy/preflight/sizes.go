package preflight

import (
	"maps"
	"slices"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/advice"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// CheckSizes only warns if it cannot read the list, since that must not hold up a repair. location is empty if it is
// not known yet.
func (c *Checker) CheckSizes(location string, demands ...subscription.Demand) error {
	if location = arm.Location(location); known.IsInAnotherCloud(location) {
		return spec.Problems{advice.AnotherCloud("Location", location)}
	}
	if location == "" || engine.IsOffline(c.Run) {
		return nil
	}
	inUse, inUseErr := c.inUse()
	// The list runs to megabytes, and most updates ask for no other machines than there are.
	if !slices.ContainsFunc(demands, func(each subscription.Demand) bool { return each.NeedsCapacity || !inUse.Meets(each) }) {
		return nil
	}
	offers, err := c.readOffers(location)
	if offers == nil {
		return err
	}
	var problems spec.Problems
	for _, demand := range demands {
		problems = append(problems, offers.Check(demand, inUse.Zones())...)
	}
	if len(problems) == 0 {
		return nil
	}
	return Join(problems, inUseErr)
}

func (c *Checker) readInUse() (subscription.InUse, error) {
	client, err := c.Client()
	if err != nil {
		return nil, err
	}
	return client.InUse(c.Run.Context(), naming.NodesGroup(c.Cluster))
}

// readOffers returns nil where they are not known.
func (c *Checker) readOffers(location string) (*subscription.Offers, error) {
	if offers, asked := c.offers[location]; asked || location == "" || engine.IsOffline(c.Run) {
		return offers, nil
	}
	client, err := c.Client()
	var offers subscription.Offers
	if err == nil {
		offers, err = client.Offers(c.Run.Context(), location)
	}
	if c.offers[location] = &offers; err != nil {
		c.offers[location] = nil
		return nil, c.Warn("sizes, zones and quota are not checked, since the subscription's list cannot be read: " + err.Error())
	}
	return &offers, nil
}

// MemberDemand is what the members need of their size.
func MemberDemand(settings spec.ControlPlane, etcd spec.Etcd) subscription.Demand {
	demand := subscription.Demand{
		Path:                  "controlPlane",
		Size:                  settings.Size,
		Zones:                 settings.Zones,
		Minimum:               vmsize.ForControlPlane,
		DataDisks:             1,
		Generation2:           subscription.NeedsGeneration2(settings.Image, settings.TrustedLaunch),
		TrustedLaunch:         settings.TrustedLaunch,
		AcceleratedNetworking: settings.AcceleratedNetworking,
	}
	if arm.IsZoneRedundant(etcd.DiskSKU) {
		demand.ZoneRedundant = "etcd.diskSKU"
	}
	return demand
}

// PoolDemand is what a pool needs of its size.
func PoolDemand(name string, settings spec.NodePool) subscription.Demand {
	demand := subscription.Demand{
		Path:                  "nodePools." + name,
		Size:                  settings.Size,
		Zones:                 settings.Zones,
		Minimum:               vmsize.ForWorkers,
		DataDisks:             len(settings.DataDisks),
		Spot:                  settings.Spot.Enabled,
		NeedsCapacity:         settings.IsAutoscaled(),
		Generation2:           subscription.NeedsGeneration2(settings.Image, settings.TrustedLaunch),
		TrustedLaunch:         settings.TrustedLaunch,
		AcceleratedNetworking: settings.AcceleratedNetworking,
	}
	if settings.OSDisk.Ephemeral {
		demand.EphemeralGB = settings.OSDisk.SizeGB
	}
	for _, disk := range slices.Sorted(maps.Keys(settings.DataDisks)) {
		if arm.IsZoneRedundant(settings.DataDisks[disk].SKU) {
			demand.ZoneRedundant = demand.Path + ".dataDisks." + disk + ".sku"
		}
	}
	return demand
}

// Offers are the sizes of a location that [Checker.CheckSizes] has read, and otherwise empty.
func (c *Checker) Offers(location string) subscription.Offers {
	return *pointer.OrEmpty(c.offers[arm.Location(location)])
}
