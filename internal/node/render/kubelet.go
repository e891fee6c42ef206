package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletv1 "k8s.io/kubelet/config/v1beta1"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

const kubeletConfigPath = "/etc/kubernetes/kubelet.yaml"

func (c renderer) kubeletConfig(machine Machine) kubeletv1.KubeletConfiguration {
	config := kubeletv1.KubeletConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: "kubelet.config.k8s.io/v1beta1", Kind: "KubeletConfiguration"},
		ProviderID: machine.ProviderID,
		Authentication: kubeletv1.KubeletAuthentication{
			X509:      kubeletv1.KubeletX509Authentication{ClientCAFile: c.path(layout.ClusterCA)},
			Webhook:   kubeletv1.KubeletWebhookAuthentication{Enabled: new(true)},
			Anonymous: kubeletv1.KubeletAnonymousAuthentication{Enabled: new(false)},
		},
		Authorization:            kubeletv1.KubeletAuthorization{Mode: kubeletv1.KubeletAuthorizationModeWebhook},
		RotateCertificates:       true,
		ServerTLSBootstrap:       true,
		CgroupDriver:             "systemd",
		ContainerRuntimeEndpoint: layout.ContainerdSocket,
		ClusterDomain:            "cluster.local",
		ClusterDNS:               []string{DNSAddress(c.Cluster.ServiceCIDR).String()},
		ResolverConfig:           &machine.ResolvConf,
		SerializeImagePulls:      new(false),
	}
	// A member runs few pods, and its API server needs the memory.
	pods := 30
	if c.ControlPlane != nil {
		config.StaticPodPath = layout.ManifestDir
		config.RegisterWithTaints = []corev1.Taint{{
			Key:    "node-role.kubernetes.io/control-plane",
			Effect: corev1.TaintEffectNoSchedule,
		}}
	} else {
		pods, config.MaxPods = c.Pool.MaxPods, int32(c.Pool.MaxPods)
	}
	reserved := layout.Reserve(layout.Resources{MilliCPU: machine.Cores * 1000, MemoryMiB: machine.MemoryMiB}, pods,
		layout.IsWindows(c.Config))
	config.KubeReserved = map[string]string{"cpu": reserved.CPU(), "memory": reserved.Memory()}
	return config
}

// renderKubelet lays the user's fields over a config, and returns the result.
func (c renderer) renderKubelet(files *fileSet, config kubeletv1.KubeletConfiguration) kubeletv1.KubeletConfiguration {
	if c.Pool != nil && c.Pool.Kubelet != nil {
		// Otherwise one threshold of the user's would switch the kubelet's others off.
		config.MergeDefaultEvictionSettings = new(true)
		decoder := json.NewDecoder(bytes.NewReader(c.Pool.Kubelet))
		decoder.DisallowUnknownFields()
		files.fail(decoder.Decode(&config))
	}
	files.yaml("kubelet", kubeletConfigPath, config)
	return config
}

func (c renderer) kubeletCommand(machine Machine) []string {
	command := []string{
		c.path(layout.Program(c.Config, layout.BinDir+"/kubelet")),
		"--config=" + c.path(kubeletConfigPath),
		"--kubeconfig=" + c.path(layout.KubeletKubeconfig),
		"--cloud-provider=external", "--hostname-override=" + machine.Name, "--node-ip=" + machine.Address.String(),
	}
	if c.Pool != nil {
		command = append(command, "--image-credential-provider-config="+c.path(credentialProviderPath),
			"--image-credential-provider-bin-dir="+c.path(layout.BinDir))
	}
	return command
}

func (c renderer) kubeconfigFor(credentialPath string) kubeconfig.File {
	return kubeconfig.New(c.Cluster.Name,
		kubeconfig.Cluster{Server: "https://" + c.apiHostPort(), CAPath: c.path(layout.ClusterCA)},
		kubeconfig.User{CertificatePath: c.path(credentialPath), KeyPath: c.path(credentialPath)})
}

func (c renderer) apiHostPort() string {
	return fmt.Sprintf("%s:%d", naming.APIHost(c.Cluster.Name), layout.APIPort)
}

// DNSAddress is the tenth of the Services' range, where kubeadm puts CoreDNS.
func DNSAddress(services netip.Prefix) netip.Addr {
	address := services.Addr()
	for range 10 {
		address = address.Next()
	}
	return address
}
