package layout

import "github.com/lazuli-k8s/lazuli/nodeconfig"

// The overlay's tunnel. Windows' VXLAN would take no other port, and no lower ID.
const (
	TunnelDevice = "pods-tunnel"
	TunnelPort   = 4789
	TunnelID     = 4096
	// PeersTable is the routing table that lists the addresses which may send into the tunnel, and the mark that selects it.
	PeersTable = 4789
	// LargestWholePacket is the size above which Azure fragments one, and may lose the fragments.
	LargestWholePacket = 1400
	// SafeMTU leaves room for VXLAN's header.
	SafeMTU = LargestWholePacket - 50
)

// HasTunnel is true on routes too, where the tunnel is idle. A cluster can then move with no node being replaced first.
func HasTunnel(config nodeconfig.Config) bool {
	return config.Cluster.PodNetwork.IsBuiltIn() && !IsWindows(config)
}
