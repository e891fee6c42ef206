// Command lonepool deploys a stack file's cluster or takes a reference to one, and adds a pool with NewNodePool while the
// config has poolSize.
package main

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/stacks"
)

func findCluster(ctx *pulumi.Context, pool *components.NodePoolArgs) (err error) {
	if reference := config.Get(ctx, "reference"); reference != "" {
		pool.Cluster, err = components.NewClusterReference(ctx, pulumi.String(reference))
		return err
	}
	settings, err := spec.Parse([]byte(config.Require(ctx, "cluster")))
	if err != nil {
		return err
	}
	cluster, err := stacks.Deploy(ctx, settings)
	if err == nil {
		pool.ControlPlane = cluster.ControlPlane
	}
	return err
}

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		pool := &components.NodePoolArgs{Spec: spec.NodePool{
			Count:   new(1),
			Size:    config.Get(ctx, "poolSize"),
			Taints:  []string{"lone:NoSchedule"},
			Rollout: spec.Rollout{DrainTimeout: 20 * time.Second},
		}}
		if err := findCluster(ctx, pool); err != nil || pool.Spec.Size == "" {
			return err
		}
		_, err := components.NewNodePool(ctx, "lone", pool)
		return err
	})
}
