package addons

import (
	"errors"
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

const (
	kubeletDir = "/var/lib/kubelet"
	pluginDir  = kubeletDir + "/plugins/" + diskDriver
)

// newDiskNodes serves Windows too, whether or not the settings have such a pool: a program may add one.
func newDiskNodes(ctx *pulumi.Context, name string, versions Versions, parent pulumi.ResourceOption) error {
	grants, err := newAccount(ctx, name, account{
		name:  diskNode,
		rules: []rule{{"", []string{"nodes"}, []string{"get"}}},
	}, parent)
	if err != nil {
		return err
	}
	return errors.Join(
		newDiskDaemon(ctx, name, diskNode, spec.Linux, linuxDiskPod(versions), parent, pulumi.DependsOn(grants)),
		newDiskDaemon(ctx, name+"-windows", diskNode+"-windows", spec.Windows, windowsDiskPod(versions), parent,
			pulumi.DependsOn(grants)),
	)
}

func newDiskDaemon(
	ctx *pulumi.Context, name, app string, system spec.OS, pod corev1.PodSpecArgs, opts ...pulumi.ResourceOption,
) error {
	pod.ServiceAccountName = pulumi.String(diskNode)
	pod.PriorityClassName = pulumi.String("system-node-critical")
	pod.HostNetwork = pulumi.Bool(true)
	pod.NodeSelector = pulumi.StringMap{"kubernetes.io/os": pulumi.String(system)}
	// A member takes no volume: the next update of its VM would detach it.
	pod.Affinity = onWorkers()
	pod.Tolerations = corev1.TolerationArray{corev1.TolerationArgs{Operator: pulumi.String("Exists")}}
	// Workers come and go by themselves, and a refresh would take each for a fault of this.
	metadata := inSystemNamespace(app)
	metadata.Annotations = takingOver(pulumi.StringMap{"pulumi.com/skipAwait": pulumi.String("true")})
	_, err := appsv1.NewDaemonSet(ctx, name, &appsv1.DaemonSetArgs{
		Metadata: metadata,
		Spec: appsv1.DaemonSetSpecArgs{
			Selector: selector(app),
			Template: corev1.PodTemplateSpecArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels(app)}, Spec: pod},
		},
	}, opts...)
	return err
}

// With no azure.json, the driver learns its zone and size from the labels that the agent has set.
func nodeDriverFlags(socket string, more ...string) []string {
	return append([]string{
		"--endpoint=unix://" + socket, "--nodeid=$(NODE)", "--get-node-info-from-labels=true",
		"--cloud-config-secret-name=", "--remove-not-ready-taint=false",
	}, more...)
}

func nodeName() corev1.EnvVarArray {
	return corev1.EnvVarArray{corev1.EnvVarArgs{
		Name: pulumi.String("NODE"),
		ValueFrom: corev1.EnvVarSourceArgs{
			FieldRef: corev1.ObjectFieldSelectorArgs{FieldPath: pulumi.String("spec.nodeName")},
		},
	}}
}

func linuxDiskPod(versions Versions) corev1.PodSpecArgs {
	var volumes corev1.VolumeArray
	mount := func(name, hostPath, at string) corev1.VolumeMountArgs {
		volumes = append(volumes, hostVolume(name, hostPath, "DirectoryOrCreate"))
		return corev1.VolumeMountArgs{Name: pulumi.String(name), MountPath: pulumi.String(at)}
	}
	shared, kubelet := mount("socket", pluginDir, socketDir), mount("kubelet", kubeletDir, kubeletDir)
	kubelet.MountPropagation = pulumi.String("Bidirectional")

	driver := confined("driver", versions.image(pins.DiskDriver), nodeDriverFlags(socket))
	driver.SecurityContext = corev1.SecurityContextArgs{Privileged: pulumi.Bool(true)}
	driver.Env = nodeName()
	driver.VolumeMounts = corev1.VolumeMountArray{
		shared,
		kubelet,
		mount("devices", "/dev", "/dev"),
		mount("buses", "/sys/bus", "/sys/bus"),
		mount("classes", "/sys/class", "/sys/class"),
	}
	registrar := confined("registrar", versions.image(pins.Registrar), []string{
		"--csi-address=" + socket, "--kubelet-registration-path=" + pluginDir + "/csi.sock",
	})
	registrar.VolumeMounts = corev1.VolumeMountArray{
		shared, mount("registration", kubeletDir+"/plugins_registry", "/registration"),
	}

	return corev1.PodSpecArgs{Volumes: volumes, Containers: corev1.ContainerArray{driver, registrar}}
}

// windowsDiskPod runs as processes of the host, which see its folders as they are.
func windowsDiskPod(versions Versions) corev1.PodSpecArgs {
	onHost := func(path string) string { return layout.WindowsDrive + strings.ReplaceAll(path, "/", `\`) }
	process := func(name, image, program string, args ...string) corev1.ContainerArgs {
		container := confined(name, image, args)
		container.Command, container.SecurityContext = pulumi.ToStringArray([]string{program}), nil
		return container
	}
	socket := onHost(pluginDir + "/csi.sock")
	// A Windows host cannot call a Service's address, and the kubelet's kubeconfig needs none.
	driver := process("driver", versions.image(pins.DiskDriver)+"-windows-hp", "azurediskplugin.exe",
		nodeDriverFlags(socket, "--enable-windows-host-process=true",
			"--kubeconfig="+onHost(layout.KubeletKubeconfig))...)
	// The mount only has the kubelet make the socket's folder.
	driver.Env, driver.VolumeMounts = nodeName(), corev1.VolumeMountArray{corev1.VolumeMountArgs{
		Name:      pulumi.String("socket"),
		MountPath: pulumi.String(socketDir),
	}}
	registrar := process("registrar", versions.image(pins.Registrar), "csi-node-driver-registrar.exe",
		"--csi-address=unix://"+socket, "--kubelet-registration-path="+socket,
		"--plugin-registration-path="+onHost(kubeletDir+"/plugins_registry/"))
	return corev1.PodSpecArgs{
		SecurityContext: corev1.PodSecurityContextArgs{
			WindowsOptions: corev1.WindowsSecurityContextOptionsArgs{
				HostProcess:   pulumi.Bool(true),
				RunAsUserName: pulumi.String(`NT AUTHORITY\SYSTEM`),
			},
		},
		Volumes:    corev1.VolumeArray{hostVolume("socket", onHost(pluginDir), "DirectoryOrCreate")},
		Containers: corev1.ContainerArray{driver, registrar},
	}
}
