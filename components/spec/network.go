package spec

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
)

// Network lays out the virtual network, or names the subnets to borrow, and the cluster's own address ranges. All are
// IPv4.
type Network struct {
	// CIDR is the virtual network's address space. Default: 10.0.0.0/16.
	CIDR string `json:"cidr" change:"refused"`
	// ControlPlaneSubnetCIDR is at least a /28. Default: the first /24 of cidr, or its first half if that is smaller.
	ControlPlaneSubnetCIDR string `json:"controlPlaneSubnetCIDR" change:"refused"`
	// NodeSubnetCIDR is at least a /28. Default: the second half of cidr.
	NodeSubnetCIDR string `json:"nodeSubnetCIDR" change:"refused"`
	// PodCIDR is cut into a /24 for each node. Default: the one that the cluster has. A new one gets 10.244.0.0/14 on the
	// overlay, and 10.244.0.0/16 on any other pod network or if cidr or serviceCIDR is in the way.
	PodCIDR string `json:"podCIDR" change:"refused"`
	// ServiceCIDR holds Services' addresses. Default: 10.96.0.0/16.
	ServiceCIDR string `json:"serviceCIDR" change:"refused"`
	// CNI is the pod network. It can change only between overlay and routes. Default: the one that the cluster has. A new
	// one gets overlay, or routes if it has a route table or a Windows pool.
	CNI CNI `json:"cni" change:"restarts,rolls"`
	// MTU is the pods' on the overlay, from 1280 to 1450. Azure may lose larger packets than the default allows.
	// Default: 1350 on the overlay.
	MTU int `json:"mtu" change:"restarts,rolls" since:"3"`
	// Policy enforces NetworkPolicies on overlay and routes, except on Windows. In a stack file, false is the same as
	// ignorePolicies. Default: true, except on a node release from before this default.
	Policy bool `json:"policy" change:"restarts"`
	// IgnorePolicies turns that off, also in Go, where a Policy of false asks for the default. Default: false.
	IgnorePolicies bool `json:"ignorePolicies" change:"restarts" since:"3"`
	// DNSServers are the virtual network's name servers. Default: Azure's own.
	DNSServers []string `json:"dnsServers" change:"replaces,rolls"`
	// Egress says how nodes reach the internet.
	Egress Egress `json:"egress" change:"refused"`
	// SecurityRules are your own rules on the nodes' NICs, by name.
	SecurityRules map[string]SecurityRule `json:"securityRules" change:"inPlace"`
	// ServiceEndpoints go on every subnet that Lazuli makes, such as Microsoft.KeyVault.
	ServiceEndpoints []string `json:"serviceEndpoints" change:"inPlace"`
	// Existing names subnets to borrow, in place of cidr and the subnets' CIDRs.
	Existing ExistingNetwork `json:"existing"`
}

// ExistingNetwork names subnets of one virtual network, in the cluster's subscription and region. They may be the same
// one.
type ExistingNetwork struct {
	// ControlPlaneSubnetID takes the control-plane nodes and the internal load balancer.
	ControlPlaneSubnetID string `json:"controlPlaneSubnetId" change:"refused"`
	// NodeSubnetID takes the workers. It may be the same subnet.
	NodeSubnetID string `json:"nodeSubnetId" change:"refused"`
	// RouteTableID must be associated with every subnet. The pod network routes needs it. It can be added and removed,
	// but not exchanged.
	RouteTableID string `json:"routeTableId" change:"inPlace"`
}

// IsBorrowed reports whether the cluster goes into subnets that exist.
func (n Network) IsBorrowed() bool { return n.Existing != ExistingNetwork{} }

// Egress says how nodes reach the internet.
type Egress struct {
	// Type is the way out. Default: natGateway, and for existing subnets userDefined.
	Type EgressType `json:"type"`
}

// EgressType is a way out of the virtual network.
type EgressType string

// The kinds of [EgressType].
const (
	// NATGateway gives all subnets one public address for outbound traffic.
	NATGateway EgressType = "natGateway"
	// UserDefined leaves the way out to the subnets' owner: a route to a firewall, or a NAT gateway.
	UserDefined EgressType = "userDefined"
)

// Resolve fills in defaults and checks every rule. An unset CNI, PodCIDR or MTU stays unset.
func (n Network) Resolve() (Network, error) { return n.ResolveFor(nil) }

