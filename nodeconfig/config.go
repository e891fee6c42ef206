// Package nodeconfig defines the documents that tell a node what to be: [Config], [PKI] and [Rollout].
//
// Documents are JSON, hold no secret unless they say so, and are stored under the name that
// [FileName] gives them.
package nodeconfig

import (
	"encoding/json"
	"net/netip"
)

// Config tells one node, or every node of a pool, what to be. It has a ControlPlane or a Pool.
type Config struct {
	// Cluster is what all nodes agree on.
	Cluster Cluster `json:"cluster"`
	// Azure places the node.
	Azure Azure `json:"azure"`
	// Agent is the lazuli-node that reads this config.
	Agent Download `json:"agent"`
	// Software is what the agent installs.
	Software Software `json:"software"`
	// Mirrors redirect the downloads.
	Mirrors Mirrors `json:"mirrors,omitzero"`
	// Proxy is the way to the internet.
	Proxy Proxy `json:"proxy,omitzero"`
	// TrustedCAs are trusted beside the image's, in PEM.
	TrustedCAs string `json:"trustedCAs,omitempty"`
	// ControlPlane is set for members.
	ControlPlane *ControlPlane `json:"controlPlane,omitempty"`
	// Pool is set for workers.
	Pool *Pool `json:"pool,omitempty"`
}

// Cluster is what all nodes agree on.
type Cluster struct {
	// Name is the cluster's.
	Name string `json:"name"`
	// KubernetesVersion has three parts and no "v".
	KubernetesVersion string `json:"kubernetesVersion"`
	// APIAddress is the internal load balancer's.
	APIAddress netip.Addr `json:"apiAddress"`
	// PodCIDR is cut into a range for each node.
	PodCIDR netip.Prefix `json:"podCIDR"`
	// ServiceCIDR holds Services' addresses.
	ServiceCIDR netip.Prefix `json:"serviceCIDR"`
	// PodNetwork says what connects pods.
	PodNetwork PodNetwork `json:"podNetwork"`
	// MTU is the pods' on the [Overlay].
	MTU int `json:"mtu,omitempty"`
	// CA is the cluster's certificate authority, in PEM. In a rotation there are two, and the first signs.
	CA string `json:"ca"`
}

// PodNetwork says what connects pods.
type PodNetwork string

// The kinds of [PodNetwork].
const (
	Overlay   PodNetwork = "overlay"
	Routes    PodNetwork = "routes"
	Cilium    PodNetwork = "cilium"
	NoNetwork PodNetwork = "none"
)

// IsBuiltIn reports whether the agent makes it. The others come through the API.
func (n PodNetwork) IsBuiltIn() bool { return n == Overlay || n == Routes }

// Azure places the node and names its managed identity.
type Azure struct {
	// TenantID is the subscription's tenant.
	TenantID string `json:"tenantId"`
	// SubscriptionID is the cluster's.
	SubscriptionID string `json:"subscriptionId"`
	// Location is a region, such as westeurope.
	Location string `json:"location"`
	// NodeResourceGroup is the group of the machines.
	NodeResourceGroup string `json:"nodeResourceGroup"`
	// ClientID is that of the node's managed identity.
	ClientID string `json:"clientId"`
}

// Download is a file and the way to check it. An agent with neither SHA256 nor SumURL is a blob in
// the state store, which carries its sum as metadata.
type Download struct {
	// URL is where its makers publish it.
	URL string `json:"url"`
	// SHA256 is its checksum, if that is pinned.
	SHA256 string `json:"sha256,omitempty"`
	// SumURL is where its makers publish the checksum otherwise.
	SumURL string `json:"sumUrl,omitempty"`
}

// Software is what the agent installs.
type Software struct {
	// Containerd is an archive with the programs under bin/.
	Containerd Download `json:"containerd"`
	// Runc is for Linux.
	Runc Download `json:"runc,omitzero"`
	// CNIPlugins is a flat archive.
	CNIPlugins Download `json:"cniPlugins"`
	// Kubelet is for every node.
	Kubelet Download `json:"kubelet"`
	// KubeProxy is for Windows. On Linux it is a pod.
	KubeProxy Download `json:"kubeProxy,omitzero"`
	// Kubeadm is for members.
	Kubeadm Download `json:"kubeadm,omitzero"`
	// Kubectl is for members.
	Kubectl Download `json:"kubectl,omitzero"`
	// PauseImage holds each pod's namespaces.
	PauseImage string `json:"pauseImage"`
}

// Mirrors redirects downloads.
type Mirrors struct {
	// Registries maps a registry's host to its mirror's URL.
	Registries map[string]string `json:"registries,omitempty"`
	// Files serves https://HOST/PATH as Files/HOST/PATH.
	Files string `json:"files,omitempty"`
}

// Proxy is an HTTP proxy.
type Proxy struct {
	// URL has no password.
	URL string `json:"url"`
	// Bypass has the names and ranges that are reached directly, beyond those that follow from the config.
	Bypass []string `json:"bypass,omitempty"`
}

// Pool is what sets one pool's workers apart. Its JSON is hashed into the names of their scale sets, so a field that is
// added must be left out when it is zero.
type Pool struct {
	// Name is the value of the label lazuli.io/pool.
	Name string `json:"name"`
	// SubnetID is the workers' subnet.
	SubnetID string `json:"subnetId"`
	// Labels are only in configs from before node releases. Now they are in a [WantedSet].
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are like Labels.
	Taints []string `json:"taints,omitempty"`
	// MaxPods is the kubelet's limit.
	MaxPods int `json:"maxPods"`
	// Kubelet has fields of KubeletConfiguration, which are laid over the agent's.
	Kubelet json.RawMessage `json:"kubelet,omitempty"`
	// Sysctls are further kernel settings.
	Sysctls map[string]string `json:"sysctls,omitempty"`
	// DataDisks are mounted before containerd starts.
	DataDisks []DataDisk `json:"dataDisks,omitempty"`
	// Windows is false for Linux.
	Windows bool `json:"windows,omitempty"`
}

// DataDisk is a worker's own disk, which is formatted if it is blank.
type DataDisk struct {
	// LUN is where Azure attaches it.
	LUN int `json:"lun"`
	// MountPath is where the agent mounts it.
	MountPath string `json:"mountPath"`
}
