package addons

import (
	"errors"
	"maps"
	"slices"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// AutoscalerArgs configures an [Autoscaler].
type AutoscalerArgs struct {
	// Spec has its flags.
	Spec spec.Autoscaler
	// Common is the control plane's, with its Name.
	Common spec.Common
	// Versions are the control plane's AddonVersions.
	Versions Versions
}

// Autoscaler is cluster-autoscaler, for the pools that have MinCount and MaxCount. It runs on a member, and signs in as
// that does.
type Autoscaler struct{ pulumi.ResourceState }

const autoscaler = "cluster-autoscaler"

// NewAutoscaler registers an [Autoscaler].
func NewAutoscaler(
	ctx *pulumi.Context, name string, args *AutoscalerArgs, opts ...pulumi.ResourceOption,
) (*Autoscaler, error) {
	if args == nil || args.Common.Name == "" {
		return nil, spec.Problems{{Path: "Common.Name", Remedy: "this argument is required"}}
	}
	settings, invalid := args.Spec.Resolve()
	common, invalidCommon := args.Common.Resolve()
	if err := errors.Join(invalid, invalidCommon); err != nil {
		return nil, err
	}
	component := &Autoscaler{}
	finish, err := register(ctx, "Autoscaler", name, component, opts)
	if err != nil {
		return nil, err
	}
	if *settings.Enabled {
		resolved := AutoscalerArgs{Spec: settings, Common: common, Versions: args.Versions}
		if err := newAutoscaler(ctx, name, resolved, pulumi.Parent(component)); err != nil {
			return nil, err
		}
	}
	return component, finish()
}

func autoscalerAccount() account {
	return account{
		name: autoscaler,
		rules: []rule{
			{"", []string{"nodes"}, reading("update")},
			{"", []string{"pods/eviction"}, []string{"create"}},
			{"", []string{"pods/status"}, []string{"update"}},
			{"", []string{"events"}, []string{"create", "patch"}},
			// It runs the scheduler's own code, which reads all these.
			{
				"",
				[]string{
					"namespaces", "pods", "services", "replicationcontrollers", "persistentvolumes",
					"persistentvolumeclaims",
				},
				reading(),
			},
			{"apps", []string{"daemonsets", "deployments", "replicasets", "statefulsets"}, reading()},
			{"batch", []string{"jobs", "cronjobs"}, reading()},
			{"policy", []string{"poddisruptionbudgets"}, reading()},
			{
				"storage.k8s.io",
				[]string{"storageclasses", "csinodes", "csidrivers", "csistoragecapacities", "volumeattachments"},
				reading(),
			},
			{"resource.k8s.io", []string{"resourceslices", "resourceclaims", "deviceclasses"}, reading()},
		},
		inNamespace: append(
			policy(rule{"", []string{"configmaps"}, reading("create")}, rule{
				"coordination.k8s.io", []string{"leases"}, []string{"create"},
			}),
			rule{"", []string{"configmaps"}, []string{"update", "delete"}}.only(autoscaler+"-status"),
			rule{"coordination.k8s.io", []string{"leases"}, []string{"get", "update"}}.only(naming.AutoscalerLease),
		),
	}
}

func newAutoscaler(ctx *pulumi.Context, name string, resolved AutoscalerArgs, parent pulumi.ResourceOption) error {
	extraArgs, common := resolved.Spec.ExtraArgs, resolved.Common
	grants, err := newAccount(ctx, name, autoscalerAccount(), parent)
	if err != nil {
		return err
	}
	flags := map[string]string{
		"cloud-provider":            "azure",
		"cloud-config":              layout.AzureConfig,
		"address":                   "127.0.0.1:8085",
		"node-group-auto-discovery": "label:" + naming.AutoscaledTag + "=" + common.Name,
		// This keeps a pool's zones even.
		"balance-similar-node-groups": "true",
	}
	if _, conflicts := extraArgs["balancing-ignore-label"]; !conflicts {
		// By default an empty set is like no other: it describes its nodes by its tags.
		flags["balancing-label"] = naming.PoolLabel
	}
	maps.Copy(flags, extraArgs)
	var args []string
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		args = append(args, "--"+flag+"="+naming.Literal(flags[flag]))
	}
	kubernetes, _ := version.Parse(common.KubernetesVersion) // Resolve has checked it.
	container := signedIn(confined(autoscaler, pins.Set(resolved.Versions).AutoscalerImage(kubernetes), args))
	container.Command = pulumi.ToStringArray([]string{"/cluster-autoscaler"})
	container.Env = autoscalerEnvironment(pins.Set(resolved.Versions))
	container.Resources = corev1.ResourceRequirementsArgs{
		Requests: pulumi.StringMap{"cpu": pulumi.String("100m"), "memory": pulumi.String("300Mi")},
	}
	container.LivenessProbe = corev1.ProbeArgs{
		HttpGet: corev1.HTTPGetActionArgs{
			Host: pulumi.String("127.0.0.1"),
			Port: pulumi.Int(8085),
			Path: pulumi.String("/health-check"),
		},
		PeriodSeconds:    pulumi.Int(60),
		FailureThreshold: pulumi.Int(5),
		TimeoutSeconds:   pulumi.Int(10),
	}
	_, err = appsv1.NewDeployment(ctx, name, &appsv1.DeploymentArgs{
		Metadata: inSystemNamespace(autoscaler),
		Spec: appsv1.DeploymentSpecArgs{
			Selector: selector(autoscaler),
			Template: onMembers(autoscaler, azureAccess{common.CloudConfig, common.Proxy, common.TrustedCAs}, container),
			// Two on one member would want the same port.
			Strategy: appsv1.DeploymentStrategyArgs{Type: pulumi.String("Recreate")},
		},
	}, parent, pulumi.DependsOn(grants))
	return err
}

func autoscalerEnvironment(pinned pins.Set) corev1.EnvVarArray {
	// It would take azure.json's 30 seconds, which are meant for the cloud controller, and list every set that often.
	variables := corev1.EnvVarArray{corev1.EnvVarArgs{
		Name:  pulumi.String("AZURE_VMSS_VMS_CACHE_TTL"),
		Value: pulumi.String("300"),
	}}
	// It never grows an empty set of a size that its built-in list lacks.
	if pinned.Of(pins.AutoscalerSizes) != "" {
		variables = append(variables, corev1.EnvVarArgs{
			Name:  pulumi.String("AZURE_ENABLE_DYNAMIC_INSTANCE_LIST"),
			Value: pulumi.String("true"),
		})
	}
	return variables
}
