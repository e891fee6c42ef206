// Package world is the meeting point of the stand-in for Azure and the machines that act it out.
package world

import (
	"context"
	"net/netip"
)

// The sandbox's own addresses, from ranges kept for tests and documentation.
var (
	// Services answers for every host name: Resource Manager, blobs, files and images.
	Services = netip.MustParseAddr("198.18.0.1")
	// Platform is DNS and the source of health probes in each virtual network.
	Platform = netip.MustParseAddr("198.18.1.1")
	// Metadata is the metadata service. As on Azure it has an address of its own, which a node may close to its pods.
	Metadata = netip.MustParseAddr("198.18.1.2")
	// Deployer is where "exec" calls from.
	Deployer = netip.MustParseAddr("203.0.113.10")
	// Stranger is a second address on the internet, from which a program under "exec" may choose to call.
	Stranger = netip.MustParseAddr("192.0.2.10")
	// PublicRange is where public IP addresses come from.
	PublicRange = netip.MustParsePrefix("198.51.100.0/24")
)

// World is everything that should exist, as of one moment. Resource IDs are in lower case.
type World struct {
	Networks []Network
	Machines []Machine
	// Disks are by their unique IDs.
	Disks map[string]Disk
}

// PortOf is a machine's NIC.
func (w World) PortOf(machineID string) Port {
	for _, network := range w.Networks {
		for _, port := range network.Ports {
			if port.MachineID == machineID {
				return port
			}
		}
	}
	return Port{}
}

// Disk is a disk or a snapshot.
type Disk struct {
	Bytes int64
	// Source is the disk whose content it starts with, if any.
	Source string
}

// Network is a virtual network.
type Network struct {
	ID        string
	Ports     []Port
	Balancers []Balancer
	// Names are the records that resolve in it, without a final dot.
	Names map[string]netip.Addr
}

// Port is a machine's NIC with all that governs its traffic.
type Port struct {
	MachineID  string
	Address    netip.Addr
	Gateway    netip.Addr
	Forwarding bool
	// CutOff loses every packet.
	CutOff bool
	// Egress is the NAT gateway's address. Without one, the machine cannot leave the network.
	Egress netip.Addr
	Routes []Route
	// NameServers take the place of Azure's, for a machine that is made from now on.
	NameServers []string
	// Inbound and Outbound hold one list for each security group on the way.
	Inbound, Outbound [][]Rule
}

// Route sends a range to a machine or, with no Via, the way that it would go without routes.
type Route struct {
	To  netip.Prefix
	Via netip.Addr
}

// Rule is a security rule with its service tags resolved. The first that matches decides.
type Rule struct {
	Allow bool
	// Protocol is tcp, udp, icmp or empty for all.
	Protocol           string
	From, To           Addresses
	FromPorts, ToPorts []string
}

// Addresses is a set of ranges or, with Except, all others. The zero value matches everything.
type Addresses struct {
	Ranges []netip.Prefix
	Except bool
}

// Balancer is one load-balancing rule.
type Balancer struct {
	Frontend    netip.AddrPort
	Public      bool
	Protocol    string
	BackendPort uint16
	// Floating delivers packets with the frontend's address still on them.
	Floating bool
	Backends []netip.Addr
	Probe    Probe
}

// Probe checks a backend. Scheme is tcp, http or https.
type Probe struct {
	Scheme, Path string
	Port         uint16
	Seconds      int
}

// Machine is a VM or a scale-set instance.
type Machine struct {
	// ID is the vmId, which a machine made again under the same name does not share.
	ID         string
	Name       string
	CustomData []byte
	// Disks maps LUNs to disks' unique IDs.
	Disks map[int]string
	NVMe  bool
	// Boots rises with each start. A machine that is Off keeps its system disk.
	Boots int
	Off   bool
}

// Output is how a script ended.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// Hardware acts out a world.
type Hardware interface {
	// Apply starts, stops and rewires until the world is as given.
	Apply(World) error
	// AwaitBoot returns once the machine could take a Run Command.
	AwaitBoot(ctx context.Context, machineID string) error
	// Run runs a script as root, as Azure's guest agent would.
	Run(ctx context.Context, machineID, script string, env []string) (Output, error)
}
