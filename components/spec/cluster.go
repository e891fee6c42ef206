// Package spec holds Lazuli's settings as plain Go values, with their defaults and rules.
//
// A zero value means the default. Each Resolve method returns a copy with the defaults filled in,
// or [Problems] listing everything that is wrong. Resolved settings can be edited and resolved again: a default
// that follows from other settings then follows their new values.
//
// Each setting's tag "change" says what changing it does to a running cluster.
package spec

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Cluster is the object under lazuli:cluster in a stack file.
type Cluster struct {
	// Name starts the names of Azure resources and nodes: up to 40 lower-case letters, digits and hyphens, unique in
	// the subscription. Default: the stack's name, or in Go the component's.
	Name string `json:"name" change:"refused"`
	// KubernetesVersion is a release of 1.33 to 1.37, such as 1.37.3. One that is past its upstream support gets a
	// warning. Required.
	KubernetesVersion string `json:"kubernetesVersion" change:"restarts,rolls"`
	// NodeRelease names the agent and the default images and versions to run, as a preview offers them. With latest, each
	// new version of Lazuli brings its own. Default: the one that the cluster has, or for a new cluster the newest.
	NodeRelease string `json:"nodeRelease" change:"restarts,replaces,rolls"`
	// Protect has Pulumi refuse to delete the etcd disks, the state store, the CAs, the public addresses and their
	// group. Default: true.
	Protect *bool `json:"protect" change:"inPlace"`
	// Tags go on every Azure resource that takes tags: up to 40. Names that start with lazuli- are Lazuli's.
	Tags Tags `json:"tags" change:"restarts"`
	// ResourceGroup names a resource group of yours for what must last. Lazuli never changes or deletes the group itself.
	// Default: a new group, lazuli-NAME.
	ResourceGroup string `json:"resourceGroup" change:"refused" since:"1"`
	// DiskEncryptionSetID encrypts every disk with your key: etcd's, the machines' and the default storage class's.
	DiskEncryptionSetID string `json:"diskEncryptionSetId" change:"refused"`
	// SSH opens the nodes to people.
	SSH SSH `json:"ssh"`
	// API says how the Kubernetes API is reached.
	API API `json:"api"`
	// Network lays out the virtual network, or borrows one.
	Network Network `json:"network"`
	// StateStore closes the storage account with a firewall.
	StateStore StateStore `json:"stateStore" change:"inPlace"`
	// ControlPlane describes the VMs that run etcd and the API server.
	ControlPlane ControlPlane `json:"controlPlane"`
	// Etcd describes etcd's disks and backups.
	Etcd Etcd `json:"etcd"`
	// NodePools are the workers, by pool name.
	NodePools map[string]NodePool `json:"nodePools"`
	// Volumes says how long deleted volumes are kept.
	Volumes Volumes `json:"volumes"`
	// Addons run in the cluster through the Kubernetes provider.
	Addons Addons `json:"addons" change:"inPlace"`
	// WorkloadIdentity lets pods sign in to Azure.
	WorkloadIdentity WorkloadIdentity `json:"workloadIdentity"`
	// ContainerRegistryIDs name the Azure container registries that workers may pull from.
	ContainerRegistryIDs []string `json:"containerRegistryIds" change:"inPlace"`
	// Proxy is the way to the internet.
	Proxy Proxy `json:"proxy" change:"restarts,rolls"`
	// TrustedCAs are certificates in PEM that nodes and the control plane trust beside the public ones.
	TrustedCAs []string `json:"trustedCAs" change:"restarts,rolls"`
	// Rotate replaces keys.
	Rotate Rotate `json:"rotate"`
	// CloudConfig overrides parts of azure.json.
	CloudConfig CloudConfig `json:"cloudConfig" change:"restarts"`
	// Software chooses the container runtime's versions.
	Software Software `json:"software" change:"restarts,rolls"`
	// Images take the place of pinned container images.
	Images Images `json:"images"`
	// Mirrors redirect nodes' downloads.
	Mirrors Mirrors `json:"mirrors" change:"restarts,rolls"`
	// Agent says where the node agent comes from.
	Agent Agent `json:"agent" change:"restarts,rolls"`

	defaults clusterDefaults
}

// Resolve fills in defaults and checks every rule. An empty Name stays empty, and so do the settings of the
// network that [Cluster.OnPodNetwork] fills in.
func (c Cluster) Resolve() (Cluster, error) { return resolved(c, "", (*Cluster).resolve) }

