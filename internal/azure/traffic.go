package azure

import (
	"context"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Balanced lists the addresses that Services' load balancers send traffic to.
func (f *Fleet) Balanced(ctx context.Context) (addresses []string, err error) {
	err = eachPage(ctx, f.balancers.NewListPager(f.group, nil), func(page armnetwork.LoadBalancersClientListResponse) {
		for _, balancer := range page.Value {
			for _, pool := range value(balancer.Properties).BackendAddressPools {
				for _, backend := range value(pool.Properties).LoadBalancerBackendAddresses {
					addresses = append(addresses, value(value(backend.Properties).IPAddress))
				}
			}
		}
	})
	return addresses, err
}

// Routes maps each range in the cluster's route table to the address that it is sent to.
func (f *Fleet) Routes(ctx context.Context) (map[string]string, error) {
	id, err := naming.RouteTable.Parse(f.routeTableID)
	if err != nil {
		return nil, err
	}
	table, err := f.routeTables.Get(ctx, id.Group, id.Name, nil)
	hops := map[string]string{}
	for _, route := range value(table.Properties).Routes {
		hops[value(value(route.Properties).AddressPrefix)] = value(value(route.Properties).NextHopIPAddress)
	}
	return hops, err
}

// ClearRoutes deletes the routes within the pods' range that lead to one of the cluster's own addresses. It fails if
// another writes meanwhile.
func (f *Fleet) ClearRoutes(ctx context.Context, pods netip.Prefix, isOwn func(address string) bool) error {
	id, err := naming.RouteTable.Parse(f.routeTableID)
	if err != nil {
		return err
	}
	table, err := f.routeTables.Get(ctx, id.Group, id.Name, nil)
	routes := value(table.Properties).Routes
	kept := slices.DeleteFunc(slices.Clone(routes), func(route *armnetwork.Route) bool {
		to, _ := netip.ParsePrefix(value(value(route.Properties).AddressPrefix)) // A service tag is in no range.
		return pods.Contains(to.Addr()) && to.Bits() > pods.Bits() && isOwn(value(value(route.Properties).NextHopIPAddress))
	})
	if len(kept) == len(routes) {
		return err
	}
	table.Properties.Routes = kept
	poller, err := f.routeTables.BeginCreateOrUpdate(withETag(ctx, table.Etag), id.Group, id.Name, table.RouteTable, nil)
	_, err = await(ctx, poller, err)
	return err
}
