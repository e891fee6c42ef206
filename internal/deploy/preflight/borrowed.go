package preflight

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

const existingPath = "network.existing."

// subnetUse is a borrowed subnet, the first setting that names it, and how many of its addresses the cluster may take.
type subnetUse struct {
	path, id  string
	addresses int
}

func subnetUses(settings spec.Cluster) (uses []subnetUse) {
	use := func(path, id string, addresses int) {
		if i := slices.IndexFunc(uses, func(other subnetUse) bool { return strings.EqualFold(other.id, id) }); i >= 0 {
			uses[i].addresses += addresses
		} else {
			uses = append(uses, subnetUse{path, id, addresses})
		}
	}
	existing := settings.Network.Existing
	use(existingPath+"controlPlaneSubnetId", existing.ControlPlaneSubnetID, 1+settings.ControlPlane.Count)
	use(existingPath+"nodeSubnetId", existing.NodeSubnetID, 0)
	for _, name := range slices.Sorted(maps.Keys(settings.NodePools)) {
		pool := settings.NodePools[name]
		use("nodePools."+name+".subnetId", cmp.Or(pool.SubnetID, existing.NodeSubnetID), pool.Peak())
	}
	return uses
}

// checkBorrowed reads the network of network.existing, if there is one.
func (c *Checker) checkBorrowed(settings spec.Cluster, location string) error {
	if !settings.Network.IsBorrowed() || engine.IsOffline(c.Run) || pending.Is(settings.Network.Existing.ControlPlaneSubnetID) {
		return nil
	}
	uses := slices.DeleteFunc(subnetUses(settings), func(use subnetUse) bool { return pending.Is(use.id) })
	id, _ := naming.Subnet.Parse(uses[0].id) // The settings have checked it.
	problems := c.checkSubscription(uses[0].path, uses[0].id, id)
	if problems != nil {
		return problems
	}
	refuse := func(path, value, remedy string) {
		problems = append(problems, spec.Problem{Path: path, Value: value, Remedy: remedy})
	}
	vnet, err := network.LookupVirtualNetwork(c.Run, &network.LookupVirtualNetworkArgs{
		ResourceGroupName:  id.Group,
		VirtualNetworkName: id.Name,
	}, c.Options...)
	if exists, err := engine.Found(err); !exists {
		refuse(uses[0].path, uses[0].id, "there is no such virtual network; correct the ID")
		return cmp.Or(err, error(problems))
	}
	if region := arm.Location(*pointer.OrEmpty(vnet.Location)); location != "" && region != location {
		refuse(uses[0].path, uses[0].id,
			"its virtual network is in "+region+"; use one in the cluster's location, "+location)
	}
	for _, space := range pointer.OrEmpty(vnet.AddressSpace).AddressPrefixes {
		for _, own := range [][2]string{
			{"network.podCIDR", settings.Network.PodCIDR}, {"network.serviceCIDR", settings.Network.ServiceCIDR},
		} {
			if arm.SubnetRange(&space, nil).Overlaps(netip.MustParsePrefix(own[1])) {
				refuse(own[0], own[1], "it overlaps the virtual network's "+space+"; use another range")
			}
		}
	}

	var addresses error
	for _, use := range uses {
		i := slices.IndexFunc(vnet.Subnets, func(subnet network.SubnetResponse) bool {
			return strings.EqualFold(*pointer.OrEmpty(subnet.Id), use.id)
		})
		if i < 0 {
			refuse(use.path, use.id, "there is no such subnet; correct the ID")
			continue
		}
		subnet := vnet.Subnets[i]
		remedies := subnetRemedies(subnet, use, settings)
		for _, remedy := range remedies {
			refuse(use.path, use.id, remedy)
		}
		if use == uses[0] && len(remedies) == 0 {
			addresses = Join(c.warnOfEgress(subnet, settings.API.Access),
				c.checkAddresses(settings, id.ParentID, arm.SubnetRange(subnet.AddressPrefix, subnet.AddressPrefixes)))
		}
	}
	return Join(problems.OrNil(), addresses)
}

