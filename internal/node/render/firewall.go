package render

import (
	"fmt"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Azure's host agent serves a VM's secrets on these ports.
const (
	hostAgent                     = layout.HostAgent
	hostAgentPort, hostPluginPort = "80", "32526"
	hostAgentPorts                = hostAgentPort + "," + hostPluginPort
)

// The first two lines make loading the file replace the table in one step. Only traffic from pods
// and other machines passes prerouting, so the host keeps its access. The host agent's DNS port stays open.
// No rule may have a set: host.LoadTableApart copies none, and one that a later nft has made crashes an earlier one.
const firewall = `table ip lazuli
delete table ip lazuli
table ip lazuli {
	chain credentials {
		type filter hook prerouting priority raw;
		ip daddr %[1]s drop
		ip daddr ` + hostAgent + ` tcp dport ` + hostAgentPort + ` drop
		ip daddr ` + hostAgent + ` tcp dport ` + hostPluginPort + ` drop
	}
%[2]s}
`

// A pod's answer comes back through the tunnel only if it is to an address of the pods' range.
const masquerade = `	chain egress {
		type nat hook postrouting priority srcnat + 10;
		ip saddr %[1]s ip daddr != %[1]s masquerade
		oifname %[2]q ip saddr != %[1]s fib saddr type local masquerade
	}
`

// A packet may enter the tunnel if it has come in by the NIC, from an address that the peers' table has. Without that table
// none may. Left untracked, it is safe from Services' rules too, which would translate it a second time and spoil its checksum.
// A pod's own packet for the port is dropped where it sets out, since masquerading would pass it off as its node's.
const tunnelGuard = `	chain tunnel-peers {
		type filter hook prerouting priority raw;
		iifname %[2]q ip daddr != %[1]s drop
		ip daddr %[3]s udp dport %[4]d fib saddr . iif oif exists meta mark set %[5]d \
			fib saddr . mark oifname %[2]q meta mark set 0 notrack
	}
	chain tunnel-in {
		type filter hook input priority filter;
		udp dport %[4]d ct state != untracked drop
	}
	chain tunnel-out {
		type filter hook output priority raw;
		ip saddr %[3]s udp dport %[4]d notrack
	}
	chain tunnel-pods {
		type filter hook forward priority filter - 10;
		ip daddr != %[1]s udp dport %[4]d drop
		oifname %[2]q tcp flags & (syn | rst) == syn tcp option maxseg size set rt mtu
	}
`

// A node on routes lacks this, since in a move its peers' open connections to its pods still come from their own addresses.
const tunnelSources = `	chain tunnel-sources {
		type filter hook prerouting priority raw;
		iifname %[2]q ip saddr != %[1]s drop
	}
`

// Masquerading would pass a member's pods off as the member. This comes after Services' translation, so that it also
// holds for a Service that points at etcd.
const etcdShield = `	chain etcd {
		type filter hook prerouting priority filter;
		ip daddr != %[1]s tcp dport %[2]d-%[3]d ip saddr %[1]s drop
		ip daddr != %[1]s tcp dport %[2]d-%[3]d ct status dnat drop
	}
`

func (c renderer) firewall(machine Machine) string {
	var chains string
	pods := c.Cluster.PodCIDR
	if layout.HasTunnel(c.Config) {
		chains = fmt.Sprintf(masquerade, pods, layout.TunnelDevice) +
			fmt.Sprintf(tunnelGuard, pods, layout.TunnelDevice, machine.Address, layout.TunnelPort, layout.PeersTable)
	}
	if c.Cluster.PodNetwork == nodeconfig.Overlay {
		chains += fmt.Sprintf(tunnelSources, pods, layout.TunnelDevice)
	}
	if c.ControlPlane != nil {
		chains += fmt.Sprintf(etcdShield, pods, layout.EtcdClientPort, layout.EtcdPeerPort)
	}
	return fmt.Sprintf(firewall, machine.MetadataAddress, chains)
}
