// Command otherstack keeps a pool in a stack of its own, for a cluster that another team runs.
//
// To remove the pool with a drain, run pulumi destroy --run-program.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		platform, err := pulumi.NewStackReference(ctx, config.Require(ctx, "clusterStack"), nil)
		if err != nil {
			return err
		}
		cluster, err := components.NewClusterReference(ctx, platform.GetStringOutput(pulumi.String("clusterReference")))
		if err != nil {
			return err
		}
		_, err = components.NewNodePool(ctx, "reports", &components.NodePoolArgs{
			Cluster: cluster,
			Spec:    spec.NodePool{Count: new(1), Taints: []string{"example.com/team=reports:NoSchedule"}},
		})
		return err
	})
}
