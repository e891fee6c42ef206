package cloud

import (
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

var networkName = regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,78}\w)?$`)

func defineNetworks() {
	define("Microsoft.Network/virtualNetworks", rules[armnetwork.VirtualNetwork]{
		name:  regexp.MustCompile(`^[a-zA-Z0-9][\w.-]{0,62}\w$`),
		lists: []string{"subnets"},
		admit: admitVirtualNetwork,
	})
	define("Microsoft.Network/routeTables", rules[armnetwork.RouteTable]{
		name:  networkName,
		lists: []string{"routes"},
		admit: admitRouteTable,
	})
	define("Microsoft.Network/publicIPAddresses", rules[armnetwork.PublicIPAddress]{
		name:  networkName,
		fixed: []string{"sku.name"},
		admit: admitPublicIP,
		present: func(c *Cloud, ip *armnetwork.PublicIPAddress) {
			for _, gateway := range all[armnetwork.NatGateway](c, subscription) {
				if slices.ContainsFunc(gateway.Properties.PublicIPAddresses, func(taken *armnetwork.SubResource) bool {
					return sameID(taken.ID, ip.ID)
				}) {
					ip.Properties.NatGateway = &armnetwork.NatGateway{ID: gateway.ID}
				}
			}
		},
	})
	define("Microsoft.Network/natGateways", rules[armnetwork.NatGateway]{
		name: networkName,
		admit: func(_ *change, _, gateway *armnetwork.NatGateway) error {
			if value(value(gateway.SKU).Name) != armnetwork.NatGatewaySKUNameStandard || len(gateway.Zones) > 1 {
				return invalid("InvalidNatGateway", "A NAT gateway has the Standard SKU and at most one zone.")
			}
			ensure(&gateway.Properties)
			return nil
		},
	})
	define("Microsoft.Network/networkInterfaces", rules[armnetwork.Interface]{
		name:  networkName,
		lists: []string{"ipConfigurations"},
		admit: admitNIC,
		present: func(c *Cloud, nic *armnetwork.Interface) {
			if vm := c.vmWithNIC(nic.ID); vm != nil {
				nic.Properties.VirtualMachine = &armnetwork.SubResource{ID: vm.ID}
			}
		},
	})
}

func parseRanges(code string, cidrs ...*string) ([]netip.Prefix, error) {
	var ranges []netip.Prefix
	for _, cidr := range values(cidrs...) {
		prefix, err := netip.ParsePrefix(cidr)
		if err != nil || prefix != prefix.Masked() || !prefix.Addr().Is4() {
			return nil, invalid(code, "'%s' is not an IPv4 range in CIDR notation.", cidr)
		}
		ranges = append(ranges, prefix)
	}
	if len(ranges) == 0 {
		return nil, invalid(code, "An address range is required.")
	}
	return ranges, nil
}

func admitVirtualNetwork(c *change, _, vnet *armnetwork.VirtualNetwork) error {
	given := ensure(&vnet.Properties)
	space, err := parseRanges("InvalidAddressPrefixFormat", value(given.AddressSpace).AddressPrefixes...)
	if err != nil {
		return err
	}
	var taken []netip.Prefix
	for _, subnet := range given.Subnets {
		ranges, err := parseRanges("InvalidAddressPrefixFormat", subnet.Properties.AddressPrefix)
		if err != nil {
			return err
		}
		own := ranges[0]
		switch old := c.subnet(subnet.ID); {
		case own.Bits() > 29 || !slices.ContainsFunc(space, func(outer netip.Prefix) bool {
			return outer.Overlaps(own) && outer.Bits() <= own.Bits()
		}):
			return invalid("NetcfgSubnetRangeOutsideVnet",
				"Subnet '%s' is smaller than /29 or outside its virtual network.", *subnet.Name)
		case slices.ContainsFunc(taken, own.Overlaps):
			return invalid("NetcfgSubnetRangesOverlap", "Subnet '%s' overlaps another.", *subnet.Name)
		case old != nil && subnetRange(old) != own && c.checkUnused(*subnet.ID, *vnet.ID) != nil:
			return invalid("InUseSubnetCannotBeUpdated", "Subnet '%s' is in use and its range cannot change.",
				*subnet.Name)
		}
		taken = append(taken, own)
	}
	return nil
}

func (c *Cloud) subnet(id *string) *armnetwork.Subnet {
	if vnet := get[armnetwork.VirtualNetwork](c, new(parentID(value(id)))); vnet != nil {
		for _, subnet := range vnet.Properties.Subnets {
			if sameID(subnet.ID, id) {
				return subnet
			}
		}
	}
	return nil
}

func subnetRange(subnet *armnetwork.Subnet) netip.Prefix {
	return netip.MustParsePrefix(*subnet.Properties.AddressPrefix)
}

func admitPublicIP(c *change, old, ip *armnetwork.PublicIPAddress) error {
	given := ensure(&ip.Properties)
	given.NatGateway = nil // The gateway takes the address from its own side.
	if value(value(ip.SKU).Name) != armnetwork.PublicIPAddressSKUNameStandard ||
		value(given.PublicIPAllocationMethod) != armnetwork.IPAllocationMethodStatic {
		return invalid("StandardSkuPublicIPAddressRequired",
			"Basic addresses are retired; use the Standard SKU with static allocation.")
	}
	if old != nil {
		given.IPAddress = old.Properties.IPAddress
		return nil
	}
	taken := map[string]bool{}
	for _, other := range all[armnetwork.PublicIPAddress](c.Cloud, subscription) {
		taken[*other.Properties.IPAddress] = true
	}
	for address := world.PublicRange.Addr().Next(); world.PublicRange.Contains(address.Next()); address = address.Next() {
		if !taken[address.String()] {
			given.IPAddress = new(address.String())
			return nil
		}
	}
	return invalid("PublicIPCountLimitReached", "The subscription has no public address left.")
}

func admitNIC(c *change, old, nic *armnetwork.Interface) error {
	given := ensure(&nic.Properties)
	group := c.find(value(value(given.NetworkSecurityGroup).ID))
	if group != nil && time.Now().Before(group.busyUntil) && !c.Lucky.Load() {
		return refuse(http.StatusTooManyRequests, "ReferencedResourceNotProvisioned", "%s is being updated.", group.id)
	}
	if old != nil && c.vmWithNIC(nic.ID) != nil &&
		value(old.Properties.EnableAcceleratedNetworking) != value(given.EnableAcceleratedNetworking) {
		return invalid("CannotChangeAcceleratedNetworkingOnNicOfRunningVm", "The NIC's VM must be deallocated first.")
	}
	if len(given.IPConfigurations) != 1 || given.IPConfigurations[0].Properties.PublicIPAddress != nil {
		return unsupported("NICs with a public address, or with other than one IP configuration")
	}
	config := given.IPConfigurations[0].Properties
	config.Primary = new(true)
	if value(config.PrivateIPAllocationMethod) != armnetwork.IPAllocationMethodStatic {
		config.PrivateIPAddress = nil
		if old != nil {
			config.PrivateIPAddress = ipConfig(old).PrivateIPAddress
		}
	}
	// A NIC can be behind one public and one internal load balancer.
	balancers := map[bool]string{}
	for _, pool := range config.LoadBalancerBackendAddressPools {
		balancer := get[armnetwork.LoadBalancer](c.Cloud, new(parentID(value(pool.ID))))
		if balancer == nil {
			return invalid("InvalidResourceReference", "'%s' is not a backend pool.", value(pool.ID))
		}
		if other, taken := balancers[isPublic(balancer)]; taken && other != *balancer.ID {
			return invalid("NetworkInterfaceUsesMultipleLoadBalancersOfSameType", "The NIC is already behind %s.", other)
		}
		balancers[isPublic(balancer)] = *balancer.ID
	}
	return c.assignAddress(*nic.ID, value(config.Subnet).ID, &config.PrivateIPAddress, nil)
}

func ipConfig(nic *armnetwork.Interface) *armnetwork.InterfaceIPConfigurationPropertiesFormat {
	return nic.Properties.IPConfigurations[0].Properties
}
