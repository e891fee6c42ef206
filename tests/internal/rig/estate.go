package rig

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// The IDs of what [Sandbox.MakeEstate] makes. It stands for what a company has before its first cluster.
const (
	EstateGroup = "/subscriptions/5a4db0c5-0000-4000-8000-000000000001/resourceGroups/corp"

	estateNetwork = EstateGroup + "/providers/Microsoft.Network/"
	estateCompute = EstateGroup + "/providers/Microsoft.Compute/"

	VirtualNetwork = estateNetwork + "virtualNetworks/corp"
	// RouteTable sends all that leaves the network to Firewall. Subnets members, nodes, batch and tiny have it, and
	// bare does not.
	RouteTable    = estateNetwork + "routeTables/corp"
	Firewall      = "firewall"
	PublicZone    = estateNetwork + "dnsZones/corp.example"
	PrivateZone   = estateNetwork + "privateDnsZones/corp.internal"
	EncryptionSet = estateCompute + "diskEncryptionSets/corp"
	ManagedImage  = estateCompute + "images/corp"
	GalleryImage  = estateCompute + "galleries/corp/images/node/versions/1.0.0"
	Vault         = EstateGroup + "/providers/Microsoft.KeyVault/vaults/corp"
	Registry      = EstateGroup + "/providers/Microsoft.ContainerRegistry/registries/corpimages"
	Identity      = EstateGroup + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/corp"

	// SSHKey lacks its last character, for which any capital letter will do.
	SSHKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
)

// Subnet returns the ID of one of the estate's subnets.
func Subnet(name string) string { return VirtualNetwork + "/subnets/" + name }

// Put writes a resource, given in YAML, behind Pulumi's back.
func (s Sandbox) Put(t testing.TB, id, body string) {
	t.Helper()
	s.Putting(id, body).Must(t)
}

// Putting is [Sandbox.Put] before it has run.
func (s Sandbox) Putting(id, body string) Command {
	content, _ := yaml.YAMLToJSON([]byte("{" + body + "}")) // The sandbox refuses an empty body.
	return s.ARM("PUT", id, string(content))
}

// PuttingVM boots a bare machine in the estate's group.
func (s Sandbox) PuttingVM(name, nicID string) Command {
	return s.Putting(estateCompute+"virtualMachines/"+name,
		here+"properties: {hardwareProfile: {vmSize: Standard_D2s_v5}, "+
			"networkProfile: {networkInterfaces: [{id: "+nicID+"}]}, "+
			"osProfile: {computerName: "+name+
			", adminUsername: ops, linuxConfiguration: {ssh: {publicKeys: [{path: /home/ops/.ssh/authorized_keys, keyData: "+SSHKey+"A}]}}}, "+
			"storageProfile: {osDisk: {deleteOption: Delete}, imageReference: {publisher: Canonical, "+
			"offer: ubuntu-24_04-lts, sku: server, version: 1.0.0}}}")
}

const here = "location: westeurope, "

