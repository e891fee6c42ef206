// Command lonepool deploys a stack file's cluster or takes a reference to one, and adds a pool with NewNodePool while the
// config has poolSize. Given a project's folder and a stack, it updates that as an inline program.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/stacks"
)

// findCluster returns the ID of its virtual network, which resolves once nothing else writes to that.
func findCluster(ctx *pulumi.Context, pool *components.NodePoolArgs) (networkID pulumi.StringOutput, err error) {
	if reference := config.Get(ctx, "reference"); reference != "" {
		pool.Cluster, err = components.NewClusterReference(ctx, pulumi.String(reference))
		return pulumi.String(config.Get(ctx, "network")).ToStringOutput(), err
	}
	settings, err := spec.Parse([]byte(config.Require(ctx, "cluster")))
	if err != nil {
		return networkID, err
	}
	cluster, err := stacks.Deploy(ctx, settings)
	if err != nil {
		return networkID, err
	}
	pool.ControlPlane = cluster.ControlPlane
	return cluster.Network.NodeSubnetID.ApplyT(func(subnetID string) (string, error) {
		id, err := naming.Subnet.Parse(subnetID)
		return id.ParentID, err
	}).(pulumi.StringOutput), nil
}

func newSubnet(ctx *pulumi.Context, networkID pulumi.StringOutput, cidr string) (pulumi.StringInput, error) {
	part := func(pick func(naming.ID) string) pulumi.StringOutput {
		return networkID.ApplyT(func(networkID string) (string, error) {
			id, err := naming.Subnet.Parse(networkID + "/subnets/lone")
			return pick(id), err
		}).(pulumi.StringOutput)
	}
	subnet, err := network.NewSubnet(ctx, "lone", &network.SubnetArgs{
		ResourceGroupName:  part(func(id naming.ID) string { return id.Group }),
		VirtualNetworkName: part(func(id naming.ID) string { return id.Name }),
		AddressPrefix:      pulumi.String(cidr),
	})
	if err != nil {
		return nil, err
	}
	return subnet.ID(), nil
}

func deploy(ctx *pulumi.Context) error {
	pool := &components.NodePoolArgs{Spec: spec.NodePool{
		Count:   new(1),
		Size:    config.Get(ctx, "poolSize"),
		Taints:  []string{"lone:NoSchedule"},
		Rollout: spec.Rollout{DrainTimeout: 20 * time.Second},
	}}
	if count, err := config.TryInt(ctx, "poolCount"); err == nil {
		pool.Spec.Count = &count
	}
	networkID, err := findCluster(ctx, pool)
	if err != nil || pool.Spec.Size == "" {
		return err
	}
	if cidr := config.Get(ctx, "poolSubnet"); cidr != "" {
		if pool.SubnetID, err = newSubnet(ctx, networkID, cidr); err != nil {
			return err
		}
	}
	_, err = components.NewNodePool(ctx, "lone", pool)
	return err
}

func main() {
	if len(os.Args) < 3 {
		pulumi.Run(deploy)
		return
	}
	ctx := context.Background()
	stack, err := auto.SelectStackInlineSource(ctx, os.Args[2], "lazuli", deploy, auto.WorkDir(os.Args[1]))
	if err == nil {
		_, err = stack.Up(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
