package nodeconfig

import (
	"encoding/json"
	"net/netip"
)

// ControlPlane is shared by the members.
type ControlPlane struct {
	// Members lists them all. Each finds itself by its VM's name.
	Members []Member `json:"members"`
	// SANs are the API certificate's names, beyond those that every cluster has.
	SANs []string `json:"sans"`
	// APIServerArgs are the user's flags, named without their dashes.
	APIServerArgs map[string]string `json:"apiServerArgs,omitempty"`
	// ControllerManagerArgs are like APIServerArgs.
	ControllerManagerArgs map[string]string `json:"controllerManagerArgs,omitempty"`
	// SchedulerArgs are like APIServerArgs.
	SchedulerArgs map[string]string `json:"schedulerArgs,omitempty"`
	// EtcdArgs are like APIServerArgs.
	EtcdArgs map[string]string `json:"etcdArgs,omitempty"`
	// AuditPolicy takes the place of the agent's own.
	AuditPolicy json.RawMessage `json:"auditPolicy,omitempty"`
	// WorkloadIssuer is the URL at which the keys of service accounts' tokens are published, or would be. It is always
	// trusted, so that no member refuses the tokens of one that has begun to issue them.
	WorkloadIssuer string `json:"workloadIssuer,omitempty"`
	// WorkloadIdentity issues tokens under that name, and gives them to the pods that ask.
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`
	// PolicyImage, if set, enforces NetworkPolicies on each Linux node.
	PolicyImage string `json:"policyImage,omitempty"`
	// Allow turns safeguards against tenants off.
	Allow Allowances `json:"allow,omitzero"`
	// CloudControllerImage runs as a static pod.
	CloudControllerImage string `json:"cloudControllerImage"`
	// EtcdTag is that of etcd's image. With none, kubeadm chooses.
	EtcdTag string `json:"etcdTag,omitempty"`
	// EtcdRepository has that image under the name etcd. Default: registry.k8s.io.
	EtcdRepository string `json:"etcdRepository,omitempty"`
	// EtcdDiskGB is the size that the etcd disk has in Azure, and that its file system grows to.
	EtcdDiskGB int `json:"etcdDiskGB,omitempty"`
	// EtcdQuotaGB limits etcd's database. With none, the agent chooses one that fits the disk.
	EtcdQuotaGB int `json:"etcdQuotaGB,omitempty"`
	// Metrics serves those of etcd, the scheduler, the controller manager and the agent on the member's address.
	Metrics bool `json:"metrics,omitempty"`
	// Machine is a fingerprint of the settings that shape the VMs.
	Machine string `json:"machine"`
	// Settings is a fingerprint of those that are applied in place.
	Settings string `json:"settings"`
	// PKIURL locates the [PKI] document.
	PKIURL string `json:"pkiUrl"`
	// Keys chooses among its generations.
	Keys Keys `json:"keys,omitzero"`
	// RecordsURL locates the container with the cluster record and the heartbeats.
	RecordsURL string `json:"recordsUrl"`
	// ProgressURL locates the container whose metadata says what the members' tasks are doing.
	ProgressURL string `json:"progressUrl,omitempty"`
	// Backups schedules etcd's.
	Backups Backups `json:"backups"`
	// Volumes is set if the members may make disks for volumes.
	Volumes *Volumes `json:"volumes,omitempty"`
	// CertificateSeconds is the lifetime of every certificate that the members sign.
	CertificateSeconds int `json:"certificateSeconds"`
	// Issuers are those whose tokens the API takes.
	Issuers []Issuer `json:"issuers,omitempty"`
	// Overrides are the user's part of azure.json.
	Overrides AzureOverrides `json:"azureOverrides,omitzero"`
	// Tags go on what the cloud controller makes.
	Tags map[string]string `json:"tags,omitempty"`
	// NodeSubnetID takes Services' internal load balancers.
	NodeSubnetID string `json:"nodeSubnetId"`
	// RouteTableID takes the pods' routes. On the [Overlay] it is optional, and is only cleared.
	RouteTableID string `json:"routeTableId"`
	// NodeSecurityGroup names the workers', which takes Services' rules.
	NodeSecurityGroup string `json:"nodeSecurityGroup"`
	// ClearsRoutes is for a route table that outlives the cluster.
	ClearsRoutes bool `json:"clearsRoutes,omitempty"`
}

// Allowances are what every namespace may do, beyond the default.
type Allowances struct {
	// TenantPods may run on members.
	TenantPods bool `json:"tenantPods,omitempty"`
	// SystemPriorities are open to any pod.
	SystemPriorities bool `json:"systemPriorities,omitempty"`
	// ExternalIPs are open to any Service.
	ExternalIPs bool `json:"externalIPs,omitempty"`
}

// Member is one control-plane VM.
type Member struct {
	// Name is that of the VM, the Node and the etcd member.
	Name string `json:"name"`
	// Address never changes.
	Address netip.Addr `json:"address"`
}

// Backups says where etcd's backups go and how often.
type Backups struct {
	// URL locates their container.
	URL string `json:"url"`
	// EverySeconds is the time between two.
	EverySeconds int `json:"everySeconds"`
	// KeepSeconds is the age at which one is deleted, once there is a newer one.
	KeepSeconds int `json:"keepSeconds"`
	// RestoreFrom names one to restore, if it has not been yet. From the second attempt on, "#" and its number follow.
	RestoreFrom string `json:"restoreFrom,omitempty"`
}

// Volumes says where volumes' disks and snapshots are, and when deleted ones go.
type Volumes struct {
	// Group is their resource group.
	Group string `json:"group"`
	// ClientID is that of the only identity which may delete them. The disk driver does not sign in as it.
	ClientID string `json:"clientId"`
	// KeepSeconds is how long deleted ones stay. Without it they outlast every backup that may name them.
	KeepSeconds *int `json:"keepSeconds,omitempty"`
}

// Issuer is an OpenID Connect issuer whose tokens the API takes.
type Issuer struct {
	// IssuerURL equals the tokens' iss claim.
	IssuerURL string `json:"issuerUrl"`
	// Audiences are those that a token may be for.
	Audiences []string `json:"audiences"`
	// UsernameClaim holds the user's name.
	UsernameClaim string `json:"usernameClaim"`
	// GroupsClaim holds the user's groups.
	GroupsClaim string `json:"groupsClaim,omitempty"`
	// Prefix starts users' and groups' names.
	Prefix string `json:"prefix"`
	// CertificateAuthority vouches for the issuer, in PEM.
	CertificateAuthority string `json:"certificateAuthority,omitempty"`
}

// AzureOverrides are the user's part of azure.json, under the names that they have there.
type AzureOverrides struct {
	// RateLimit turns the next four on.
	RateLimit bool `json:"cloudProviderRateLimit,omitempty"`
	// ReadQPS is the reads a second.
	ReadQPS float64 `json:"cloudProviderRateLimitQPS,omitempty"`
	// ReadBurst is the reads at once.
	ReadBurst int `json:"cloudProviderRateLimitBucket,omitempty"`
	// WriteQPS is the writes a second.
	WriteQPS float64 `json:"cloudProviderRateLimitQPSWrite,omitempty"`
	// WriteBurst is the writes at once.
	WriteBurst int `json:"cloudProviderRateLimitBucketWrite,omitempty"`
	// Backoff turns the next two on.
	Backoff bool `json:"cloudProviderBackoff,omitempty"`
	// BackoffRetries says how often a failed call is repeated.
	BackoffRetries int `json:"cloudProviderBackoffRetries,omitempty"`
	// BackoffSeconds is the first pause.
	BackoffSeconds int `json:"cloudProviderBackoffDuration,omitempty"`
	// UseInstanceMetadata lets the cloud controller ask the metadata service about its own VM.
	UseInstanceMetadata bool `json:"useInstanceMetadata"`
}
