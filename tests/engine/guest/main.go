// Command guest is a program that brings its own providers, and tags all that takes tags with a transform.
package main

import (
	"cmp"
	"context"
	"regexp"

	azure "github.com/pulumi/pulumi-azure-native-sdk/v2"
	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

var takesTags = regexp.MustCompile(`^azure-native:(compute:|resources:|managedidentity:User|storage:StorageAccount$|` +
	`network:(VirtualNetwork|RouteTable|NatGateway|PublicIPAddress|LoadBalancer|Network\w+)$)`)

func tag(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
	if takesTags.MatchString(args.Type) {
		tags, _ := args.Props["tags"].(pulumi.Map)
		merged := pulumi.Map{"costCenter": pulumi.String("42")}
		for name, value := range tags {
			merged[name] = value
		}
		args.Props["tags"] = merged
	}
	// Returning a result even for the rest is the worst case: the SDK then drops some of their options.
	return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
}

// disguised is a provider whose version Lazuli cannot see, as when a transform swaps it.
type disguised struct{ pulumi.ProviderResource }

func newAzureProvider(ctx *pulumi.Context) (pulumi.ProviderResource, error) {
	made, err := azure.NewProvider(ctx, "ours", &azure.ProviderArgs{Location: pulumi.String("northeurope")},
		pulumi.Version(cmp.Or(config.Get(ctx, "providerVersion"), "2.92.3")))
	if config.GetBool(ctx, "hideProvider") {
		return &disguised{made}, err
	}
	return made, err
}

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		settings, err := spec.Parse([]byte(config.Require(ctx, "cluster")))
		if err != nil {
			return err
		}
		cloud, err := newAzureProvider(ctx)
		if err != nil {
			return err
		}
		keys, err := tls.NewProvider(ctx, "ours", nil)
		if err != nil {
			return err
		}
		opts := []pulumi.ResourceOption{pulumi.Providers(cloud, keys), pulumi.Transforms([]pulumi.ResourceTransform{tag})}
		cluster, err := components.NewCluster(ctx, "cluster", &components.ClusterArgs{Spec: settings}, opts...)
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		_, err = components.NewNodePool(ctx, "extra", &components.NodePoolArgs{
			ControlPlane: cluster.ControlPlane,
			Spec:         spec.NodePool{Count: new(0)},
		}, opts...)
		return err
	})
}
