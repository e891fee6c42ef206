package podnet

import (
	"errors"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

type entryKind uint8

const (
	// admission is a route in the peers' table, by which the firewall lets a peer send into the tunnel.
	admission entryKind = iota
	// forwarding sends a peer's MAC to its address.
	forwarding
	// neighbour gives a peer's endpoint its MAC.
	neighbour
	// podRoute sends a peer's pods' traffic to its endpoint.
	podRoute
)

// entryKey is what the kernel has one entry for.
type entryKey struct {
	kind entryKind
	to   netip.Prefix
}

type entry struct {
	entryKey
	value netip.Addr
}

// entriesOf lists each before those that need it.
func entriesOf(peer Peer, path nodeconfig.PodNetwork) []entry {
	entries := []entry{
		{entryKey{admission, hostRange(peer.Address)}, peer.Address},
		{entryKey{forwarding, hostRange(peer.Address)}, peer.Address},
		{entryKey{neighbour, hostRange(peer.endpoint())}, peer.Address},
		{entryKey{podRoute, peer.Pods}, peer.endpoint()},
	}
	if path != nodeconfig.Overlay {
		return entries[:podRoute]
	}
	return entries
}

// entryTables are the kernel's, for the tunnel's device.
type entryTables struct {
	handle *netlink.Handle
	device int
}

func (t entryTables) set(e entry) error {
	if e.kind == admission || e.kind == podRoute {
		return t.handle.RouteReplace(t.route(e))
	}
	return t.handle.NeighSet(t.neighbour(e))
}

func (t entryTables) remove(e entry) (err error) {
	if e.kind == admission || e.kind == podRoute {
		err = t.handle.RouteDel(t.route(e))
	} else {
		err = t.handle.NeighDel(t.neighbour(e))
	}
	if errors.Is(err, unix.ESRCH) || errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

func (t entryTables) route(e entry) *netlink.Route {
	if e.kind == admission {
		return &netlink.Route{LinkIndex: t.device, Dst: ipNet(e.to), Table: layout.PeersTable, Scope: netlink.SCOPE_LINK}
	}
	return &netlink.Route{LinkIndex: t.device, Dst: ipNet(e.to), Gw: e.value.AsSlice(), Flags: unix.RTNH_F_ONLINK}
}

func (t entryTables) neighbour(e entry) *netlink.Neigh {
	if e.kind == forwarding {
		return &netlink.Neigh{
			LinkIndex: t.device, Family: unix.AF_BRIDGE, Flags: netlink.NTF_SELF, State: netlink.NUD_PERMANENT,
			HardwareAddr: macOf(e.to.Addr()), IP: e.value.AsSlice(),
		}
	}
	return &netlink.Neigh{
		LinkIndex: t.device, Family: unix.AF_INET, State: netlink.NUD_PERMANENT,
		IP: e.to.Addr().AsSlice(), HardwareAddr: macOf(e.value),
	}
}

// list passes over entries of another form. Those that are in the way are replaced.
func (t entryTables) list() (map[entryKey]netip.Addr, error) {
	entries := map[entryKey]netip.Addr{}
	onDevice := &netlink.Route{LinkIndex: t.device, Table: unix.RT_TABLE_UNSPEC}
	err := t.handle.RouteListFilteredIter(unix.AF_INET, onDevice, netlink.RT_FILTER_OIF|netlink.RT_FILTER_TABLE,
		func(route netlink.Route) bool {
			bits, _ := route.Dst.Mask.Size()
			switch to := netip.PrefixFrom(addressOf(route.Dst.IP), bits); {
			case route.Table == layout.PeersTable:
				entries[entryKey{admission, to}] = to.Addr()
			case route.Table == unix.RT_TABLE_MAIN && route.Gw != nil:
				entries[entryKey{podRoute, to}] = addressOf(route.Gw)
			}
			return true
		})
	for _, family := range []int{unix.AF_INET, unix.AF_BRIDGE} {
		listed, listErr := t.handle.NeighList(t.device, family)
		err = errors.Join(err, listErr)
		for _, each := range listed {
			node := addressOf(net.IP(each.HardwareAddr[min(2, len(each.HardwareAddr)):]))
			switch {
			case each.State&netlink.NUD_PERMANENT == 0 || !slices.Equal(each.HardwareAddr, macOf(node)):
			case family == unix.AF_INET:
				entries[entryKey{neighbour, hostRange(addressOf(each.IP))}] = node
			default:
				entries[entryKey{forwarding, hostRange(node)}] = addressOf(each.IP)
			}
		}
	}
	// Pods that come and go interrupt a listing. What it has missed is only set once more.
	if errors.Is(err, netlink.ErrDumpInterrupted) {
		err = nil
	}
	return entries, err
}

func hostRange(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}

func addressOf(ip net.IP) netip.Addr {
	address, _ := netip.AddrFromSlice(ip) // An invalid one matches no peer's.
	return address.Unmap()
}
