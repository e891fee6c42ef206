// Package addons holds what runs in a cluster through the Kubernetes provider. Give each the
// cluster's provider with pulumi.Providers.
package addons

import (
	"encoding/base64"

	apiregistrationv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiregistration/v1"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// MetricsServerArgs configures a [MetricsServer].
type MetricsServerArgs struct {
	// KubernetesVersion is the cluster's. Without it the add-on is an older release, which works with every version.
	KubernetesVersion string
	// Versions are the control plane's AddonVersions.
	Versions Versions
}

// MetricsServer serves the resource metrics API. It verifies the kubelets' certificates, and the
// API server verifies its own.
type MetricsServer struct{ pulumi.ResourceState }

const metricsServer = "metrics-server"

// NewMetricsServer registers a [MetricsServer].
func NewMetricsServer(
	ctx *pulumi.Context, name string, args *MetricsServerArgs, opts ...pulumi.ResourceOption,
) (*MetricsServer, error) {
	var kubernetes version.Version
	if args = pointer.OrEmpty(args); args.KubernetesVersion != "" {
		var valid bool
		if kubernetes, valid = version.Parse(args.KubernetesVersion); !valid {
			return nil, spec.Problems{{
				Path:   "KubernetesVersion",
				Value:  args.KubernetesVersion,
				Remedy: "give the cluster's version, in three parts",
			}}
		}
	}
	component := &MetricsServer{}
	finish, err := register(ctx, "MetricsServer", name, component, opts)
	if err != nil {
		return nil, err
	}
	parent := pulumi.Parent(component)

	runsAs := account{
		name: metricsServer,
		rules: []rule{
			{"", []string{"nodes/metrics"}, []string{"get"}},
			{"", []string{"nodes", "pods"}, reading()},
		},
	}
	grants, err := newAccount(ctx, name, runsAs, parent)
	if err != nil {
		return nil, err
	}
	apiGrants, err := runsAs.letExtendAPI(ctx, name, parent)
	if err != nil {
		return nil, err
	}
	if _, err := extendRole(ctx, name+"-view", "lazuli:view-metrics", "view", rule{
		"metrics.k8s.io", []string{"nodes", "pods"}, reading(),
	}, parent); err != nil {
		return nil, err
	}
	serving, certificate, err := newServingSecret(ctx, name, metricsServer, parent)
	if err != nil {
		return nil, err
	}

	deployment, err := appsv1.NewDeployment(ctx, name, &appsv1.DeploymentArgs{
		Metadata: inSystemNamespace(metricsServer),
		Spec: appsv1.DeploymentSpecArgs{
			Selector: selector(metricsServer),
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels(metricsServer)},
				Spec:     metricsServerPod(pins.Set(args.Versions).MetricsServerImage(kubernetes), serving.Metadata.Name()),
			},
		},
	}, parent, pulumi.DependsOn(grants), pulumi.DependsOn(apiGrants))
	if err != nil {
		return nil, err
	}
	service, err := corev1.NewService(ctx, name, &corev1.ServiceArgs{
		Metadata: inSystemNamespace(metricsServer),
		Spec: corev1.ServiceSpecArgs{
			Selector: labels(metricsServer),
			Ports: corev1.ServicePortArray{corev1.ServicePortArgs{
				Name:       pulumi.String("https"),
				Port:       pulumi.Int(443),
				TargetPort: pulumi.String("https"),
			}},
		},
	}, parent, pulumi.DependsOn([]pulumi.Resource{deployment}))
	if err != nil {
		return nil, err
	}

	// Registered last: while an API is listed but does not answer, discovery fails for every client.
	untilAvailable := pulumi.StringMap{"pulumi.com/waitFor": pulumi.String("condition=Available")}
	_, err = apiregistrationv1.NewAPIService(ctx, name, &apiregistrationv1.APIServiceArgs{
		Metadata: metav1.ObjectMetaArgs{
			Name:        pulumi.String("v1beta1.metrics.k8s.io"),
			Annotations: takingOver(untilAvailable),
		},
		Spec: apiregistrationv1.APIServiceSpecArgs{
			Group:                pulumi.String("metrics.k8s.io"),
			Version:              pulumi.String("v1beta1"),
			GroupPriorityMinimum: pulumi.Int(100),
			VersionPriority:      pulumi.Int(100),
			Service: apiregistrationv1.ServiceReferenceArgs{
				Name:      service.Metadata.Name(),
				Namespace: pulumi.String(systemNamespace),
			},
			CaBundle: certificate.ApplyT(func(pem string) string {
				return base64.StdEncoding.EncodeToString([]byte(pem))
			}).(pulumi.StringOutput),
		},
	}, parent)
	if err != nil {
		return nil, err
	}
	return component, finish()
}

