package preflight

import (
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// CheckPodRoutes is for a cluster that is new to routes. Its cloud controller would delete every route to its pods' range
// that it has not written, such as those of another cluster with the default range.
func (c *Checker) CheckPodRoutes(routeTableID, podCIDR string) error {
	if routeTableID == "" || pending.Is(routeTableID) || engine.IsOffline(c.Run) {
		return nil
	}
	table, err := naming.RouteTable.Parse(routeTableID)
	if err != nil {
		return err
	}
	live, err := network.LookupRouteTable(c.Run,
		&network.LookupRouteTableArgs{ResourceGroupName: table.Group, RouteTableName: table.Name}, c.Options...)
	if exists, err := engine.Found(err); !exists {
		return err
	}
	pods := netip.MustParsePrefix(podCIDR)
	for _, route := range live.Routes {
		// A route may also lead to a service tag.
		to, err := netip.ParsePrefix(*pointer.OrEmpty(route.AddressPrefix))
		if err == nil && to.Bits() >= pods.Bits() && pods.Contains(to.Addr()) {
			return spec.Problems{{
				Path:  "network.podCIDR",
				Value: podCIDR,
				Remedy: fmt.Sprintf("the route table has the route %s to %s, which this cluster would delete; use another "+
					"range, or delete the routes if a former cluster has left them", *pointer.OrEmpty(route.Name), to),
			}}
		}
	}
	return nil
}
