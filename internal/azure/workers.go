package azure

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// listing is a set's machines as they were at one time.
type listing struct {
	revision string
	time     time.Time
	machines []Machine
}

// Workers lists the machines of every set, with their addresses. It asks again only about sets that
// have changed, which spares Compute's allowance for each. Calls must not overlap.
func (f *Fleet) Workers(ctx context.Context) ([]Machine, error) {
	const trustFor = 30 * time.Second
	sets, err := f.Sets(ctx)
	if err != nil {
		return nil, err
	}
	var workers []Machine
	listings := map[string]listing{}
	for _, set := range sets {
		known := f.listings[set.Name]
		isWhole := len(known.machines) == set.Capacity &&
			!slices.ContainsFunc(known.machines, func(machine Machine) bool { return !machine.Address.IsValid() })
		if !isWhole || (set.Capacity > 0 && (known.revision != set.revision || time.Since(known.time) > trustFor)) {
			known = listing{revision: set.revision, time: time.Now()}
			if known.machines, err = f.Addressed(ctx, set); err != nil {
				return nil, err
			}
		}
		listings[set.Name], workers = known, append(workers, known.machines...)
	}
	f.listings = listings
	return workers, nil
}

// Addressed is [Fleet.Instances] with their addresses, which take one more call.
func (f *Fleet) Addressed(ctx context.Context, set Set) ([]Machine, error) {
	machines, err := f.Instances(ctx, set)
	if len(machines) == 0 || err != nil {
		return nil, err
	}
	byID := map[string]*Machine{}
	for i := range machines {
		byID[strings.ToLower(machines[i].ProviderID)] = &machines[i]
	}
	pager := f.nics.NewListVirtualMachineScaleSetNetworkInterfacesPager(f.group, set.Name, nil)
	err = eachPage(ctx, pager,
		func(page armnetwork.InterfacesClientListVirtualMachineScaleSetNetworkInterfacesResponse) {
			for _, nic := range page.Value {
				properties := value(nic.Properties)
				machine := byID[strings.ToLower(naming.ProviderID(value(value(properties.VirtualMachine).ID)))]
				for _, config := range properties.IPConfigurations {
					address, err := netip.ParseAddr(value(value(config.Properties).PrivateIPAddress))
					if err == nil && machine != nil && value(value(config.Properties).Primary) {
						machine.Address, machine.OwnAddressOnly = address, !value(properties.EnableIPForwarding)
					}
				}
			}
		})
	return machines, err
}
