package spec

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strconv"
)

// Network lays out the virtual network and the cluster's own address ranges. All are IPv4.
type Network struct {
	// CIDR is the virtual network. Default: 10.0.0.0/16.
	CIDR string `json:"cidr"`
	// ControlPlaneSubnetCIDR defaults to the first /24 of CIDR, or its first half if that is smaller.
	ControlPlaneSubnetCIDR string `json:"controlPlaneSubnetCIDR"`
	// NodeSubnetCIDR defaults to the second half of CIDR.
	NodeSubnetCIDR string `json:"nodeSubnetCIDR"`
	// PodCIDR is cut into a /24 for each node. Default: 10.244.0.0/16.
	PodCIDR string `json:"podCIDR"`
	// ServiceCIDR holds Services' addresses. Default: 10.96.0.0/16.
	ServiceCIDR string `json:"serviceCIDR"`
	// CNI defaults to routes.
	CNI    CNI    `json:"cni"`
	Egress Egress `json:"egress"`
}

// CNI is a kind of pod network.
type CNI string

// Routes is a bridge on each node, joined by routes in Azure's route table.
const Routes CNI = "routes"

// Egress says how nodes reach the internet.
type Egress struct {
	// Type defaults to natGateway.
	Type EgressType `json:"type"`
}

// EgressType is a way out of the virtual network.
type EgressType string

// NATGateway gives both subnets one public address for outbound traffic.
const NATGateway EgressType = "natGateway"

// Resolve fills in defaults and checks every rule.
func (n Network) Resolve() (Network, error) { return resolved(n, "network", (*Network).resolve) }

const (
	smallestSubnetBits = 28 // Azure's five addresses, the load balancer and five members.
	nodePodBits        = 24
)

func (n *Network) resolve(at place) {
	choose(at.key("cni"), &n.CNI, []CNI{Routes}, "cilium", "none")
	choose(at.key("egress").key("type"), &n.Egress.Type, []EgressType{NATGateway}, "userDefined")

	defaultTo(&n.CIDR, "10.0.0.0/16")
	vnet := parseUsableRange(at.key("cidr"), n.CIDR, 8, smallestSubnetBits-1)
	checkDisjoint(append([]addressRange{vnet}, resolveClusterRanges(at, &n.PodCIDR, &n.ServiceCIDR)...))
	if vnet.IsValid() {
		half := vnet.Bits() + 1
		defaultTo(&n.ControlPlaneSubnetCIDR, netip.PrefixFrom(vnet.Addr(), max(24, half)).String())
		defaultTo(&n.NodeSubnetCIDR, netip.PrefixFrom(midpoint(vnet.Prefix), half).String())
	}

	subnet := func(key, cidr string) addressRange {
		if cidr == "" {
			return addressRange{}
		}
		subnet := parseRange(at.key(key), cidr, 8, smallestSubnetBits)
		if subnet.IsValid() && vnet.IsValid() && (subnet.Bits() < vnet.Bits() || !vnet.Contains(subnet.Addr())) {
			subnet.at.refuse(cidr, "use a range inside network.cidr, "+n.CIDR)
		}
		return subnet
	}
	checkDisjoint([]addressRange{subnet("controlPlaneSubnetCIDR", n.ControlPlaneSubnetCIDR), subnet("nodeSubnetCIDR", n.NodeSubnetCIDR)})
}

func resolveClusterRanges(at place, pods, services *string) []addressRange {
	defaultTo(pods, "10.244.0.0/16")
	defaultTo(services, "10.96.0.0/16")
	return []addressRange{
		parseUsableRange(at.key("podCIDR"), *pods, 8, nodePodBits-1),
		parseUsableRange(at.key("serviceCIDR"), *services, 12, 27),
	}
}

// checkRoom refuses more nodes than there are addresses or routes for, counting a rollout's extra ones.
func (c *Cluster) checkRoom(at place) {
	const maxRoutes, reservedByAzure = 400, 5
	workers := 0
	for _, pool := range c.NodePools {
		_, most := pool.Bounds()
		workers += most + min(pool.Rollout.surge(most), most)
	}
	nodes := workers + c.ControlPlane.Count
	if nodes > maxRoutes {
		at.key("nodePools").refuse(strconv.Itoa(nodes)+" nodes", fmt.Sprintf("a route table serves %d nodes, surge included; use fewer", maxRoutes))
	}
	if pods, err := netip.ParsePrefix(c.Network.PodCIDR); err == nil && pods.Bits() < nodePodBits && nodes > 1<<(nodePodBits-pods.Bits()) {
		at.key("network").key("podCIDR").refuse(c.Network.PodCIDR, fmt.Sprintf("%d nodes, surge included, need a /24 each; use a larger range", nodes))
	}
	if subnet, err := netip.ParsePrefix(c.Network.NodeSubnetCIDR); err == nil && subnet.Bits() <= smallestSubnetBits && workers > 1<<(32-subnet.Bits())-reservedByAzure {
		at.key("network").key("nodeSubnetCIDR").refuse(c.Network.NodeSubnetCIDR, fmt.Sprintf("%d workers, surge included, do not fit; use a larger range", workers))
	}
}

// addressRange is a parsed setting. Its prefix is invalid if the setting was refused.
type addressRange struct {
	netip.Prefix
	at place
}

func parseRange(at place, cidr string, widest, narrowest int) addressRange {
	prefix, err := netip.ParsePrefix(cidr)
	switch {
	case err != nil || !prefix.Addr().Is4():
		at.refuse(cidr, "give an IPv4 range, such as 10.0.0.0/16, or 203.0.113.7/32 for one address")
	case prefix != prefix.Masked():
		at.refuse(cidr, "give the range by its first address, "+prefix.Masked().String())
	case prefix.Bits() < widest || prefix.Bits() > narrowest:
		at.refuse(cidr, fmt.Sprintf("use a prefix length from /%d to /%d", widest, narrowest))
	default:
		return addressRange{prefix, at}
	}
	return addressRange{}
}

var reservedRanges = []string{"0.0.0.0/8", "127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16", "224.0.0.0/3"}

func parseUsableRange(at place, cidr string, widest, narrowest int) addressRange {
	parsed := parseRange(at, cidr, widest, narrowest)
	for _, reserved := range reservedRanges {
		if parsed.Overlaps(netip.MustParsePrefix(reserved)) {
			at.refuse(cidr, "Azure reserves "+reserved+"; use a private range")
			return addressRange{}
		}
	}
	return parsed
}

func checkDisjoint(ranges []addressRange) {
	for i, later := range ranges {
		for _, earlier := range ranges[:i] {
			if later.Overlaps(earlier.Prefix) {
				later.at.refuse(later.String(), fmt.Sprintf("it overlaps %s, %s; change one of them", earlier.at.path, earlier.Prefix))
			}
		}
	}
}

func midpoint(prefix netip.Prefix) netip.Addr {
	octets := prefix.Addr().As4()
	binary.BigEndian.PutUint32(octets[:], binary.BigEndian.Uint32(octets[:])|1<<(31-prefix.Bits()))
	return netip.AddrFrom4(octets)
}
