// Package nodeconfig defines the documents that tell a node what to be.
//
// Documents are JSON, hold no secret unless they say so, and are stored under the name that
// [FileName] gives them. Every function here is pure.
package nodeconfig

import (
	"net/netip"
	"strings"
	"time"
)

// Config tells one node, or every node of a pool, what to be. It has a ControlPlane or a Pool.
type Config struct {
	Cluster      Cluster       `json:"cluster"`
	Azure        Azure         `json:"azure"`
	Agent        Download      `json:"agent"`
	Software     Software      `json:"software"`
	Mirrors      Mirrors       `json:"mirrors,omitzero"`
	ControlPlane *ControlPlane `json:"controlPlane,omitempty"`
	Pool         *Pool         `json:"pool,omitempty"`
}

// IsWindows reports whether the config is for Windows workers.
func (c Config) IsWindows() bool { return c.Pool != nil && c.Pool.Windows }

// Program completes the path of a program for the node's system.
func (c Config) Program(path string) string {
	if c.IsWindows() {
		return path + ".exe"
	}
	return path
}

// Cluster is what all nodes agree on.
type Cluster struct {
	Name              string `json:"name"`
	KubernetesVersion string `json:"kubernetesVersion"`
	// APIAddress is the internal load balancer's.
	APIAddress  netip.Addr   `json:"apiAddress"`
	PodCIDR     netip.Prefix `json:"podCIDR"`
	ServiceCIDR netip.Prefix `json:"serviceCIDR"`
	PodNetwork  PodNetwork   `json:"podNetwork"`
	// CA is the cluster's certificate authority, in PEM.
	CA string `json:"ca"`
}

// PodNetwork says what connects pods.
type PodNetwork string

// The kinds of [PodNetwork]. The agent and the cloud controller make the first, and the others come through the API.
const (
	Routes    PodNetwork = "routes"
	Cilium    PodNetwork = "cilium"
	NoNetwork PodNetwork = "none"
)

// Azure places the node and names its managed identity.
type Azure struct {
	TenantID          string `json:"tenantId"`
	SubscriptionID    string `json:"subscriptionId"`
	Location          string `json:"location"`
	NodeResourceGroup string `json:"nodeResourceGroup"`
	ClientID          string `json:"clientId"`
}

// Download is a file and the way to check it: SHA256, or else the list of sums at SumURL. An agent
// with neither is a blob in the state store, which carries its sum as metadata.
type Download struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256,omitempty"`
	SumURL string `json:"sumUrl,omitempty"`
}

// Software is what the agent installs. Only members need Kubeadm and Kubectl. Windows needs KubeProxy, and no Runc.
type Software struct {
	Containerd Download `json:"containerd"`
	Runc       Download `json:"runc,omitzero"`
	CNIPlugins Download `json:"cniPlugins"`
	Kubelet    Download `json:"kubelet"`
	KubeProxy  Download `json:"kubeProxy,omitzero"`
	Kubeadm    Download `json:"kubeadm,omitzero"`
	Kubectl    Download `json:"kubectl,omitzero"`
	PauseImage string   `json:"pauseImage"`
}

// Mirrors redirects downloads.
type Mirrors struct {
	// Registries maps a registry's host to its mirror's URL.
	Registries map[string]string `json:"registries,omitempty"`
	Files      string            `json:"files,omitempty"`
}

// Locate returns where to fetch the file that its makers publish at url.
func (m Mirrors) Locate(url string) string {
	_, hostAndPath, absolute := strings.Cut(url, "://")
	if m.Files == "" || !absolute {
		return url
	}
	return strings.TrimRight(m.Files, "/") + "/" + hostAndPath
}

// ControlPlane is shared by the members; each finds itself in Members by its VM's name.
type ControlPlane struct {
	Members []Member `json:"members"`
	// SANs are the API certificate's names, beyond those that every cluster has.
	SANs                 []string          `json:"sans"`
	APIServerArgs        map[string]string `json:"apiServerArgs,omitempty"`
	CloudControllerImage string            `json:"cloudControllerImage"`
	// EtcdTag is that of etcd's image. With none, kubeadm chooses.
	EtcdTag string `json:"etcdTag,omitempty"`
	// Machine is a fingerprint of the settings that shape the VMs, and Settings of those applied in place.
	Machine  string `json:"machine"`
	Settings string `json:"settings"`
	// PKIURL locates the [PKI] document, and RecordsURL the container with the cluster record and the heartbeats.
	PKIURL     string `json:"pkiUrl"`
	RecordsURL string `json:"recordsUrl"`
	// ProgressURL locates the container whose metadata says what the members' tasks are doing.
	ProgressURL        string         `json:"progressUrl,omitempty"`
	Backups            Backups        `json:"backups"`
	CertificateSeconds int            `json:"certificateSeconds"`
	Issuers            []Issuer       `json:"issuers,omitempty"`
	Overrides          AzureOverrides `json:"azureOverrides,omitzero"`
	// The rest is what the cloud controller manages. RouteTableID is empty unless the pod network is Routes.
	NodeSubnetID      string `json:"nodeSubnetId"`
	RouteTableID      string `json:"routeTableId"`
	NodeSecurityGroup string `json:"nodeSecurityGroup"`
	// ClearsRoutes is for a route table that outlives the cluster.
	ClearsRoutes bool `json:"clearsRoutes,omitempty"`
}

