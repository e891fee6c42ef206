package cloud

import (
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
)

// routeDelay is assumed. Azure's cloud controller allows 30 seconds.
const routeDelay = 10 * time.Second

type routeKey struct{ id, to, via string }

func keyOf(route *armnetwork.Route) routeKey {
	return routeKey{strings.ToLower(*route.ID), value(route.Properties.AddressPrefix), value(route.Properties.NextHopIPAddress)}
}

// delayRoutes keeps those that are new out of the network for a while after their write has returned.
func (c *Cloud) delayRoutes(old, table *armnetwork.RouteTable) {
	before := value(value(old).Properties).Routes
	for _, route := range table.Properties.Routes {
		if !slices.ContainsFunc(before, func(known *armnetwork.Route) bool { return keyOf(known) == keyOf(route) }) {
			c.routesDue[keyOf(route)] = time.Now().Add(routeDelay)
		}
	}
	time.AfterFunc(routeDelay, func() {
		if err := c.apply(); err != nil {
			slog.Error("routes did not come into effect", "error", err)
		}
	})
}

func admitRouteTable(c *change, old, table *armnetwork.RouteTable) error {
	c.stored = func() error { c.delayRoutes(old, table); return nil }
	routes := ensure(&table.Properties).Routes
	if len(routes) > 400 {
		return invalid("RouteCountLimitReached", "A route table holds at most 400 routes.")
	}
	seen := map[netip.Prefix]bool{}
	for _, route := range routes {
		ranges, err := parseRanges("AddressPrefixInInvalidFormat", route.Properties.AddressPrefix)
		if err != nil {
			return err
		}
		if seen[ranges[0]] {
			return invalid("RouteConflict", "Two routes have the prefix %s.", ranges[0])
		}
		seen[ranges[0]] = true
		_, err = netip.ParseAddr(value(route.Properties.NextHopIPAddress))
		switch hop := value(route.Properties.NextHopType); {
		case hop != armnetwork.RouteNextHopTypeVirtualAppliance && hop != armnetwork.RouteNextHopTypeInternet:
			return unsupported("next hops other than VirtualAppliance and Internet")
		case (err == nil) != (hop == armnetwork.RouteNextHopTypeVirtualAppliance):
			return invalid("InvalidNextHopIpAddress",
				"Route '%s' needs a next hop address if, and only if, it leads to an appliance.", *route.Name)
		}
	}
	return nil
}