// subnetRemedies says what a subnet's owner would have to change.
func subnetRemedies(subnet network.SubnetResponse, use subnetUse, settings spec.Cluster) (remedies []string) {
	const reservedByAzure, smallestBits = 5, 28
	space := arm.SubnetRange(subnet.AddressPrefix, subnet.AddressPrefixes)
	if !space.IsValid() || space.Bits() > smallestBits || 1<<(32-space.Bits())-reservedByAzure < use.addresses {
		remedies = append(remedies,
			fmt.Sprintf("%s is too small; use at least a /%d, with room for %d addresses, surge included", space,
				smallestBits, use.addresses))
	}
	if table := settings.Network.Existing.RouteTableID; table != "" && !pending.Is(table) &&
		!strings.EqualFold(*pointer.OrEmpty(pointer.OrEmpty(subnet.RouteTable).Id), table) {
		remedies = append(remedies,
			"it is not associated with the route table of "+existingPath+
				"routeTableId; associate them with az network vnet subnet update --route-table")
	}
	if len(subnet.Delegations) > 0 {
		remedies = append(remedies, "it is delegated to a service, and takes no VM; use another")
	}
	isStorage := func(endpoint network.ServiceEndpointPropertiesFormatResponse) bool {
		return arm.IsStorageEndpoint(*pointer.OrEmpty(endpoint.Service))
	}
	if settings.StateStore.HasFirewall() && !slices.ContainsFunc(subnet.ServiceEndpoints, isStorage) {
		remedies = append(remedies,
			"the state store's firewall would shut it out; give it the service endpoint "+arm.StorageEndpoint)
	}
	return remedies
}

// warnOfEgress cannot refuse: routes also come from gateways, and a firewall may be set up for this.
func (c *Checker) warnOfEgress(subnet network.SubnetResponse, access spec.Access) error {
	var hop string
	if table, err := naming.RouteTable.Parse(*pointer.OrEmpty(pointer.OrEmpty(subnet.RouteTable).Id)); err == nil {
		live, err := network.LookupRouteTable(c.Run, &network.LookupRouteTableArgs{
			ResourceGroupName: table.Group,
			RouteTableName:    table.Name,
		}, c.Options...)
		if err != nil {
			return err
		}
		for _, route := range live.Routes {
			if *pointer.OrEmpty(route.AddressPrefix) == "0.0.0.0/0" && route.NextHopType != "Internet" {
				hop = route.NextHopType
			}
		}
	}
	switch {
	case hop == "" && subnet.NatGateway == nil:
		return c.Warn(
			"the control plane's subnet has neither a NAT gateway nor a route for 0.0.0.0/0; " +
				"unless a gateway announces one, its nodes cannot boot")
	case hop != "" && access == spec.Public:
		return c.Warn(
			"the route for 0.0.0.0/0 also takes the public API's answers; " +
				"route api.allowedCIDRs to Internet, or set api.access to private")
	}
	return nil
}

// checkAddresses looks for others at the control plane's addresses, until it has taken the first of them itself.
func (c *Checker) checkAddresses(settings spec.Cluster, vnetID string, subnet netip.Prefix) error {
	addresses, err := settings.ControlPlane.AddressesIn(subnet.String(), settings.API)
	if err != nil {
		return err
	}
	_, err = network.LookupLoadBalancer(c.Run,
		&network.LookupLoadBalancerArgs{
			ResourceGroupName: arm.MainGroupOf(settings),
			LoadBalancerName:  arm.BalancerName(c.Cluster, arm.InternalBalancer),
		}, c.Options...)
	if exists, err := engine.Found(err); exists || err != nil {
		return err
	}
	var problems spec.Problems
	client, err := c.Client()
	for i, address := range append([]netip.Addr{addresses.API}, addresses.Members[:settings.ControlPlane.Count]...) {
		free, path := true, fmt.Sprintf("controlPlane.addresses[%d]", i-1)
		if err == nil {
			free, err = client.IsFree(c.Run.Context(), vnetID, address)
		}
		if err != nil {
			return c.Warn("the control plane's addresses are not checked: " + err.Error())
		}
		if i == 0 {
			path = "api.privateAddress"
		}
		if !free {
			problems = append(problems, spec.Problem{
				Path:   path,
				Value:  address.String(),
				Remedy: "something has this address; give a free one in " + subnet.String(),
			})
		}
	}
	return problems.OrNil()
}