// ResolveFor is [Network.Resolve], and also checks the subnets that these pools ask for.
func (n Network) ResolveFor(pools map[string]NodePool) (Network, error) {
	// Taken out of a resolved Cluster and then given existing subnets, it still has the defaults of a new network.
	defaults := networkDefaults{
		filled[string]{defaultCIDR}, filled[string]{"10.0.0.0/24"}, filled[string]{"10.0.128.0/17"},
		filled[EgressType]{NATGateway},
	}
	if n.CIDR != defaultCIDR || n.Egress.Type != NATGateway || !n.IsBorrowed() {
		defaults = networkDefaults{}
	}
	return resolved(n, "network", func(n *Network, at place) {
		defer n.pods().assumeNew(n.firstPodNetwork(pools))()
		n.resolve(at, pools, &defaults)
	})
}

const (
	smallestSubnetBits = 28 // Azure's five addresses, the load balancer and five members.
	nodePodBits        = 24
	defaultCIDR        = "10.0.0.0/16"
	defaultServiceCIDR = "10.96.0.0/16"
)

var serviceEndpointPattern = regexp.MustCompile(`^Microsoft(\.[A-Z][A-Za-z]+)+$`)

// resolve also checks the subnets of these pools.
func (n *Network) resolve(at place, pools map[string]NodePool, defaults *networkDefaults) {
	defaults.clear(n)
	n.pods().check(at, n.Policy, n.IgnorePolicies)
	checkDNSServers(at.key("dnsServers"), n.DNSServers)
	if n.IsBorrowed() {
		defaults.egress.fill(&n.Egress.Type, UserDefined)
	}
	defaults.egress.fill(&n.Egress.Type, NATGateway)
	choose(at.key("egress").key("type"), &n.Egress.Type, []EgressType{NATGateway, UserDefined})
	n.SecurityRules = resolveSecurityRules(at.key("securityRules"), n.SecurityRules)
	if n.IsBorrowed() {
		checkDisjoint(resolveClusterRanges(at, n.PodCIDR, &n.ServiceCIDR))
		n.checkBorrowed(at, pools)
		return
	}
	if n.Egress.Type == UserDefined {
		at.key("egress").key("type").refuse(string(UserDefined),
			"a new network would have no way out; give network.existing, or use natGateway")
	}
	for i, service := range n.ServiceEndpoints {
		if !serviceEndpointPattern.MatchString(service) || slices.Contains(n.ServiceEndpoints[:i], service) {
			at.key("serviceEndpoints").index(i).refuse(service, "name each service once, such as Microsoft.Storage")
		}
	}
	n.resolveOwn(at, pools, defaults)
}

func checkDNSServers(at place, servers []string) {
	const most = 3 // A node's resolver asks no more.
	at.exceeds(len(servers), most)
	for i, server := range servers {
		if address, err := netip.ParseAddr(server); err != nil || !address.Is4() || !address.IsGlobalUnicast() {
			at.index(i).refuse(server, "give an IPv4 address, such as 10.1.0.4")
		}
	}
}

func poolPlace(at place, name string) place { return place{"nodePools", at.problems}.key(name) }

func (n *Network) resolveOwn(at place, pools map[string]NodePool, defaults *networkDefaults) {
	defaults.cidr.fill(&n.CIDR, defaultCIDR)
	vnet := parseUsableRange(at.key("cidr"), n.CIDR, 8, smallestSubnetBits-1)
	checkDisjoint(append([]addressRange{vnet}, resolveClusterRanges(at, n.PodCIDR, &n.ServiceCIDR)...))
	if vnet.IsValid() {
		half := vnet.Bits() + 1
		defaults.controlPlaneSubnet.fill(&n.ControlPlaneSubnetCIDR, netip.PrefixFrom(vnet.Addr(), max(24, half)).String())
		defaults.nodeSubnet.fill(&n.NodeSubnetCIDR, netip.PrefixFrom(midpoint(vnet.Prefix), half).String())
	}

	subnet := func(at place, cidr string) addressRange {
		if cidr == "" {
			return addressRange{}
		}
		subnet := parseRange(at, cidr, 8, smallestSubnetBits)
		if subnet.IsValid() && vnet.IsValid() && (subnet.Bits() < vnet.Bits() || !vnet.Contains(subnet.Addr())) {
			at.refuse(cidr, "use a range inside network.cidr, "+n.CIDR)
		}
		return subnet
	}
	subnets := []addressRange{
		subnet(at.key("controlPlaneSubnetCIDR"), n.ControlPlaneSubnetCIDR),
		subnet(at.key("nodeSubnetCIDR"), n.NodeSubnetCIDR),
	}
	shared := map[string]bool{}
	for _, name := range sortedKeys(pools) {
		at, pool := poolPlace(at, name), pools[name]
		if pool.SubnetID != "" {
			at.key("subnetId").refuse(pool.SubnetID,
				"this is for network.existing; give subnetCIDR, and Lazuli makes the subnet")
		}
		if !shared[pool.SubnetCIDR] {
			subnets = append(subnets, subnet(at.key("subnetCIDR"), pool.SubnetCIDR))
		}
		shared[pool.SubnetCIDR] = true
	}
	checkDisjoint(subnets)
}

