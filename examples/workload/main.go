// Command workload deploys to its cluster in the same update, through the cluster's Kubernetes provider.
package main

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		settings := spec.Cluster{
			KubernetesVersion: "1.37.3",
			Protect:           new(false),
			API:               spec.API{AllowedCIDRs: []string{config.Require(ctx, "allowedCIDR")}},
			ControlPlane:      spec.ControlPlane{Count: 1},
			NodePools:         map[string]spec.NodePool{"general": {Count: new(1)}},
		}
		cluster, err := components.NewCluster(ctx, "workload", &components.ClusterArgs{Spec: settings})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		return deployHello(ctx, pulumi.Provider(cluster.Provider))
	})
}

func deployHello(ctx *pulumi.Context, inCluster pulumi.ResourceOption) error {
	labels := pulumi.StringMap{"app": pulumi.String("hello")}
	_, err := appsv1.NewDeployment(ctx, "hello", &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{
		Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
		Template: corev1.PodTemplateSpecArgs{
			Metadata: metav1.ObjectMetaArgs{Labels: labels},
			Spec: corev1.PodSpecArgs{
				TerminationGracePeriodSeconds: pulumi.Int(1),
				Containers: corev1.ContainerArray{corev1.ContainerArgs{
					Name:  pulumi.String("hello"),
					Image: pulumi.String("busybox"),
					Command: pulumi.ToStringArray([]string{
						"sh", "-c", "echo hello >/tmp/index.html && exec httpd -f -p 8080 -h /tmp",
					}),
				}},
			},
		},
	}}, inCluster)
	if err != nil {
		return err
	}
	service, err := corev1.NewService(ctx, "hello", &corev1.ServiceArgs{Spec: corev1.ServiceSpecArgs{
		Type:     pulumi.String("LoadBalancer"),
		Selector: labels,
		Ports:    corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80), TargetPort: pulumi.Int(8080)}},
	}}, inCluster)
	if err != nil {
		return err
	}
	ctx.Export("url",
		pulumi.Sprintf("http://%s", service.Status.LoadBalancer().Ingress().Index(pulumi.Int(0)).Ip().Elem()))
	return nil
}
