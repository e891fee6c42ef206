package cloud

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// world works out what the resources amount to in machines, disks and wiring.
func (c *Cloud) world() world.World {
	wanted := world.World{Disks: c.storedDisks()}
	ports, balancers := map[string][]world.Port{}, map[string][]world.Balancer{}
	for _, stored := range c.under(subscription) {
		state := stored.machine
		if state == nil || state.hollow {
			continue
		}
		machine := world.Machine{
			ID:         state.vmID,
			Name:       state.computerName,
			CustomData: state.customData,
			Boots:      state.boots,
			Off:        state.off,
			Disks:      map[int]string{},
		}
		holding := holderOf(stored)
		machine.NVMe = holding.size.nvme
		for _, attached := range holding.disks {
			id := fmt.Sprint(state.vmID, "-", *attached.Lun)
			if isOwn(attached) {
				wanted.Disks[id] = world.Disk{Bytes: int64(*attached.DiskSizeGB) << 30}
			} else {
				id = *get[armcompute.Disk](c, attached.ManagedDisk.ID).Properties.UniqueID
			}
			machine.Disks[int(*attached.Lun)] = id
		}
		nic := get[armnetwork.Interface](c, &state.nicID)
		network := strings.ToLower(parentID(*ipConfig(nic).Subnet.ID))
		port := c.port(state.vmID, nic)
		port.CutOff = c.outage.Zone != "" && zoneOf(stored) == c.outage.Zone
		wanted.Machines, ports[network] = append(wanted.Machines, machine), append(ports[network], port)
	}
	for _, balancer := range all[armnetwork.LoadBalancer](c, subscription) {
		for network, wired := range c.balancing(balancer) {
			balancers[network] = append(balancers[network], wired...)
		}
	}
	for _, vnet := range all[armnetwork.VirtualNetwork](c, subscription) {
		id := strings.ToLower(*vnet.ID)
		wanted.Networks = append(wanted.Networks, world.Network{
			ID:        id,
			Ports:     ports[id],
			Balancers: balancers[id],
			Names:     c.names(id),
		})
	}
	return wanted
}

func (c *Cloud) port(vmID string, nic *armnetwork.Interface) world.Port {
	subnet := c.subnet(ipConfig(nic).Subnet.ID)
	port := world.Port{
		MachineID:  vmID,
		Address:    netip.MustParseAddr(*ipConfig(nic).PrivateIPAddress),
		Gateway:    subnetRange(subnet).Addr().Next(),
		Forwarding: value(nic.Properties.EnableIPForwarding),
	}
	if gateway := get[armnetwork.NatGateway](c, value(subnet.Properties.NatGateway).ID); gateway != nil &&
		len(gateway.Properties.PublicIPAddresses) > 0 {
		port.Egress = netip.MustParseAddr(*get[armnetwork.PublicIPAddress](c,
			gateway.Properties.PublicIPAddresses[0].ID).Properties.IPAddress)
	}

	// The tag VirtualNetwork also covers the ranges of the subnet's routes.
	vnet := get[armnetwork.VirtualNetwork](c, new(parentID(*subnet.ID)))
	// They were checked when they were written.
	inside, _ := parseRanges("", vnet.Properties.AddressSpace.AddressPrefixes...)
	port.NameServers = values(value(vnet.Properties.DhcpOptions).DNSServers...)
	for _, own := range inside {
		port.Routes = append(port.Routes, world.Route{To: own})
	}
	if table := get[armnetwork.RouteTable](c, value(subnet.Properties.RouteTable).ID); table != nil {
		for _, route := range table.Properties.Routes {
			if time.Now().Before(c.routesDue[keyOf(route)]) {
				continue
			}
			to := netip.MustParsePrefix(*route.Properties.AddressPrefix)
			via, _ := netip.ParseAddr(value(route.Properties.NextHopIPAddress)) // A route to Internet has none.
			port.Routes = append(slices.DeleteFunc(port.Routes,
				func(system world.Route) bool { return system.To == to }), world.Route{
				To:  to,
				Via: via,
			})
			inside = append(inside, to)
		}
	}
	for _, reference := range values(subnet.Properties.NetworkSecurityGroup, nic.Properties.NetworkSecurityGroup) {
		group := get[armnetwork.SecurityGroup](c, reference.ID)
		port.Inbound = append(port.Inbound, filter(group, armnetwork.SecurityRuleDirectionInbound, inside))
		port.Outbound = append(port.Outbound, filter(group, armnetwork.SecurityRuleDirectionOutbound, inside))
	}
	if port.Inbound == nil {
		// Standard addresses admit nothing from outside until a security group allows it.
		port.Inbound = [][]world.Rule{
			filter(&armnetwork.SecurityGroup{}, armnetwork.SecurityRuleDirectionInbound, inside),
		}
	}
	return port
}