func metricsServerPod(image string, servingSecret pulumi.StringPtrInput) corev1.PodSpecArgs {
	probe := func(path string, periodSeconds, failures int) corev1.ProbeArgs {
		return corev1.ProbeArgs{
			HttpGet: corev1.HTTPGetActionArgs{
				Path:   pulumi.String(path),
				Port:   pulumi.String("https"),
				Scheme: pulumi.String("HTTPS"),
			},
			PeriodSeconds:    pulumi.Int(periodSeconds),
			FailureThreshold: pulumi.Int(failures),
			TimeoutSeconds:   pulumi.Int(5),
		}
	}
	return corev1.PodSpecArgs{
		ServiceAccountName: pulumi.String(metricsServer),
		PriorityClassName:  pulumi.String("system-cluster-critical"),
		NodeSelector:       pulumi.StringMap{"kubernetes.io/os": pulumi.String("linux")},
		// It must run even when every pool is tainted or empty.
		Tolerations: corev1.TolerationArray{corev1.TolerationArgs{
			Key:    pulumi.String(controlPlaneRole),
			Effect: pulumi.String("NoSchedule"),
		}},
		Volumes: corev1.VolumeArray{corev1.VolumeArgs{
			Name:   pulumi.String("serving"),
			Secret: corev1.SecretVolumeSourceArgs{SecretName: servingSecret},
		}},
		Containers: corev1.ContainerArray{corev1.ContainerArgs{
			Name:  pulumi.String(metricsServer),
			Image: pulumi.String(image),
			Args: pulumi.ToStringArray([]string{
				"--secure-port=10250",
				"--tls-cert-file=/serving/tls.crt",
				"--tls-private-key-file=/serving/tls.key",
				"--kubelet-certificate-authority=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
				"--kubelet-preferred-address-types=InternalIP",
				"--metric-resolution=15s",
			}),
			Ports: corev1.ContainerPortArray{corev1.ContainerPortArgs{
				Name:          pulumi.String("https"),
				ContainerPort: pulumi.Int(10250),
			}},
			VolumeMounts: corev1.VolumeMountArray{corev1.VolumeMountArgs{
				Name:      pulumi.String("serving"),
				MountPath: pulumi.String("/serving"),
				ReadOnly:  pulumi.Bool(true),
			}},
			ReadinessProbe: probe("/readyz", 2, 10),
			LivenessProbe:  probe("/livez", 10, 6),
			Resources: corev1.ResourceRequirementsArgs{
				Requests: pulumi.StringMap{"cpu": pulumi.String("100m"), "memory": pulumi.String("200Mi")},
			},
			SecurityContext: corev1.SecurityContextArgs{
				RunAsNonRoot:             pulumi.Bool(true),
				RunAsUser:                pulumi.Int(65532),
				ReadOnlyRootFilesystem:   pulumi.Bool(true),
				AllowPrivilegeEscalation: pulumi.Bool(false),
				Capabilities:             corev1.CapabilitiesArgs{Drop: pulumi.ToStringArray([]string{"ALL"})},
				SeccompProfile:           corev1.SeccompProfileArgs{Type: pulumi.String("RuntimeDefault")},
			},
		}},
	}
}

// newServingSecret stores a self-signed certificate for a Service, and returns it for clients to trust.
func newServingSecret(
	ctx *pulumi.Context, name, service string, parent pulumi.ResourceOption,
) (_ *corev1.Secret, certificatePEM pulumi.StringOutput, err error) {
	key, err := tls.NewPrivateKey(ctx, name, &tls.PrivateKeyArgs{
		Algorithm:  pulumi.String("ECDSA"),
		EcdsaCurve: pulumi.String("P256"),
	}, parent)
	if err != nil {
		return nil, certificatePEM, err
	}
	host := service + "." + systemNamespace + ".svc"
	certificate, err := tls.NewSelfSignedCert(ctx, name, &tls.SelfSignedCertArgs{
		PrivateKeyPem:       key.PrivateKeyPem,
		Subject:             tls.SelfSignedCertSubjectArgs{CommonName: pulumi.String(host)},
		DnsNames:            pulumi.ToStringArray([]string{host}),
		AllowedUses:         pulumi.ToStringArray([]string{"server_auth", "digital_signature"}),
		ValidityPeriodHours: pulumi.Int(pins.CertificateHours),
	}, parent)
	if err != nil {
		return nil, certificatePEM, err
	}
	secret, err := corev1.NewSecret(ctx, name, &corev1.SecretArgs{
		Metadata:   inSystemNamespace(service + "-serving"),
		Type:       pulumi.String("kubernetes.io/tls"),
		StringData: pulumi.StringMap{"tls.crt": certificate.CertPem, "tls.key": key.PrivateKeyPem},
	}, parent)
	return secret, certificate.CertPem, err
}
