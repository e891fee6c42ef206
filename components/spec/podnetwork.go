package spec

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// CNI is a kind of pod network.
type CNI string

// The kinds of [CNI].
const (
	// Overlay is a bridge on each node, joined by the kernel's VXLAN. It needs nothing of Azure.
	Overlay CNI = "overlay"
	// Routes is a bridge on each node, joined by routes in Azure's route table.
	Routes CNI = "routes"
	// Cilium is Cilium over VXLAN.
	Cilium CNI = "cilium"
	// NoCNI leaves the pod network to the user. Nodes are awaited only until they register.
	NoCNI CNI = "none"
)

var cnis = []CNI{Overlay, Routes, Cilium, NoCNI}

// IsBuiltIn is true for overlay and routes, between which a cluster can move.
func (c CNI) IsBuiltIn() bool { return c == Overlay || c == Routes }

// PodNetwork is the one that a cluster has. For a new cluster it is zero.
type PodNetwork struct {
	// CNI is [Network.CNI].
	CNI CNI
	// PodCIDR is [Network.PodCIDR].
	PodCIDR string
}

const narrowPodCIDR, widePodCIDR = "10.244.0.0/16", "10.244.0.0/14"

// OnPodNetwork is [Cluster.Resolve], and also fills in the settings whose default is what the cluster has.
func (c Cluster) OnPodNetwork(has PodNetwork) (Cluster, error) {
	has.CNI = cmp.Or(has.CNI, c.Network.firstPodNetwork(c.NodePools))
	c.Network.pods().fill(has)
	return c.Resolve()
}

// OnPodNetwork is [Common.Resolve], and also fills in the settings whose default is what the cluster has.
func (c Common) OnPodNetwork(has PodNetwork) (Common, error) {
	c.pods().fill(has)
	return c.Resolve()
}

func (n Network) firstPodNetwork(pools map[string]NodePool) CNI {
	hasWindows := slices.ContainsFunc(sortedKeys(pools), func(name string) bool {
		return strings.EqualFold(string(pools[name].OS), string(Windows))
	})
	if hasWindows || n.Existing.RouteTableID != "" {
		return Routes
	}
	return Overlay
}

// podSettings are those of a [Network] or a [Common].
type podSettings struct {
	cni     *CNI
	podCIDR *string
	mtu     *int
	// neighbours are the cluster's other ranges.
	neighbours []string
}

func (n *Network) pods() podSettings {
	return podSettings{&n.CNI, &n.PodCIDR, &n.MTU, []string{n.CIDR, n.ServiceCIDR}}
}

func (c *Common) pods() podSettings {
	return podSettings{&c.CNI, &c.PodCIDR, &c.MTU, []string{c.VirtualNetworkCIDR, c.ServiceCIDR}}
}

func (s podSettings) fill(has PodNetwork) {
	*s.cni = cmp.Or(*s.cni, has.CNI, Overlay)
	isOverlay := strings.EqualFold(string(*s.cni), string(Overlay))
	*s.podCIDR = cmp.Or(*s.podCIDR, has.PodCIDR)
	isInTheWay := func(cidr string) bool {
		other, _ := netip.ParsePrefix(cidr) // What does not parse overlaps nothing.
		return other.Overlaps(netip.MustParsePrefix(widePodCIDR))
	}
	if isOverlay {
		defaultTo(s.mtu, layout.SafeMTU)
	}
	if isOverlay && !slices.ContainsFunc(s.neighbours, isInTheWay) {
		defaultTo(s.podCIDR, widePodCIDR)
	}
	defaultTo(s.podCIDR, narrowPodCIDR)
}

// assumeNew fills in a new cluster's defaults for the rules to check, until the function that it returns is called. Only the
// cluster can tell whether they are its own.
func (s podSettings) assumeNew(first CNI) (undo func()) {
	cni, podCIDR, mtu := *s.cni, *s.podCIDR, *s.mtu
	s.fill(PodNetwork{CNI: first})
	return func() {
		if *s.podCIDR, *s.mtu = podCIDR, mtu; cni == "" {
			*s.cni = ""
		}
	}
}

func (s podSettings) check(network place, enforcesPolicies, ignoresPolicies bool) {
	const leastMTU, mostMTU = 1280, 1450 // A NIC carries 1,500 bytes, of which VXLAN takes 50.
	choose(network.key("cni"), s.cni, cnis)
	if *s.cni == Overlay {
		network.key("mtu").between(*s.mtu, leastMTU, mostMTU)
	} else if *s.mtu != 0 {
		network.key("mtu").refuse(strconv.Itoa(*s.mtu), "this is for network.cni overlay; remove it")
	}
	const onlyBuiltIn = "this is for network.cni overlay and routes; any other pod network enforces policies itself; remove it"
	switch {
	case enforcesPolicies && !s.cni.IsBuiltIn():
		network.key("policy").refuse("true", onlyBuiltIn)
	case ignoresPolicies && !s.cni.IsBuiltIn():
		network.key("ignorePolicies").refuse("true", onlyBuiltIn)
	case enforcesPolicies && ignoresPolicies:
		network.key("ignorePolicies").refuse("true", "network.policy says the opposite; remove one of them")
	}
}
