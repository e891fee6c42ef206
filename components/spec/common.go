package spec

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// Common is the part of [Cluster] that a control plane composed by hand needs, and hands on to its pools.
type Common struct {
	// Name is [Cluster.Name].
	Name string
	// KubernetesVersion is [Cluster.KubernetesVersion].
	KubernetesVersion string
	// NodeRelease is [Cluster.NodeRelease].
	NodeRelease string
	// Protect is [Cluster.Protect].
	Protect *bool
	// SSH is [Cluster.SSH].
	SSH SSH
	// API is [Cluster.API].
	API API
	// PodCIDR is [Network.PodCIDR].
	PodCIDR string
	// ServiceCIDR is [Network.ServiceCIDR].
	ServiceCIDR string
	// CNI is [Network.CNI].
	CNI CNI
	// MTU is [Network.MTU].
	MTU int `json:",omitzero"`
	// Cilium is [Addons.Cilium].
	Cilium Chart
	// SecurityRules is [Network.SecurityRules].
	SecurityRules map[string]SecurityRule
	// CloudConfig is [Cluster.CloudConfig].
	CloudConfig CloudConfig
	// Software is [Cluster.Software].
	Software Software
	// Images is [Cluster.Images].
	Images Images `json:",omitzero"`
	// Mirrors is [Cluster.Mirrors].
	Mirrors Mirrors
	// Agent is [Cluster.Agent].
	Agent Agent
	// VirtualNetworkCIDR is [Network.CIDR]. It is optional, and is reached without the proxy.
	VirtualNetworkCIDR string
	// NetworkPolicy is [Network.Policy].
	NetworkPolicy bool
	// IgnoreNetworkPolicies is [Network.IgnorePolicies].
	IgnoreNetworkPolicies bool `json:",omitzero"`
	// DNSServers is [Network.DNSServers]. A machine takes them only when it starts, so a change makes new ones.
	DNSServers []string
	// WorkloadIdentity is [Cluster.WorkloadIdentity].
	WorkloadIdentity WorkloadIdentity
	// ContainerRegistryIDs is [Cluster.ContainerRegistryIDs].
	ContainerRegistryIDs []string
	// Proxy is [Cluster.Proxy].
	Proxy Proxy
	// TrustedCAs is [Cluster.TrustedCAs].
	TrustedCAs []string
	// Rotate is [Cluster.Rotate].
	Rotate Rotate
	// Volumes is [Cluster.Volumes].
	Volumes Volumes `json:",omitzero"`
}

// Resolve fills in defaults and checks every rule. An unset CNI, PodCIDR or MTU stays unset.
func (c Common) Resolve() (Common, error) {
	return resolved(c, "", func(c *Common, at place) {
		c.resolveAllButNetwork(at)
		network := at.key("network")
		defer c.pods().assumeNew(Overlay)()
		checkDisjoint(resolveClusterRanges(network, c.PodCIDR, &c.ServiceCIDR))
		c.pods().check(network, c.NetworkPolicy, c.IgnoreNetworkPolicies)
		if c.VirtualNetworkCIDR != "" {
			parseRange(network.key("cidr"), c.VirtualNetworkCIDR, 8, smallestSubnetBits)
		}
		c.SecurityRules = resolveSecurityRules(network.key("securityRules"), c.SecurityRules)
		resolveCilium(at.key("addons").key("cilium"), &c.Cilium, c.CNI)
	})
}

func (c *Common) resolveAllButNetwork(at place) {
	if c.Name != "" {
		checkName(at.key("name"), c.Name)
	}
	if strings.HasSuffix(c.Name, "-internal") {
		at.key("name").refuse(c.Name,
			"the cloud controller keeps the ending -internal for its load balancer; use another")
	}
	resolveKubernetesVersion(at.key("kubernetesVersion"), &c.KubernetesVersion)
	checkNodeRelease(at.key("nodeRelease"), c.NodeRelease)
	defaultTo(&c.Protect, new(true))
	c.SSH.check(at.key("ssh"))
	c.API.resolve(at.key("api"))
	c.API.DNS = resolveRecords(at.key("api").key("dns"), c.API.DNS, c.Name)
	c.CloudConfig.check(at.key("cloudConfig"))
	c.Software.resolve(at.key("software"))
	c.Images.check(at.key("images"), c.KubernetesVersion)
	c.Mirrors.resolve(at.key("mirrors"))
	c.Agent.check(at.key("agent"))
	c.WorkloadIdentity.check(at.key("workloadIdentity"), c.KubernetesVersion)
	checkRegistries(at.key("containerRegistryIds"), c.ContainerRegistryIDs)
	c.Proxy.check(at.key("proxy"))
	checkTrustedCAs(at.key("trustedCAs"), c.TrustedCAs)
	c.Rotate.check(at.key("rotate"))
	c.Volumes.check(at.key("volumes"))
}

var namePattern = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$`)

func checkName(at place, name string) {
	if !namePattern.MatchString(name) {
		at.refuse(name,
			"use up to 40 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen")
	}
}

func resolveKubernetesVersion(at place, text *string) {
	given, ok := resolveVersion(at, text, "1.37.3")
	if ok && (given.Major != 1 || given.Minor < pins.OldestMinor || given.Minor > pins.NewestMinor) {
		at.refuse(*text, fmt.Sprintf("use a release of 1.%d to 1.%d", pins.OldestMinor, pins.NewestMinor))
	}
}

func resolveVersion(at place, text *string, example string) (version.Version, bool) {
	given, ok := version.Parse(*text)
	if !ok {
		at.refuse(*text, "give a version in three parts, such as "+example)
		return given, false
	}
	*text = given.String()
	return given, true
}