// MakeEstate makes all of it but the firewall's VM.
func (s Sandbox) MakeEstate(t testing.TB) {
	t.Helper()
	routed := func(name, cidr string) string {
		return "{name: " + name + ", properties: {addressPrefix: " + cidr + ", routeTable: {id: " + RouteTable +
			"}, serviceEndpoints: [{service: Microsoft.Storage}]}}"
	}
	const gateway, address, open = estateNetwork + "natGateways/corp", estateNetwork + "publicIPAddresses/corp",
		estateNetwork + "networkSecurityGroups/open"
	for _, resource := range [][2]string{
		{EstateGroup, here},
		{
			RouteTable,
			here + "properties: {routes: [{name: out, properties: {addressPrefix: 0.0.0.0/0, " +
				"nextHopType: VirtualAppliance, nextHopIpAddress: 172.16.0.4}}]}",
		},
		{address, here + "sku: {name: Standard}, properties: {publicIPAllocationMethod: Static}"},
		{gateway, here + "sku: {name: Standard}, properties: {publicIpAddresses: [{id: " + address + "}]}"},
		{open,
			here + `properties: {securityRules: [{name: all, properties: {priority: 100, access: Allow, direction: Inbound, protocol: '*',
			sourceAddressPrefix: VirtualNetwork, destinationAddressPrefix: '*', sourcePortRange: '*', destinationPortRange: '*'}}]}`},
		{VirtualNetwork,
			here + "tags: {owner: network-team}, properties: {addressSpace: {addressPrefixes: [172.16.0.0/16]}, subnets: [" + strings.Join([]string{
				"{name: edge, properties: {addressPrefix: 172.16.0.0/24, natGateway: {id: " + gateway + "}}}",
				routed("members", "172.16.1.0/24"),
				routed("nodes", "172.16.2.0/24"),
				routed("batch", "172.16.3.0/24"),
				routed("tiny", "172.16.4.0/28"),
				"{name: bare, properties: {addressPrefix: 172.16.5.0/24}}",
			}, ", ") + "]}"},
		{estateNetwork + "networkInterfaces/" + Firewall,
			here + "properties: {enableIPForwarding: true, networkSecurityGroup: {id: " + open + `},
			ipConfigurations: [{name: a, properties: {subnet: {id: ` + Subnet("edge") + "}}}]}"},
		{PublicZone, "location: global"},
		{PrivateZone, "location: global"},
		{
			PrivateZone + "/virtualNetworkLinks/corp",
			"location: global, properties: {virtualNetwork: {id: " + VirtualNetwork + "}}",
		},
		{EncryptionSet, here},
		{ManagedImage, here + "properties: {hyperVGeneration: V2}"},
		{estateCompute + "galleries/corp", here},
		{estateCompute + "galleries/corp/images/node", here + "properties: {hyperVGeneration: V2}"},
		{GalleryImage, here},
		{Vault, here + "properties: {enabledForDeployment: true}"},
		{Registry, here + "sku: {name: Basic}"},
		{Identity, here},
	} {
		s.Put(t, resource[0], strings.ReplaceAll(resource[1], "\t", " "))
	}
}

// StartEdge boots the VM to which the estate's subnets send what leaves the network. It forwards none of that.
func (s Sandbox) StartEdge(t testing.TB) {
	t.Helper()
	s.PuttingVM(Firewall, estateNetwork+"networkInterfaces/"+Firewall).Must(t)
}

// StartFirewall is [Sandbox.StartEdge] with a VM that forwards.
func (s Sandbox) StartFirewall(t testing.TB) {
	t.Helper()
	s.StartEdge(t)
	s.Shell(Firewall,
		`echo 1 >/proc/sys/net/ipv4/ip_forward && nft 'table ip out { chain out { type nat hook postrouting priority srcnat; oifname eth0 ip daddr != 172.16.0.0/16 masquerade; }; }'`).Must(t)
}

// Snapshot returns every resource of the subscription whole, by its ID.
func (s Sandbox) Snapshot(t testing.TB) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, content := range Decode[struct{ Value []json.RawMessage }](t, s.ARM("GET", "/resources")).Value {
		var resource Resource
		require.NoError(t, json.Unmarshal(content, &resource))
		all[resource.ID] = string(content)
	}
	return all
}

// Borrowing is an edit that puts a stack in the estate's network.
const Borrowing = "network: {existing: {controlPlaneSubnetId: " + VirtualNetwork + "/subnets/members, nodeSubnetId: " +
	VirtualNetwork + "/subnets/nodes, routeTableId: " + RouteTable + "}}"

// NoAddons is an edit for a cluster whose API the deployer cannot reach.
const NoAddons = "addons: {metricsServer: {enabled: false}, azureDisk: {enabled: false}, " +
	"clusterAutoscaler: {enabled: false}}"
