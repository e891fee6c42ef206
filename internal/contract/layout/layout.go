// Package layout fixes where things are on a node and in the state store. Windows has the same paths, on
// [WindowsDrive].
package layout

// The state store's containers that members write to.
const (
	RecordsContainer  = "records"
	BackupsContainer  = "backups"
	ProgressContainer = "progress"
)

// SecretsContainer has the keys, which only members may read.
const SecretsContainer = "secrets"

// RecordBlob is the cluster record, in the records container.
const RecordBlob = "cluster.json"

// OverlayWishBlob is in the records container from the start of a move to the overlay until one back to routes.
const OverlayWishBlob = "wish-overlay.json"

// InUseBlob is in the records container from the making of the members' VMs until a destroy is about to delete them.
const InUseBlob = "in-use"

// What the deployer and the API server agree on for workload identity.
const (
	// IssuerKeysPath follows the issuer's URL.
	IssuerKeysPath = "openid/v1/jwks"
	// EntraAudience is that of the tokens which Entra ID exchanges.
	EntraAudience = "api://AzureADTokenExchange"
)

// Ports on the control plane.
const (
	APIPort        = 6443
	JoinPort       = 6444
	EtcdClientPort = 2379
	EtcdPeerPort   = 2380

	EtcdMetricsPort  = 2381
	AgentMetricsPort = 6445
)

// DockerHub is how the names of its images start.
const DockerHub = "docker.io"

// EtcdLUN is where a member's data disk is attached.
const EtcdLUN = 0

// The agent's own files.
const (
	Agent = BinDir + "/lazuli-node"
	// Etcdctl is a link to the agent, which is etcdctl under that name.
	Etcdctl = BinDir + "/etcdctl"
	// Environment is the machine image's say: NAME=value lines that the agent and its boot script read.
	Environment = "/etc/lazuli/environment"
	// OwnBuilds is the image's too: "SUM  URL" lines for downloads that its owner's mirror has built from source.
	OwnBuilds = "/etc/lazuli/own-builds"
	Config    = "/etc/lazuli/config.json"
	Firewall  = "/etc/lazuli/firewall.nft"
	StateDir  = "/var/lib/lazuli"
	LogDir    = "/var/log/lazuli"
)

// MetadataVariable overrides DefaultMetadataURL in the Environment file.
const (
	MetadataVariable   = "LAZULI_METADATA_URL"
	DefaultMetadataURL = "http://169.254.169.254"
)

// Kubernetes and its runtime.
const (
	BinDir    = "/usr/local/bin"
	CNIBinDir = "/opt/cni/bin"
	// CNIConfig is made once the node has a pod range: by containerd from its template, or on Windows by the agent.
	CNIConfig = "/etc/cni/net.d/10-containerd-net.conflist"
	// PolicyPluginName is that of a link to the agent in CNIBinDir. Called so, it is a CNI plugin.
	PolicyPluginName = "lazuli-policies"
	// PoliciesInEffect exists once a node's pods need not wait for NetworkPolicies. It goes with the kernel's rules.
	PoliciesInEffect = "/run/lazuli-policies/in-effect"
	PodBridge        = "pods0"
	HostsFile        = "/etc/hosts"

	PKIDir        = "/etc/kubernetes/pki"
	ClusterCA     = PKIDir + "/ca.crt"
	ManifestDir   = "/etc/kubernetes/manifests"
	KubeadmConfig = "/etc/kubernetes/kubeadm.yaml"
	AzureConfig   = "/etc/kubernetes/azure.json"
	PublicCAs     = "/etc/ssl/certs/ca-certificates.crt"

	APIServerConfigDir = "/etc/kubernetes/apiserver"
	EncryptionConfig   = APIServerConfigDir + "/encryption.yaml"
	// BackupKeys has the key that seals etcd's backups, and then the former ones.
	BackupKeys = PKIDir + "/backup.key"

	AgentKubeconfig           = "/etc/kubernetes/lazuli-node.conf"
	AgentCredential           = PKIDir + "/lazuli-node.pem"
	KubeletKubeconfig         = "/etc/kubernetes/kubelet.conf"
	CloudControllerKubeconfig = "/etc/kubernetes/cloud-controller-manager.conf"
	CloudControllerCredential = PKIDir + "/cloud-controller-manager.pem"
	// KubeletCredential must be a symbolic link: the kubelet repoints it when it renews.
	KubeletCredential = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	// KubeletServing is such a link too.
	KubeletServing = "/var/lib/kubelet/pki/kubelet-server-current.pem"
	// SigningCA is the first certificate of ClusterCA alone.
	SigningCA = PKIDir + "/signing-ca.crt"

	RegistryDir      = "/etc/containerd/certs.d"
	ContainerdSocket = "unix:///run/containerd/containerd.sock"

	EtcdMount   = "/var/lib/etcd"
	EtcdDataDir = EtcdMount + "/data"
)

// What only Windows has.
const (
	WindowsDrive     = "C:"
	WindowsHostsFile = "/Windows/System32/drivers/etc/hosts"
	// ServiceDir has each service's commands, as NAME.json, and ServiceLogDir what they print, as NAME.log.
	ServiceDir    = "/etc/lazuli/services"
	ServiceLogDir = LogDir + "/services"
)
