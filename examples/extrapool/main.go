// Command extrapool adds a pool of spot workers to a Cluster, as another team's code might.
package main

import (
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
		cluster, err := components.NewCluster(ctx, "extrapool", &components.ClusterArgs{Spec: settings})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		return addBatchPool(ctx, cluster)
	})
}

func addBatchPool(ctx *pulumi.Context, cluster *components.Cluster) error {
	_, err := components.NewNodePool(ctx, "batch", &components.NodePoolArgs{
		ControlPlane: cluster.ControlPlane,
		Spec: spec.NodePool{
			Count:  new(1),
			Spot:   spec.Spot{Enabled: true},
			Taints: []string{"example.com/batch=true:NoSchedule"},
		},
	})
	return err
}