// Common returns the settings that the control plane shares with every pool.
func (c Cluster) Common() Common {
	return Common{
		Name:              c.Name,
		KubernetesVersion: c.KubernetesVersion,
		NodeRelease:       c.NodeRelease,
		Protect:           c.Protect,
		SSH:               c.SSH,
		API:               c.API,
		PodCIDR:           c.Network.PodCIDR,
		ServiceCIDR:       c.Network.ServiceCIDR,
		CNI:               c.Network.CNI,
		MTU:               c.Network.MTU,
		Cilium:            c.Addons.Cilium,
		SecurityRules:     c.Network.SecurityRules,
		CloudConfig:       c.CloudConfig,
		Software:          c.Software,
		Images:            c.Images,
		Mirrors:           c.Mirrors,
		Agent:             c.Agent,

		VirtualNetworkCIDR:    c.Network.CIDR,
		NetworkPolicy:         c.Network.Policy,
		IgnoreNetworkPolicies: c.Network.IgnorePolicies,
		DNSServers:            c.Network.DNSServers,
		WorkloadIdentity:      c.WorkloadIdentity,
		ContainerRegistryIDs:  c.ContainerRegistryIDs,
		Proxy:                 c.Proxy,
		TrustedCAs:            c.TrustedCAs,
		Rotate:                c.Rotate,
		Volumes:               c.Volumes,
	}
}

func (c *Cluster) resolve(at place) {
	if at.key("nodePools").exceeds(len(c.NodePools), mostPools) {
		c.NodePools = nil
	}
	defer c.Network.pods().assumeNew(c.Network.firstPodNetwork(c.NodePools))()
	c.API.DNS = renameRecords(c.API.DNS, c.Name, &c.defaults.recordName)
	common := c.Common()
	common.resolveAllButNetwork(at)
	c.KubernetesVersion = common.KubernetesVersion
	c.Protect = common.Protect
	c.API = common.API
	c.Software = common.Software
	c.Mirrors = common.Mirrors

	checkResourceGroup(at.key("resourceGroup"), c.ResourceGroup, c.Name)
	c.Tags.check(at.key("tags"))
	if c.DiskEncryptionSetID != "" {
		parseID(at.key("diskEncryptionSetId"), c.DiskEncryptionSetID, naming.DiskEncryptionSet)
	}
	c.Network.resolve(at.key("network"), c.NodePools, &c.defaults.network)
	c.StateStore.check(at.key("stateStore"))
	c.ControlPlane.resolve(at.key("controlPlane"))
	if subnet, err := netip.ParsePrefix(c.Network.ControlPlaneSubnetCIDR); err == nil && subnet.Addr().Is4() &&
		subnet.Bits() >= 8 && subnet.Bits() <= smallestSubnetBits {
		c.ControlPlane.addressesIn(at, subnet.Masked().String(), c.API)
	}
	c.Etcd.resolve(at.key("etcd"))
	common.checkControlPlane(at, c.ControlPlane, c.Etcd)
	c.Etcd.DiskSKU.checkFits(at.key("etcd").key("diskSKU"), at.key("controlPlane"), c.ControlPlane.Size,
		c.ControlPlane.Zones)

	c.NodePools = resolvedEach(at.key("nodePools"), c.NodePools, func(pool *NodePool, at place, name string) {
		pool.resolve(at, name)
		pool.checkIn(at, c.Tags, c.Network.CNI)
		common.checkPool(at, *pool)
	})
	c.checkRoom(at)
	resolveCilium(at.key("addons").key("cilium"), &c.Addons.Cilium, c.Network.CNI)
	c.resolveAddons(at.key("addons"))
}

var groupPattern = regexp.MustCompile(`^[-\p{L}\p{N}_.()]{0,89}[-\p{L}\p{N}_()]$`)

func checkResourceGroup(at place, group, cluster string) {
	switch {
	case group == "":
	case !groupPattern.MatchString(group):
		at.refuse(group, "give the group's name, and not its ID: up to 90 letters, digits, '-', '_', '.', '(' and ')'")
	case strings.HasPrefix(strings.ToLower(group), naming.MainGroup(cluster)+"_"):
		at.refuse(group, "Lazuli makes groups of such names for this cluster; use another")
	}
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
