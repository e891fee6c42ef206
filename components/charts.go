package components

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/apicall"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
)

type helmRelease struct{ pulumi.CustomResourceState }

// chartRelease is a chart on its way into a cluster.
type chartRelease struct {
	name  string
	chart spec.Chart
	// unawaited leaves it to a gate to wait for the chart's pods.
	unawaited bool
}

// NewRelease installs a chart as an add-on, under the name release.
func (c *Connection) NewRelease(
	ctx *pulumi.Context, name, release string, chart spec.Chart, opts ...pulumi.ResourceOption,
) (pulumi.Resource, error) {
	chart, err := chart.Resolve(release)
	if err != nil {
		return nil, err
	}
	return c.newRelease(ctx, name, chartRelease{name: release, chart: chart}, opts...)
}

// newRelease does without the SDK's package for Helm, which imports every Kubernetes API and so doubles a program's
// build.
func (c *Connection) newRelease(
	ctx *pulumi.Context, name string, r chartRelease, opts ...pulumi.ResourceOption,
) (pulumi.Resource, error) {
	const revisionsKept, patienceSeconds = 10, 600
	chart := r.chart
	args := pulumi.Map{
		"name":            pulumi.String(r.name),
		"chart":           pulumi.String(chart.Chart),
		"namespace":       pulumi.String(chart.Namespace),
		"createNamespace": pulumi.Bool(true),
		"values":          pulumi.ToSecret(pulumi.ToMap(chart.Values)),
		"allowNullValues": pulumi.Bool(true), // As in Helm, a null takes a chart's default away.
		"skipAwait":       pulumi.Bool(r.unawaited),
		"timeout":         pulumi.Int(patienceSeconds),
		"maxHistory":      pulumi.Int(revisionsKept),
		"compat":          pulumi.String("true"), // The SDK sets this on every release.
	}
	if chart.Values[pending.Name] != nil {
		args["values"] = engine.Unknown()
	}
	if chart.Version != "" {
		args["version"] = pulumi.String(chart.Version)
	}
	if chart.Repository != "" {
		args["repositoryOpts"] = pulumi.StringMap{"repo": pulumi.String(chart.Repository)}
	}
	if engine.IsLive(ctx) {
		// A release outlives the machines on the etcd disks, while the stack forgets it with them. Helm would refuse
		// its name.
		opts = append(opts, pulumi.Import(c.kubeconfig.ApplyT(func(kubeconfig string) (pulumi.ID, error) {
			if exists, err := apicall.HasRelease(ctx.Context(), kubeconfig, chart.Namespace, r.name); !exists {
				return "", err
			}
			return pulumi.ID(chart.Namespace + "/" + r.name), nil
		}).(pulumi.IDOutput)))
	}
	release := &helmRelease{}
	return release, ctx.RegisterResource("kubernetes:helm.sh/v3:Release", name, args, release,
		utilities.PkgResourceDefaultOpts(append(opts, c.AddonOptions()))...)
}
