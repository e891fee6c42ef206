package addons

import (
	"fmt"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

func labels(app string) pulumi.StringMap { return pulumi.StringMap{"k8s-app": pulumi.String(app)} }

func selector(app string) metav1.LabelSelectorArgs {
	return metav1.LabelSelectorArgs{MatchLabels: labels(app)}
}

func hostVolume(name, path, kind string) corev1.VolumeArgs {
	return corev1.VolumeArgs{
		Name:     pulumi.String(name),
		HostPath: corev1.HostPathVolumeSourceArgs{Path: pulumi.String(path), Type: pulumi.String(kind)},
	}
}

// confined is a container with no capability, that runs as the user whom its image names.
func confined(name, image string, args []string) corev1.ContainerArgs {
	return corev1.ContainerArgs{
		Name:  pulumi.String(name),
		Image: pulumi.String(image),
		Args:  pulumi.ToStringArray(args),
		Resources: corev1.ResourceRequirementsArgs{
			Requests: pulumi.StringMap{"cpu": pulumi.String("10m"), "memory": pulumi.String("40Mi")},
		},
		SecurityContext: corev1.SecurityContextArgs{
			ReadOnlyRootFilesystem:   pulumi.Bool(true),
			AllowPrivilegeEscalation: pulumi.Bool(false),
			Capabilities:             corev1.CapabilitiesArgs{Drop: pulumi.ToStringArray([]string{"ALL"})},
			SeccompProfile:           corev1.SeccompProfileArgs{Type: pulumi.String("RuntimeDefault")},
		},
	}
}

// signedIn lets a container of an [onMembers] pod call Azure as the cloud controller does.
func signedIn(container corev1.ContainerArgs, mounts ...corev1.VolumeMountInput) corev1.ContainerArgs {
	file := func(name, path string) corev1.VolumeMountArgs {
		return corev1.VolumeMountArgs{
			Name:      pulumi.String(name),
			MountPath: pulumi.String(path),
			ReadOnly:  pulumi.Bool(true),
		}
	}
	container.VolumeMounts = append(corev1.VolumeMountArray{
		file("azure-json", layout.AzureConfig), file("public-cas", layout.PublicCAs), file("trusted-cas", layout.TrustedCAs),
	}, mounts...)
	container.EnvFrom = corev1.EnvFromSourceArray{corev1.EnvFromSourceArgs{
		ConfigMapRef: corev1.ConfigMapEnvSourceArgs{Name: pulumi.String(naming.IdentityConfigMap)},
	}}
	return container
}

// azureAccess has the settings that a [signedIn] container takes from its member when it starts.
type azureAccess struct {
	config     spec.CloudConfig
	proxy      spec.Proxy
	trustedCAs []string
}

// onMembers puts a pod in the members' own network, which alone reaches their identity. Its volume socket is for its
// containers to share.
func onMembers(app string, access azureAccess, containers ...corev1.ContainerInput) corev1.PodTemplateSpecArgs {
	tolerate := func(key string) corev1.TolerationArgs {
		return corev1.TolerationArgs{
			Key:      pulumi.String(key),
			Operator: pulumi.String("Exists"),
			Effect:   pulumi.String("NoSchedule"),
		}
	}
	return corev1.PodTemplateSpecArgs{
		Metadata: metav1.ObjectMetaArgs{
			Labels: labels(app),
			// It reads them once, so a change must change the pod.
			Annotations: pulumi.StringMap{
				naming.LabelDomain + "/cloud-config": pulumi.String(digest.Short(fmt.Sprint(access))),
			},
		},
		Spec: corev1.PodSpecArgs{
			ServiceAccountName: pulumi.String(app),
			PriorityClassName:  pulumi.String("system-cluster-critical"),
			HostNetwork:        pulumi.Bool(true),
			NodeSelector: pulumi.StringMap{
				controlPlaneRole:   pulumi.String(""),
				"kubernetes.io/os": pulumi.String("linux"),
			},
			// It needs no pod network, without which a node is not Ready.
			Tolerations: corev1.TolerationArray{tolerate(controlPlaneRole), tolerate("node.kubernetes.io/not-ready")},
			// Leader elections tell pods apart by their host name, which here is the member's. Two on one member would
			// both lead.
			Affinity: corev1.AffinityArgs{
				PodAntiAffinity: corev1.PodAntiAffinityArgs{
					RequiredDuringSchedulingIgnoredDuringExecution: corev1.PodAffinityTermArray{
						corev1.PodAffinityTermArgs{
							TopologyKey:   pulumi.String("kubernetes.io/hostname"),
							LabelSelector: selector(app),
						},
					},
				},
			},
			Volumes: corev1.VolumeArray{
				hostVolume("azure-json", layout.AzureConfig, "File"),
				hostVolume("public-cas", layout.PublicCAs, "File"),
				hostVolume("trusted-cas", layout.TrustedCAs, "DirectoryOrCreate"),
				corev1.VolumeArgs{
					Name:     pulumi.String("socket"),
					EmptyDir: corev1.EmptyDirVolumeSourceArgs{Medium: pulumi.String("Memory")},
				},
			},
			Containers: corev1.ContainerArray(containers),
		},
	}
}

// replicated runs an [onMembers] pod, and with standby a second.
func replicated(app string, standby bool, pod corev1.PodTemplateSpecArgs) appsv1.DeploymentSpecArgs {
	replicas := 1
	if standby {
		replicas = 2
	}
	return appsv1.DeploymentSpecArgs{
		Replicas: pulumi.Int(replicas),
		Selector: selector(app),
		Template: pod,
		// There may be no member for one more pod.
		Strategy: appsv1.DeploymentStrategyArgs{
			RollingUpdate: appsv1.RollingUpdateDeploymentArgs{MaxSurge: pulumi.Int(0), MaxUnavailable: pulumi.Int(1)},
		},
	}
}

func onWorkers() corev1.AffinityArgs {
	return corev1.AffinityArgs{
		NodeAffinity: corev1.NodeAffinityArgs{RequiredDuringSchedulingIgnoredDuringExecution: corev1.NodeSelectorArgs{
			NodeSelectorTerms: corev1.NodeSelectorTermArray{
				corev1.NodeSelectorTermArgs{MatchExpressions: corev1.NodeSelectorRequirementArray{
					corev1.NodeSelectorRequirementArgs{
						Key:      pulumi.String(naming.PoolLabel),
						Operator: pulumi.String("Exists"),
					},
				}},
			},
		}},
	}
}