func (n Network) checkBorrowed(at place, pools map[string]NodePool) {
	existing := at.key("existing")
	unwanted := func(at place, value string) {
		if value != "" {
			at.refuse(value, "Lazuli changes nothing in the network of network.existing; remove this")
		}
	}
	unwanted(at.key("cidr"), n.CIDR)
	unwanted(at.key("controlPlaneSubnetCIDR"), n.ControlPlaneSubnetCIDR)
	unwanted(at.key("nodeSubnetCIDR"), n.NodeSubnetCIDR)
	unwanted(at.key("serviceEndpoints"), strings.Join(n.ServiceEndpoints, ", "))
	unwanted(at.key("dnsServers"), strings.Join(n.DNSServers, ", "))
	if n.Egress.Type == NATGateway {
		unwanted(at.key("egress").key("type"), string(NATGateway))
	}
	if n.Existing.RouteTableID != "" || n.CNI == Routes {
		parseID(existing.key("routeTableId"), n.Existing.RouteTableID, naming.RouteTable)
	}
	vnet := parseID(existing.key("controlPlaneSubnetId"), n.Existing.ControlPlaneSubnetID, naming.Subnet).ParentID
	sibling := func(at place, id string) {
		if own := parseID(at, id, naming.Subnet).ParentID; own != "" && vnet != "" && !strings.EqualFold(own, vnet) &&
			!pending.Is(own, vnet) {
			at.refuse(id, "use a subnet of the control plane's virtual network")
		}
	}
	sibling(existing.key("nodeSubnetId"), n.Existing.NodeSubnetID)
	for _, name := range sortedKeys(pools) {
		if unwanted(poolPlace(at, name).key("subnetCIDR"), pools[name].SubnetCIDR); pools[name].SubnetID != "" {
			sibling(poolPlace(at, name).key("subnetId"), pools[name].SubnetID)
		}
	}
}

func resolveClusterRanges(at place, pods string, services *string) []addressRange {
	defaultTo(services, defaultServiceCIDR)
	return []addressRange{
		parseUsableRange(at.key("podCIDR"), pods, 8, nodePodBits-1),
		parseUsableRange(at.key("serviceCIDR"), *services, 12, 27),
	}
}

// checkRoom refuses more nodes than there are addresses or routes for, counting a rollout's extra ones.
func (c *Cluster) checkRoom(at place) {
	const maxRoutes, reservedByAzure = 400, 5
	nodes, workers, places := c.ControlPlane.Count, map[string]int{}, map[string]place{}
	for _, name := range sortedKeys(c.NodePools) {
		pool := c.NodePools[name]
		cidr, where := pool.SubnetCIDR, poolPlace(at, name).key("subnetCIDR")
		if cidr == "" {
			cidr, where = c.Network.NodeSubnetCIDR, at.key("network").key("nodeSubnetCIDR")
		}
		nodes, workers[cidr], places[cidr] = nodes+pool.Peak(), workers[cidr]+pool.Peak(), where
	}
	if nodes > maxRoutes && c.Network.CNI == Routes {
		at.key("nodePools").refuse(strconv.Itoa(nodes)+" nodes",
			fmt.Sprintf("a route table serves %d nodes, surge included; use fewer, or network.cni overlay", maxRoutes))
	}
	if pods, err := netip.ParsePrefix(c.Network.PodCIDR); err == nil && pods.Bits() < nodePodBits &&
		nodes > 1<<(nodePodBits-pods.Bits()) {
		at.key("network").key("podCIDR").refuse(c.Network.PodCIDR,
			fmt.Sprintf("%d nodes, surge included, need a /24 each; use a larger range", nodes))
	}
	for _, cidr := range sortedKeys(workers) {
		if subnet, err := netip.ParsePrefix(cidr); err == nil && subnet.Bits() <= smallestSubnetBits &&
			workers[cidr] > 1<<(32-subnet.Bits())-reservedByAzure {
			places[cidr].refuse(cidr,
				fmt.Sprintf("%d workers, surge included, do not fit; use a larger range", workers[cidr]))
		}
	}
}
