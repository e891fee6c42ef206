package render

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// kubeadm's own types live in a module that cannot be imported. These are the fields in use.
type (
	kubeadmInit struct {
		metav1.TypeMeta
		LocalAPIEndpoint struct {
			AdvertiseAddress string `json:"advertiseAddress"`
			BindPort         int    `json:"bindPort"`
		} `json:"localAPIEndpoint"`
		NodeRegistration struct {
			Name            string `json:"name"`
			CRISocket       string `json:"criSocket"`
			ImagePullSerial bool   `json:"imagePullSerial"`
		} `json:"nodeRegistration"`
		Patches struct {
			Directory string `json:"directory"`
		} `json:"patches"`
	}
	kubeadmCluster struct {
		metav1.TypeMeta
		ClusterName               string `json:"clusterName"`
		KubernetesVersion         string `json:"kubernetesVersion"`
		ControlPlaneEndpoint      string `json:"controlPlaneEndpoint"`
		CertificateValidityPeriod string `json:"certificateValidityPeriod"`
		Networking                struct {
			PodSubnet     string `json:"podSubnet"`
			ServiceSubnet string `json:"serviceSubnet"`
		} `json:"networking"`
		APIServer         kubeadmComponent `json:"apiServer"`
		ControllerManager kubeadmComponent `json:"controllerManager"`
		Scheduler         kubeadmComponent `json:"scheduler,omitzero"`
		Etcd              struct {
			Local kubeadmComponent `json:"local"`
		} `json:"etcd"`
	}
	kubeadmComponent struct {
		DataDir      string          `json:"dataDir,omitempty"`
		Repository   string          `json:"imageRepository,omitempty"`
		ImageTag     string          `json:"imageTag,omitempty"`
		CertSANs     []string        `json:"certSANs,omitempty"`
		ExtraArgs    []kubeadmArg    `json:"extraArgs,omitempty"`
		ExtraEnvs    []corev1.EnvVar `json:"extraEnvs,omitempty"`
		ExtraVolumes []kubeadmVolume `json:"extraVolumes,omitempty"`
	}
	kubeadmArg struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	kubeadmVolume struct {
		Name      string `json:"name"`
		HostPath  string `json:"hostPath"`
		MountPath string `json:"mountPath"`
		ReadOnly  bool   `json:"readOnly"`
		PathType  string `json:"pathType"`
	}
	kubeProxyConfig struct {
		metav1.TypeMeta
		Mode      string `json:"mode"`
		Conntrack struct {
			MaxPerCore int `json:"maxPerCore"`
		} `json:"conntrack"`
	}
)

var kubeProxyType = metav1.TypeMeta{APIVersion: "kubeproxy.config.k8s.io/v1alpha1", Kind: "KubeProxyConfiguration"}

