package components

import (
	"maps"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/apicall"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/naming"
)

type helmRelease struct{ pulumi.CustomResourceState }

// chartRelease is a chart on its way into a cluster.
type chartRelease struct {
	name  string
	chart spec.Chart
	// unawaited leaves it to a gate to wait for the chart's pods.
	unawaited bool
}

// newRelease does without the SDK's package for Helm, which imports every Kubernetes API and so doubles a program's build.
func (a apiAccess) newRelease(ctx *pulumi.Context, name string, r chartRelease, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	const revisionsKept, patienceSeconds = 10, 600
	chart := r.chart
	args := pulumi.Map{
		"name": pulumi.String(r.name), "chart": pulumi.String(chart.Chart), "namespace": pulumi.String(chart.Namespace), "createNamespace": pulumi.Bool(true),
		"values":          pulumi.ToSecret(pulumi.ToMap(chart.Values)),
		"allowNullValues": pulumi.Bool(true), // As in Helm, a null takes a chart's default away.
		"skipAwait":       pulumi.Bool(r.unawaited), "timeout": pulumi.Int(patienceSeconds), "maxHistory": pulumi.Int(revisionsKept),
		"compat": pulumi.String("true"), // The SDK sets this on every release.
	}
	if chart.Version != "" {
		args["version"] = pulumi.String(chart.Version)
	}
	if chart.Repository != "" {
		args["repositoryOpts"] = pulumi.StringMap{"repo": pulumi.String(chart.Repository)}
	}
	if isLive(ctx) {
		// A release outlives the machines on the etcd disks, while the stack forgets it with them. Helm would refuse its name.
		opts = append(opts, pulumi.Import(a.kubeconfig.ApplyT(func(kubeconfig string) (pulumi.ID, error) {
			if exists, err := apicall.HasRelease(ctx.Context(), kubeconfig, chart.Namespace, r.name); !exists {
				return "", err
			}
			return pulumi.ID(chart.Namespace + "/" + r.name), nil
		}).(pulumi.IDOutput)))
	}
	release := &helmRelease{}
	return release, ctx.RegisterResource("kubernetes:helm.sh/v3:Release", name, args, release, utilities.PkgResourceDefaultOpts(append(opts, a.options()))...)
}

// newPodNetwork installs what the members need in order to become Ready, once their API is up.
func (c *ControlPlane) newPodNetwork(ctx *pulumi.Context, members []pulumi.Resource) ([]pulumi.Resource, error) {
	if c.common.CNI != spec.Cilium {
		return nil, nil
	}
	// A cluster's own provider is not usable until the nodes are.
	access, err := c.newAccess(ctx, c.name, after(c.directKubeconfig(), members...), "network.cni cilium", c.parent())
	if err != nil {
		return nil, err
	}
	chart := c.common.Cilium
	chart.Values = overlay(spec.Values{
		// Every node maps this name, so Cilium needs no Service in order to start.
		"k8sServiceHost": naming.APIHost(c.common.Name), "k8sServicePort": layout.APIPort,
		"routingMode": "tunnel", "tunnelProtocol": "vxlan",
		"ipam": map[string]any{"mode": "kubernetes"},
		// Pods' packets must pass the node's firewall, which keeps them from the metadata service.
		"bpf":               map[string]any{"hostLegacyRouting": true},
		"rollOutCiliumPods": true,
		"operator":          map[string]any{"replicas": min(2, c.args.Spec.Count), "rollOutPods": true},
	}, chart.Values)
	installed, err := access.newRelease(ctx, c.name+"-cilium", chartRelease{name: "cilium", chart: chart, unawaited: true}, c.parent())
	return []pulumi.Resource{installed}, err
}

func overlay(base, over map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range over {
		if typed, ok := value.(spec.Values); ok {
			value = map[string]any(typed)
		}
		inner, isMap := value.(map[string]any)
		if under, wasMap := base[key].(map[string]any); isMap && wasMap {
			value = overlay(under, inner)
		}
		merged[key] = value
	}
	return merged
}
