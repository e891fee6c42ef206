//go:build linux

// Package fabric acts out Azure's network. The daemon's namespace is the internet, each virtual
// network is a router's namespace, and each machine hangs from its router on a link of its own, so
// that every packet meets the routes and the security groups. Nothing leads out.
package fabric

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// Fabric is all the virtual networks.
type Fabric struct {
	// Metadata answers a machine's call to the metadata service.
	metadata func(w http.ResponseWriter, r *http.Request, machineID string)
	// isServed knows further names that lead to the sandbox's services.
	isServed func(host string) bool

	mutex   sync.Mutex
	routers map[string]*router
	serial  int
	// publicRoutes are the internet's routes to the routers.
	publicRoutes []string
}

// New sets up the internet in the daemon's namespace.
func New(
	metadata func(w http.ResponseWriter, r *http.Request, machineID string), isServed func(host string) bool,
) (*Fabric, error) {
	internet := Namespace("")
	return &Fabric{
			metadata: metadata,
			isServed: isServed,
			routers:  map[string]*router{},
		}, errors.Join(internet.forward(),
			internet.ip("link set lo up", "address add "+world.Services.String()+" dev lo",
				"address add "+world.Deployer.String()+" dev lo",
				"address add "+world.Stranger.String()+" dev lo"))
}

// Apply rewires until the networks are as given.
func (f *Fabric) Apply(networks []world.Network) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var routes []string
	for _, network := range networks {
		r := f.routers[network.ID]
		if r == nil {
			var err error
			if r, err = f.newRouter(); err != nil {
				return err
			}
			f.routers[network.ID] = r
		}
		if err := r.apply(network); err != nil {
			return err
		}
		for _, address := range publicAddresses(network) {
			routes = append(routes,
				fmt.Sprintf("%s via %s dev %s onlink src %s", address, r.uplink, r.name, world.Deployer))
		}
	}
	if err := Namespace("").ip(routeChanges(f.publicRoutes, routes)...); err != nil {
		return err
	}
	f.publicRoutes = routes

	for id, r := range f.routers {
		if !slices.ContainsFunc(networks, func(network world.Network) bool { return network.ID == id }) {
			delete(f.routers, id)
			if err := r.close(); err != nil {
				return err
			}
		}
	}
	return nil
}

func publicAddresses(network world.Network) []netip.Addr {
	var addresses []netip.Addr
	for _, port := range network.Ports {
		if port.Egress.IsValid() {
			addresses = append(addresses, port.Egress)
		}
	}
	for _, balancer := range network.Balancers {
		if balancer.Public {
			addresses = append(addresses, balancer.Frontend.Addr())
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

// routeChanges lists the ip commands that turn one set of routes into another.
func routeChanges(present, wanted []string) []string {
	var commands []string
	for _, route := range present {
		if !slices.Contains(wanted, route) {
			commands = append(commands, "route delete "+route)
		}
	}
	for _, route := range wanted {
		if !slices.Contains(present, route) {
			commands = append(commands, "route replace "+route)
		}
	}
	return commands
}

// NamespaceOf returns the namespace that a machine is to run in.
func NamespaceOf(machineID string) Namespace { return Namespace("vm-" + machineID) }

var packetCount = regexp.MustCompile(`packets (\d+)`)

// LinkLocalPackets counts what the machines have aimed at link-local addresses. The routers drop it.
func (f *Fabric) LinkLocalPackets() (total int, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, r := range f.routers {
		listing, err := r.name.run("", "nft", "list", "counter", "ip", "guard", "link_local")
		match := packetCount.FindStringSubmatch(listing)
		if err != nil || match == nil {
			return 0, errors.Join(err, fmt.Errorf("no count in %q", listing))
		}
		count, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
		total += count
	}
	return total, nil
}