// Kubeadm renders a member's configuration for kubeadm's init phases. joinedPeers is etcd's
// initial-cluster list for a member that joined, and empty for the one that founded the cluster.
func Kubeadm(config nodeconfig.Config, machine Machine, joinedPeers string) ([]byte, error) {
	c := renderer{config}
	const apiVersion = "kubeadm.k8s.io/v1beta4"
	node := kubeadmInit{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "InitConfiguration"}}
	node.LocalAPIEndpoint.AdvertiseAddress = machine.Address.String()
	node.LocalAPIEndpoint.BindPort = layout.APIPort
	node.NodeRegistration.Name = machine.Name
	node.NodeRegistration.CRISocket = layout.ContainerdSocket
	node.Patches.Directory = kubeadmPatchDir

	lifetime := (time.Duration(c.ControlPlane.CertificateSeconds) * time.Second).String()
	cluster := kubeadmCluster{
		TypeMeta:             metav1.TypeMeta{APIVersion: apiVersion, Kind: "ClusterConfiguration"},
		ClusterName:          c.Cluster.Name,
		KubernetesVersion:    "v" + c.Cluster.KubernetesVersion,
		ControlPlaneEndpoint: c.apiHostPort(),
		APIServer: kubeadmComponent{
			CertSANs:  c.ControlPlane.SANs,
			ExtraArgs: kubeadmArgs(c.apiServerArgs(machine)),
			ExtraVolumes: []kubeadmVolume{
				{
					Name:      "lazuli",
					HostPath:  layout.APIServerConfigDir,
					MountPath: layout.APIServerConfigDir,
					ReadOnly:  true,
					PathType:  "Directory",
				},
				{Name: "audit", HostPath: auditLogDir, MountPath: auditLogDir, PathType: "DirectoryOrCreate"},
			},
		},
		CertificateValidityPeriod: lifetime,
		ControllerManager: c.controller(c.ControlPlane.ControllerManagerArgs, map[string]string{
			"cloud-provider":            "external",
			"cluster-signing-cert-file": layout.SigningCA, // It takes no bundle.
			"cluster-signing-duration":  lifetime,
		}),
		Scheduler: c.controller(c.ControlPlane.SchedulerArgs, map[string]string{}),
	}
	// kubeadm hands the proxy on by itself, from the agent's environment.
	if dir := layout.Outbound(config)[layout.CADirVariable]; dir != "" {
		cluster.APIServer.ExtraEnvs = []corev1.EnvVar{{Name: layout.CADirVariable, Value: dir}}
		cluster.APIServer.ExtraVolumes = append(cluster.APIServer.ExtraVolumes,
			kubeadmVolume{Name: "trusted-cas", HostPath: dir, MountPath: dir, ReadOnly: true, PathType: "Directory"})
	}
	cluster.Networking.PodSubnet = c.Cluster.PodCIDR.String()
	cluster.Networking.ServiceSubnet = c.Cluster.ServiceCIDR.String()
	cluster.Etcd.Local.DataDir, cluster.Etcd.Local.ImageTag = layout.EtcdDataDir, c.ControlPlane.EtcdTag
	cluster.Etcd.Local.Repository = c.ControlPlane.EtcdRepository
	etcdFlags := EtcdFlags(config, machine)
	if joinedPeers != "" {
		etcdFlags["initial-cluster"], etcdFlags["initial-cluster-state"] = joinedPeers, "existing"
	}
	cluster.Etcd.Local.ExtraArgs = kubeadmArgs(etcdFlags)

	// With maxPerCore at zero, kube-proxy leaves the connection limit to the node's kernel settings.
	proxy := kubeProxyConfig{TypeMeta: kubeProxyType, Mode: "nftables"}

	var documents fileSet
	documents.yaml("", "", node)
	documents.yaml("", "", cluster)
	documents.yaml("", "", proxy)
	var contents [][]byte
	for _, document := range documents.list {
		contents = append(contents, document.Content)
	}
	return bytes.Join(contents, []byte("---\n")), documents.err
}

func (c renderer) controller(given, own map[string]string) kubeadmComponent {
	if maps.Copy(own, given); c.ControlPlane.Metrics {
		own["bind-address"] = "0.0.0.0"
	}
	return kubeadmComponent{ExtraArgs: kubeadmArgs(own)}
}

// EtcdFlags are those that follow from the settings.
func EtcdFlags(config nodeconfig.Config, machine Machine) map[string]string {
	flags := map[string]string{"quota-backend-bytes": fmt.Sprint(EtcdQuota(config))}
	if config.ControlPlane.Metrics {
		// kubeadm probes the first.
		flags["listen-metrics-urls"] = fmt.Sprintf("http://127.0.0.1:%[1]d,http://%[2]s:%[1]d", layout.EtcdMetricsPort,
			machine.Address)
	}
	maps.Copy(flags, config.ControlPlane.EtcdArgs)
	return flags
}

// EtcdQuota is in bytes. The default leaves room on the disk for the log, a defragmentation's copy and a former copy,
// between etcd's own default and the most that it advises.
func EtcdQuota(config nodeconfig.Config) int64 {
	own := config.ControlPlane
	return int64(cmp.Or(own.EtcdQuotaGB, min(max(own.EtcdDiskGB/4, 2), 8))) << 30
}

func kubeadmArgs(flags map[string]string) []kubeadmArg {
	var args []kubeadmArg
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		args = append(args, kubeadmArg{name, naming.Literal(flags[name])})
	}
	return args
}

// CoreDNS is ready a moment after its first probe, and by default would wait ten seconds for the second. It may still fail
// for as long as by default.
const dnsReadinessPatch = `spec:
  template:
    spec:
      containers:
        - name: coredns
          readinessProbe: {periodSeconds: 1, failureThreshold: 30}
`
