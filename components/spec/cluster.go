// Package spec holds Lazuli's settings as plain Go values, with their defaults and rules.
//
// A zero value means the default. Each Resolve method returns a copy with the defaults filled in,
// or [Problems] listing everything that is wrong.
package spec

import (
	"maps"
	"slices"
)

// Cluster is the object under lazuli:cluster in a stack file.
type Cluster struct {
	// Name starts the names of Azure resources and nodes. Default: the stack's name, or in Go the component's.
	Name string `json:"name"`
	// KubernetesVersion is required, such as 1.34.3.
	KubernetesVersion string `json:"kubernetesVersion"`
	// Protect keeps etcd disks, the state store, the CAs and the public addresses from being deleted. Default: true.
	Protect *bool `json:"protect"`
	// Tags go on every Azure resource that takes tags.
	Tags         Tags         `json:"tags"`
	SSH          SSH          `json:"ssh"`
	API          API          `json:"api"`
	Network      Network      `json:"network"`
	ControlPlane ControlPlane `json:"controlPlane"`
	Etcd         Etcd         `json:"etcd"`
	// NodePools are the workers, by pool name.
	NodePools map[string]NodePool `json:"nodePools"`
	Addons    Addons              `json:"addons"`
	Software  Software            `json:"software"`
	Mirrors   Mirrors             `json:"mirrors"`
	Agent     Agent               `json:"agent"`
}

// Addons switches what runs in the cluster through the Kubernetes provider.
type Addons struct {
	// MetricsServer serves kubectl top and the pod autoscaler. Default: on.
	MetricsServer Addon `json:"metricsServer"`
	// AzureDisk is not built yet and can only be off.
	AzureDisk Addon `json:"azureDisk"`
}

// Addon is one add-on's switch.
type Addon struct {
	Enabled *bool `json:"enabled"`
}

// Resolve fills in defaults and checks every rule. An empty Name stays empty.
func (c Cluster) Resolve() (Cluster, error) { return resolved(c, "", (*Cluster).resolve) }

// Common returns the settings that the control plane shares with every pool.
func (c Cluster) Common() Common {
	return Common{
		Name: c.Name, KubernetesVersion: c.KubernetesVersion, Protect: c.Protect, SSH: c.SSH, API: c.API,
		PodCIDR: c.Network.PodCIDR, ServiceCIDR: c.Network.ServiceCIDR,
		Software: c.Software, Mirrors: c.Mirrors, Agent: c.Agent,
	}
}

func (c *Cluster) resolve(at place) {
	common := c.Common()
	common.resolveAllButRanges(at)
	c.KubernetesVersion, c.Protect, c.API, c.Software = common.KubernetesVersion, common.Protect, common.API, common.Software

	c.Tags.check(at.key("tags"))
	c.Network.resolve(at.key("network"))
	c.ControlPlane.resolve(at.key("controlPlane"))
	c.Etcd.resolve(at.key("etcd"))
	checkDiskFitsSize(at, c.Etcd, c.ControlPlane)

	c.NodePools = maps.Clone(c.NodePools)
	for _, name := range sortedKeys(c.NodePools) {
		pool := c.NodePools[name]
		pool.resolve(at.key("nodePools"), name)
		c.NodePools[name] = pool
	}
	c.checkRoom(at)

	defaultTo(&c.Addons.MetricsServer.Enabled, new(true))
	defaultTo(&c.Addons.AzureDisk.Enabled, new(false))
	if *c.Addons.AzureDisk.Enabled {
		at.key("addons").key("azureDisk").key("enabled").refuse("true", notBuilt)
	}
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
