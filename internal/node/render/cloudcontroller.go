package render

import (
	"encoding/json"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

type azureConfig struct {
	Cloud          string `json:"cloud"`
	TenantID       string `json:"tenantId"`
	SubscriptionID string `json:"subscriptionId"`
	ResourceGroup  string `json:"resourceGroup"`
	Location       string `json:"location"`

	UseManagedIdentity bool   `json:"useManagedIdentityExtension"`
	Identity           string `json:"userAssignedIdentityID"`

	VNet            string `json:"vnetName"`
	VNetGroup       string `json:"vnetResourceGroup"`
	Subnet          string `json:"subnetName"`
	SecurityGroup   string `json:"securityGroupName"`
	RouteTable      string `json:"routeTableName"`
	RouteTableGroup string `json:"routeTableResourceGroup"`

	VMType              string `json:"vmType"`
	LoadBalancerSKU     string `json:"loadBalancerSku"`
	BackendPoolType     string `json:"loadBalancerBackendPoolConfigurationType"`
	DisableOutboundSNAT bool   `json:"disableOutboundSNAT"`

	// Unlike "tags", this takes commas and equals signs.
	Tags map[string]string `json:"tagsMap,omitempty"`

	InstanceCacheSeconds int `json:"vmssVirtualMachinesCacheTTLInSeconds"`
	NewNodeGraceSeconds  int `json:"nodeInstanceNotFoundGracePeriodInSeconds"`
	RouteCacheSeconds    int `json:"routeTableCacheTTLInSeconds"`
	RouteBatchSeconds    int `json:"routeUpdateIntervalInSeconds"`
	RouteSettleSeconds   int `json:"routeUpdateWaitingInSeconds"`

	nodeconfig.AzureOverrides
}

func (c renderer) azureJSON() ([]byte, error) {
	subnet, err := naming.Subnet.Parse(c.ControlPlane.NodeSubnetID)
	var routeTable naming.ID
	if err == nil && c.Cluster.PodNetwork == nodeconfig.Routes {
		routeTable, err = naming.RouteTable.Parse(c.ControlPlane.RouteTableID)
	}
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(azureConfig{
		Cloud:              "AzurePublicCloud",
		TenantID:           c.Azure.TenantID,
		SubscriptionID:     c.Azure.SubscriptionID,
		ResourceGroup:      c.Azure.NodeResourceGroup,
		Location:           c.Azure.Location,
		UseManagedIdentity: true,
		Identity:           c.Azure.ClientID,
		VNet:               subnet.Name,
		VNetGroup:          subnet.Group,
		Subnet:             subnet.Child,
		SecurityGroup:      c.ControlPlane.NodeSecurityGroup,
		RouteTable:         routeTable.Name,
		RouteTableGroup:    routeTable.Group,
		VMType:             "vmss",
		LoadBalancerSKU:    "standard",
		// Pools by address keep the controller from writing to scale sets, and the NAT gateway does the egress.
		BackendPoolType:     "nodeIP",
		DisableOutboundSNAT: true,
		// By default a vanished node lingers for ten minutes, and a new one waits a minute for its route.
		InstanceCacheSeconds: 30,
		NewNodeGraceSeconds:  60,
		RouteBatchSeconds:    2,
		// The agent waits for each node's route to take effect. 0 would mean the default.
		RouteSettleSeconds: 1,
		// The controller caches a route that it failed to write, as it does after a tag edit has changed the table's
		// ETag.
		RouteCacheSeconds: 1,
		Tags:              c.ControlPlane.Tags,
		AzureOverrides:    c.ControlPlane.Overrides,
	}, "", "  ")
}

// CloudController renders the static pod of Azure's cloud controller.
func CloudController(config nodeconfig.Config, machine Machine) ([]byte, error) {
	c := renderer{config}
	azure, err := c.azureJSON()
	if err != nil {
		return nil, err
	}
	const name, healthPort = "cloud-controller-manager", 10258
	container := corev1.Container{
		Name:  name,
		Image: c.ControlPlane.CloudControllerImage,
		Command: []string{
			name,
			"--cloud-provider=azure",
			"--cloud-config=" + layout.AzureConfig,
			"--kubeconfig=" + layout.CloudControllerKubeconfig,
			"--cluster-name=" + c.Cluster.Name,
			// The agent initialises nodes, and kube-controller-manager gives them their pod ranges.
			"--controllers=cloud-node-lifecycle-controller,node-route-controller,service-lb-controller",
			"--allocate-node-cidrs=true",
			"--configure-cloud-routes=" + strconv.FormatBool(c.Cluster.PodNetwork == nodeconfig.Routes),
			"--cluster-cidr=" + c.Cluster.PodCIDR.String(),
			"--bind-address=127.0.0.1",
			"--secure-port=10258",
			"--v=1",
		},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("100m"),
			corev1.ResourceMemory: resource.MustParse("128Mi"),
		}},
		LivenessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{
				Host:   "127.0.0.1",
				Port:   intstr.FromInt32(healthPort),
				Path:   "/healthz",
				Scheme: corev1.URISchemeHTTPS,
			}},
			InitialDelaySeconds: 30,
			TimeoutSeconds:      15,
			FailureThreshold:    8,
		},
	}
	container.Env = environment(AzureEnvironment(config, machine))

	pod := corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name:      name,
			Namespace: metav1.NamespaceSystem,
			Labels:    map[string]string{"component": name, "tier": "control-plane"},
			// The controller reads azure.json once, so a changed one must change the pod.
			Annotations: map[string]string{naming.LabelDomain + "/azure-json": digest.Short(azure)},
		},
		Spec: corev1.PodSpec{HostNetwork: true, PriorityClassName: "system-node-critical"},
	}
	mounts := [][2]string{
		{"azure-json", layout.AzureConfig},
		{"kubeconfig", layout.CloudControllerKubeconfig},
		{"credential", layout.CloudControllerCredential},
		{"cluster-ca", layout.ClusterCA},
		{"public-cas", layout.PublicCAs},
	}
	if c.TrustedCAs != "" {
		mounts = append(mounts, [2]string{"trusted-cas", layout.TrustedCAFile(config)})
	}
	for _, mount := range mounts {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{
			Name:      mount[0],
			MountPath: mount[1],
			ReadOnly:  true,
		})
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
			Name: mount[0],
			VolumeSource: corev1.VolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: mount[1], Type: new(corev1.HostPathFile)},
			},
		})
	}
	pod.Spec.Containers = []corev1.Container{container}
	return yaml.Marshal(pod)
}
