package render

import (
	"encoding/json"
	"net/netip"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// The plugin's own types compile only for Windows. These are the fields in use.
type (
	bridgeList struct {
		CNIVersion string         `json:"cniVersion"`
		Name       string         `json:"name"`
		Plugins    []bridgePlugin `json:"plugins"`
	}
	bridgePlugin struct {
		Type         string          `json:"type"`
		APIVersion   int             `json:"apiVersion"`
		Capabilities map[string]bool `json:"capabilities"`
		IPAM         struct {
			Type       string       `json:"type"`
			Subnet     netip.Prefix `json:"subnet"`
			RangeStart netip.Addr   `json:"rangeStart"`
		} `json:"ipam"`
		Policies []namedPolicy `json:"policies"`
	}
	namedPolicy struct {
		Name  string         `json:"name"`
		Value endpointPolicy `json:"value"`
	}
	endpointPolicy struct {
		Type     string
		Settings policySettings
	}
	policySettings struct {
		Exceptions                              []netip.Prefix `json:",omitempty"`
		DestinationPrefix                       netip.Prefix   `json:",omitzero"`
		NeedEncap                               bool           `json:",omitempty"`
		Action, Direction, RuleType             string         `json:",omitempty"`
		Protocols, RemoteAddresses, RemotePorts string         `json:",omitempty"`
		Priority                                int            `json:",omitempty"`
	}
)

// Bridge is where a Windows node's pods are.
type Bridge struct {
	// Pods is the node's own range.
	Pods netip.Prefix
	// Address is the node's, with the length of its subnet.
	Address netip.Prefix
	// MetadataAddress is kept from pods.
	MetadataAddress netip.Addr
}

// WinBridge renders a Windows node's CNI config, which must wait until the node has a pod range.
func WinBridge(config nodeconfig.Config, bridge Bridge) ([]byte, error) {
	const tcp = "6"
	plugin := bridgePlugin{
		Type:         "win-bridge",
		APIVersion:   2,
		Capabilities: map[string]bool{"dns": true, "portMappings": true},
	}
	// The range's first address is the network's gateway, and its second the host's.
	plugin.IPAM.Type = "host-local"
	plugin.IPAM.Subnet = bridge.Pods
	plugin.IPAM.RangeStart = bridge.Pods.Addr().Next().Next().Next()
	alone := func(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }
	for _, policy := range []endpointPolicy{
		{
			"OutBoundNAT",
			policySettings{
				Exceptions: []netip.Prefix{config.Cluster.PodCIDR, config.Cluster.ServiceCIDR, bridge.Address.Masked()},
			},
		},
		// These send a packet through the host, where kube-proxy's rules are.
		{"SDNRoute", policySettings{DestinationPrefix: config.Cluster.ServiceCIDR, NeedEncap: true}},
		{"SDNRoute", policySettings{DestinationPrefix: alone(bridge.Address.Addr()), NeedEncap: true}},
		{"ACL", policySettings{
			Action:          "Block",
			Direction:       "Out",
			RuleType:        "Switch",
			Priority:        200,
			RemoteAddresses: alone(bridge.MetadataAddress).String(),
		}},
		{"ACL", policySettings{
			Action:          "Block",
			Direction:       "Out",
			RuleType:        "Switch",
			Priority:        201,
			RemoteAddresses: hostAgent + "/32",
			Protocols:       tcp,
			RemotePorts:     hostAgentPorts,
		}},
		// With any rule, all that none allows is blocked.
		{"ACL", policySettings{Action: "Allow", Direction: "Out", RuleType: "Switch", Priority: 65500}},
		{"ACL", policySettings{Action: "Allow", Direction: "In", RuleType: "Switch", Priority: 65500}},
	} {
		plugin.Policies = append(plugin.Policies, namedPolicy{"EndpointPolicy", policy})
	}
	// The plugin finds the host's network by the list's name.
	return json.MarshalIndent(bridgeList{
		CNIVersion: "1.0.0",
		Name:       layout.PodBridge,
		Plugins:    []bridgePlugin{plugin},
	}, "", "  ")
}
