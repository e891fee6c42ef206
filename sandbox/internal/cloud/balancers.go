package cloud

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

func defineBalancers() {
	define("Microsoft.Network/privateLinkServices", rules[armnetwork.PrivateLinkService]{}) // They can only be listed.
	define("Microsoft.Network/loadBalancers", rules[armnetwork.LoadBalancer]{
		name:  networkName,
		lists: []string{"frontendIPConfigurations", "backendAddressPools", "probes", "loadBalancingRules"},
		fixed: []string{"sku.name"},
		admit: admitBalancer,
		present: func(c *Cloud, balancer *armnetwork.LoadBalancer) {
			for _, pool := range balancer.Properties.BackendAddressPools {
				for _, nic := range c.nicsIn(pool) {
					member := nic.Properties.IPConfigurations[0].ID
					pool.Properties.BackendIPConfigurations = append(pool.Properties.BackendIPConfigurations,
						&armnetwork.InterfaceIPConfiguration{ID: member})
					pool.Properties.LoadBalancerBackendAddresses = append(pool.Properties.LoadBalancerBackendAddresses,
						&armnetwork.LoadBalancerBackendAddress{
							Name: nic.Name,
							Properties: &armnetwork.LoadBalancerBackendAddressPropertiesFormat{
								NetworkInterfaceIPConfiguration: &armnetwork.SubResource{ID: member},
							},
						})
				}
			}
		},
	})
}

func isPublic(balancer *armnetwork.LoadBalancer) bool {
	frontends := balancer.Properties.FrontendIPConfigurations
	return len(frontends) > 0 && frontends[0].Properties.PublicIPAddress != nil
}

func admitBalancer(c *change, _, balancer *armnetwork.LoadBalancer) error {
	given := ensure(&balancer.Properties)
	if !strings.EqualFold(string(value(value(balancer.SKU).Name)), "Standard") {
		return invalid("BasicLoadBalancerRetired", "Use the Standard SKU.")
	}
	if len(given.InboundNatRules)+len(given.OutboundRules) > 0 {
		return unsupported("NAT rules and outbound rules")
	}
	var taken []string
	for _, frontend := range given.FrontendIPConfigurations {
		config := frontend.Properties
		if (config.PublicIPAddress != nil) != isPublic(balancer) {
			return invalid("LoadBalancerFrontendsMixed", "A load balancer cannot have both public and private frontends.")
		}
		if len(frontend.Zones) > 0 && (isPublic(balancer) || !regions[*balancer.Location]) {
			return invalid("AvailabilityZoneNotSupported", "Frontend '%s' cannot have zones.", *frontend.Name)
		}
		if !isPublic(balancer) {
			if err := c.assignAddress(*balancer.ID, value(config.Subnet).ID, &config.PrivateIPAddress,
				taken); err != nil {
				return err
			}
			taken = append(taken, *config.PrivateIPAddress)
		}
	}
	for _, pool := range given.BackendAddressPools {
		// NICs join from their own side; their entries here are read-only.
		pool.Properties.BackendIPConfigurations = nil
		pool.Properties.LoadBalancerBackendAddresses = slices.DeleteFunc(pool.Properties.LoadBalancerBackendAddresses,
			func(entry *armnetwork.LoadBalancerBackendAddress) bool {
				return value(entry.Properties).IPAddress == nil
			})
	}
	for _, probe := range given.Probes {
		config := probe.Properties
		if config.Port == nil || config.Protocol == nil ||
			(*config.Protocol == armnetwork.ProbeProtocolTCP) != (config.RequestPath == nil) {
			return invalid("InvalidProbe",
				"Probe '%s' needs a port and a protocol, and a request path unless it is TCP.", *probe.Name)
		}
		if config.IntervalInSeconds != nil && *config.IntervalInSeconds < 5 {
			return invalid("ProbeIntervalIsOutOfRange", "Probe '%s' has an interval under 5 seconds.", *probe.Name)
		}
	}
	for _, rule := range given.LoadBalancingRules {
		if config := rule.Properties; config.FrontendIPConfiguration == nil || config.BackendAddressPool == nil ||
			config.Protocol == nil ||
			value(config.FrontendPort) == 0 || value(config.BackendPort) == 0 {
			return invalid("InvalidLoadBalancingRule",
				"Rule '%s' needs a frontend, a backend pool, a protocol and both ports.", *rule.Name)
		}
	}
	return nil
}

func (c *Cloud) nicsIn(pool *armnetwork.BackendAddressPool) []*armnetwork.Interface {
	return slices.DeleteFunc(all[armnetwork.Interface](c, subscription), func(nic *armnetwork.Interface) bool {
		return !slices.ContainsFunc(ipConfig(nic).LoadBalancerBackendAddressPools,
			func(joined *armnetwork.BackendAddressPool) bool { return sameID(joined.ID, pool.ID) })
	})
}

// balancing lists a load balancer's rules under the virtual network that their backends are in.
func (c *Cloud) balancing(balancer *armnetwork.LoadBalancer) map[string][]world.Balancer {
	byNetwork := map[string][]world.Balancer{}
	given := balancer.Properties
	for _, rule := range given.LoadBalancingRules {
		config := rule.Properties
		wired := world.Balancer{
			Public:      isPublic(balancer),
			Protocol:    strings.ToLower(string(*config.Protocol)),
			BackendPort: uint16(*config.BackendPort),
			Floating:    value(config.EnableFloatingIP),
		}
		for _, frontend := range given.FrontendIPConfigurations {
			if address := frontend.Properties.PrivateIPAddress; sameID(frontend.ID, config.FrontendIPConfiguration.ID) {
				if wired.Public {
					address = get[armnetwork.PublicIPAddress](c,
						frontend.Properties.PublicIPAddress.ID).Properties.IPAddress
				}
				wired.Frontend = netip.AddrPortFrom(netip.MustParseAddr(*address), uint16(*config.FrontendPort))
			}
		}
		for _, probe := range given.Probes {
			if check := probe.Properties; sameID(probe.ID, value(config.Probe).ID) {
				wired.Probe = world.Probe{
					Scheme:  strings.ToLower(string(*check.Protocol)),
					Path:    value(check.RequestPath),
					Port:    uint16(*check.Port),
					Seconds: int(cmp.Or(value(check.IntervalInSeconds), 15)),
				}
			}
		}
		for _, pool := range given.BackendAddressPools {
			if sameID(pool.ID, config.BackendAddressPool.ID) {
				var network string
				network, wired.Backends = c.backends(pool)
				byNetwork[network] = append(byNetwork[network], wired)
			}
		}
	}
	return byNetwork
}

func (c *Cloud) backends(pool *armnetwork.BackendAddressPool) (network string, addresses []netip.Addr) {
	network = value(value(pool.Properties.VirtualNetwork).ID)
	for _, nic := range c.nicsIn(pool) {
		network = parentID(*ipConfig(nic).Subnet.ID)
		addresses = append(addresses, netip.MustParseAddr(*ipConfig(nic).PrivateIPAddress))
	}
	for _, entry := range pool.Properties.LoadBalancerBackendAddresses {
		if address, err := netip.ParseAddr(*entry.Properties.IPAddress); err == nil {
			network = cmp.Or(value(value(entry.Properties.VirtualNetwork).ID), network)
			addresses = append(addresses, address)
		}
	}
	return strings.ToLower(network), addresses
}
