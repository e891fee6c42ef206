package render

import (
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

type windowsProxyConfig struct {
	metav1.TypeMeta
	Mode             string `json:"mode"`
	HostnameOverride string `json:"hostnameOverride"`
	ClusterCIDR      string `json:"clusterCIDR"`
	ClientConnection struct {
		Kubeconfig string `json:"kubeconfig"`
	} `json:"clientConnection"`
	Winkernel struct {
		NetworkName string `json:"networkName"`
	} `json:"winkernel"`
}

func (c renderer) renderWindows(files *fileSet, machine Machine) {
	const proxyConfigPath = "/etc/kubernetes/kube-proxy.yaml"
	// A service runs its commands in order, and the last for good.
	service := func(name string, commands ...[]string) {
		files.json(name, layout.ServiceDir+"/"+name+".json", commands)
	}
	program := func(name string, args ...string) []string {
		return append([]string{c.path(layout.Program(c.Config, layout.BinDir+"/"+name))}, args...)
	}

	files.toml("containerd", ContainerdConfig, c.containerdConfig())
	service("containerd", program("containerd", "--config="+c.path(ContainerdConfig)))

	kubelet := c.kubeletConfig(machine)
	kubelet.CgroupDriver, kubelet.CgroupsPerQOS, kubelet.ResolverConfig = "", new(false), new("")
	kubelet.ContainerRuntimeEndpoint = "npipe:////./pipe/containerd-containerd"
	c.renderKubelet(files, kubelet)
	// In the file, an empty list would mean the default.
	service("kubelet", program("lazuli-node", "prepare"),
		append(c.kubeletCommand(machine), "--enforce-node-allocatable=",
			"--cert-dir="+c.path(path.Dir(layout.KubeletCredential))))

	proxy := windowsProxyConfig{
		TypeMeta:         kubeProxyType,
		Mode:             "kernelspace",
		HostnameOverride: machine.Name,
		ClusterCIDR:      c.Cluster.PodCIDR.String(),
	}
	proxy.ClientConnection.Kubeconfig, proxy.Winkernel.NetworkName = c.path(layout.KubeletKubeconfig), layout.PodBridge
	files.yaml("kube-proxy", proxyConfigPath, proxy)
	service("kube-proxy", program("lazuli-node", "bridge"), program("kube-proxy", "--config="+c.path(proxyConfigPath)))

	service("lazuli-node", program("lazuli-node", "serve"))
}
