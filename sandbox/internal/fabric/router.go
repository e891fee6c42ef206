//go:build linux

package fabric

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// router is one virtual network. The fabric's mutex guards it.
type router struct {
	fabric *Fabric
	name   Namespace
	uplink netip.Addr
	// ctx ends the router's services and probes.
	ctx  context.Context //nolint:containedctx // It is the router's lifetime.
	stop context.CancelFunc

	network world.Network
	// links numbers each machine's link, which is also the number of its routing table.
	links   map[string]int
	probes  map[probeTarget]*probeState
	routes  []string
	ruleset string
}

const guard = `table ip guard {
	counter link_local {}
	chain guard {
		type filter hook prerouting priority raw - 1;
		ip daddr 169.254.0.0/16 counter name link_local drop
	}
}`

// Azure fragments a packet above this size, and drops fragments that arrive out of order. TCP never meets that. Here UDP
// always does: its routes are in a table with this MTU, and only a first fragment leaves for a machine.
const fragmentedAbove, udpTable = 1400, 999

const fragmentLoss = `table netdev %[1]s {
	chain fragments {
		type filter hook egress device %[1]s priority filter;
		ip frag-off & 0x1fff != 0 drop
	}
}`

func (f *Fabric) newRouter() (*router, error) {
	f.serial++
	r := &router{
		fabric: f,
		name:   Namespace(fmt.Sprint("net", f.serial)),
		uplink: netip.AddrFrom4([4]byte{198, 19, byte(f.serial >> 8), byte(f.serial)}),
		links:  map[string]int{},
		probes: map[probeTarget]*probeState{},
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	name := string(r.name)
	if err := Namespace("").ip("netns add "+name,
		"link add "+name+" up type veth peer name uplink netns "+name); err != nil {
		return nil, err
	}
	err := errors.Join(r.name.forward(), r.name.nft(guard), r.name.ip(
		"link set lo up", "link set uplink up", "address add "+r.uplink.String()+" dev uplink",
		"address add "+world.Platform.String()+" dev lo", "address add "+world.Metadata.String()+" dev lo",
		"route add default via "+world.Services.String()+" dev uplink onlink",
		fmt.Sprint("rule add ipproto udp table ", udpTable)))
	if err != nil {
		return nil, err
	}
	return r, r.servePlatform()
}

func (r *router) close() error {
	err := r.apply(world.Network{})
	r.stop()
	return errors.Join(err, Namespace("").ip("link delete "+string(r.name), "netns delete "+string(r.name)))
}

func linkName(number int) string { return fmt.Sprint("vm", number) }

func (r *router) apply(network world.Network) error {
	r.network = network
	// Routes go before the links that they lead to, and come after them.
	if err := r.program(); err != nil {
		return err
	}
	for id, number := range r.links {
		if slices.ContainsFunc(network.Ports, func(port world.Port) bool { return port.MachineID == id }) {
			continue
		}
		delete(r.links, id)
		err := errors.Join(r.name.nft("delete table netdev "+linkName(number)),
			r.name.ip(fmt.Sprint("rule delete table ", number), "link delete "+linkName(number)),
			Namespace("").ip("netns delete "+string(NamespaceOf(id))))
		if err != nil {
			return err
		}
	}
	for _, port := range network.Ports {
		if _, plugged := r.links[port.MachineID]; !plugged {
			if err := r.plug(port); err != nil {
				return err
			}
		}
	}
	r.updateProbes()
	return r.program()
}

func (r *router) plug(port world.Port) error {
	const firstTable = 1000
	r.fabric.serial++
	number, machine := firstTable+r.fabric.serial, NamespaceOf(port.MachineID)
	link := linkName(number)
	r.links[port.MachineID] = number
	if err := Namespace("").ip("netns add " + string(machine)); err != nil {
		return err
	}
	return errors.Join(
		r.name.ip(fmt.Sprintf("link add %s up type veth peer name eth0 netns %s", link, machine),
			fmt.Sprintf("address add %s dev %s", port.Gateway, link),
			fmt.Sprintf("route add %s dev %s", port.Address, link),
			fmt.Sprintf("route add %s dev %s table %d mtu %d", port.Address, link, udpTable, fragmentedAbove),
			fmt.Sprintf("rule add iif %s table %d", link, number)),
		r.name.nft(fmt.Sprintf(fragmentLoss, link)),
		machine.ip("link set lo up", "link set eth0 up", fmt.Sprintf("address add %s dev eth0", port.Address),
			fmt.Sprintf("route add default via %s dev eth0 onlink", port.Gateway)),
	)
}

// pluggedPorts lists the wanted ports that have their links.
func (r *router) pluggedPorts() []world.Port {
	return slices.DeleteFunc(slices.Clone(r.network.Ports), func(port world.Port) bool {
		return r.links[port.MachineID] == 0
	})
}

// program brings the kernel's routes and rules in line with the network and the probes.
func (r *router) program() error {
	ports := r.pluggedPorts()
	hops := map[netip.Addr]string{}
	for _, port := range ports {
		hops[port.Address] = fmt.Sprintf("via %s dev %s onlink", port.Address, linkName(r.links[port.MachineID]))
	}
	var routes []string
	for _, port := range ports {
		for _, route := range port.Routes {
			if hop, reachable := hops[route.Via]; reachable {
				routes = append(routes, fmt.Sprintf("%s table %d %s", route.To, r.links[port.MachineID], hop))
			} else if !route.Via.IsValid() {
				routes = append(routes, fmt.Sprintf("throw %s table %d", route.To, r.links[port.MachineID]))
			}
		}
	}
	// A floating address is routed, not translated, so all its rules share one set of backends.
	floating := map[netip.Addr]bool{}
	for _, balancer := range r.network.Balancers {
		if frontend := balancer.Frontend.Addr(); balancer.Floating && !floating[frontend] {
			var spread []string
			for _, backend := range r.healthy(balancer) {
				if hop, reachable := hops[backend]; reachable {
					spread = append(spread, "nexthop "+hop)
				}
			}
			if floating[frontend] = len(spread) > 0; floating[frontend] {
				routes = append(routes, frontend.String()+" "+strings.Join(spread, " "))
			}
		}
	}
	if err := r.name.ip(routeChanges(r.routes, routes)...); err != nil {
		return err
	}
	r.routes = routes

	ruleset := r.render(ports)
	if ruleset != r.ruleset {
		if err := r.name.nft(ruleset); err != nil {
			return err
		}
		r.ruleset = ruleset
	}
	return nil
}