// CertificateLifetime is that of every certificate that the members sign.
func (c ControlPlane) CertificateLifetime() time.Duration {
	return time.Duration(c.CertificateSeconds) * time.Second
}

// AzureOverrides are the user's part of azure.json, under the names that they have there.
type AzureOverrides struct {
	RateLimit           bool    `json:"cloudProviderRateLimit,omitempty"`
	ReadQPS             float64 `json:"cloudProviderRateLimitQPS,omitempty"`
	ReadBurst           int     `json:"cloudProviderRateLimitBucket,omitempty"`
	WriteQPS            float64 `json:"cloudProviderRateLimitQPSWrite,omitempty"`
	WriteBurst          int     `json:"cloudProviderRateLimitBucketWrite,omitempty"`
	Backoff             bool    `json:"cloudProviderBackoff,omitempty"`
	BackoffRetries      int     `json:"cloudProviderBackoffRetries,omitempty"`
	BackoffSeconds      int     `json:"cloudProviderBackoffDuration,omitempty"`
	UseInstanceMetadata bool    `json:"useInstanceMetadata"`
}

// Backups says where etcd's backups go and how often, and which to restore if it has not been yet.
type Backups struct {
	URL          string `json:"url"`
	EverySeconds int    `json:"everySeconds"`
	KeepSeconds  int    `json:"keepSeconds"`
	RestoreFrom  string `json:"restoreFrom,omitempty"`
}

// Issuer is an OpenID Connect issuer whose tokens the API takes.
type Issuer struct {
	IssuerURL            string   `json:"issuerUrl"`
	Audiences            []string `json:"audiences"`
	UsernameClaim        string   `json:"usernameClaim"`
	GroupsClaim          string   `json:"groupsClaim,omitempty"`
	Prefix               string   `json:"prefix"`
	CertificateAuthority string   `json:"certificateAuthority,omitempty"`
}

// Member is one control-plane VM.
type Member struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
}

// Pool is what sets one pool's workers apart.
type Pool struct {
	Name     string            `json:"name"`
	SubnetID string            `json:"subnetId"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Taints are written key=value:Effect.
	Taints    []string   `json:"taints,omitempty"`
	MaxPods   int        `json:"maxPods"`
	DataDisks []DataDisk `json:"dataDisks,omitempty"`
	Windows   bool       `json:"windows,omitempty"`
}

// DataDisk is a worker's own disk, which is formatted if it is blank.
type DataDisk struct {
	LUN       int    `json:"lun"`
	MountPath string `json:"mountPath"`
}

// PKI is the secret document from which members issue all other certificates. Values are PEM.
type PKI struct {
	Cluster           KeyPair `json:"cluster"`
	Etcd              KeyPair `json:"etcd"`
	FrontProxy        KeyPair `json:"frontProxy"`
	ServiceAccountKey string  `json:"serviceAccountKey"`
	// Seed is a private key that signs nothing. The keys that encrypt Secrets and seal backups are derived from it.
	Seed string `json:"seed"`
}

// KeyPair is a certificate and its private key.
type KeyPair struct {
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

// Rollout lists the scale sets that one owner wants. Its sets that are not listed get emptied.
type Rollout struct {
	Owner string      `json:"owner"`
	Sets  []WantedSet `json:"sets"`
}

// WantedSet is the current generation of one pool, or of its part in one zone.
type WantedSet struct {
	Name      string            `json:"name"`
	ConfigURL string            `json:"configUrl"`
	Tags      map[string]string `json:"tags"`
	// Zone is set if the pool has a set for each.
	Zone int `json:"zone,omitempty"`
	// The set keeps its live size if that is from MinCount to MaxCount. They are equal for a fixed size.
	MinCount int `json:"minCount"`
	MaxCount int `json:"maxCount"`
	// MaxSurge and MaxUnavailable are a number of nodes, such as "2", or a share of the pool, such as "25%".
	MaxSurge            string `json:"maxSurge"`
	MaxUnavailable      string `json:"maxUnavailable"`
	DrainTimeoutSeconds int    `json:"drainTimeoutSeconds"`
	// Refill has the control plane replace the workers that Azure evicts, up to MinCount.
	Refill bool `json:"refill,omitempty"`
}
