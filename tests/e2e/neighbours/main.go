// Command neighbours composes two clusters by hand in one network, each with a pool of the same name.
package main

import (
	"fmt"

	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

var protect = new(false)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		group, err := resources.NewResourceGroup(ctx, "shared", nil)
		if err != nil {
			return err
		}
		at := components.Placement{ResourceGroupName: group.Name, Location: group.Location}
		network, err := components.NewNetwork(ctx, "shared", &components.NetworkArgs{Placement: at, Protect: protect})
		for i, name := range []string{"red", "blue"} {
			if err == nil {
				err = newCluster(ctx, name, i+1, at, network)
			}
		}
		return err
	})
}

func newCluster(
	ctx *pulumi.Context, name string, number int, at components.Placement, network *components.Network,
) error {
	store, err := components.NewStateStore(ctx, name, &components.StateStoreArgs{Placement: at, Protect: protect})
	if err != nil {
		return err
	}
	disks, err := components.NewEtcdVolumes(ctx, name, &components.EtcdVolumesArgs{
		Placement: at,
		Count:     1,
		Protect:   protect,
	})
	if err != nil {
		return err
	}
	plane, err := components.NewControlPlane(ctx, name, &components.ControlPlaneArgs{
		Spec: spec.ControlPlane{Count: 1, Addresses: []string{fmt.Sprintf("10.0.0.%d1", number)}},
		Common: spec.Common{
			KubernetesVersion: "1.37.3",
			Protect:           protect,
			PodCIDR:           fmt.Sprintf("10.20%d.0.0/16", number),
			API: spec.API{
				AllowedCIDRs:   []string{"203.0.113.0/24"},
				PrivateAddress: fmt.Sprintf("10.0.0.%d0", number),
			},
		},
		Placement:    at,
		StateStore:   store,
		EtcdVolumes:  disks,
		SubnetID:     network.ControlPlaneSubnetID,
		SubnetCIDR:   network.ControlPlaneSubnetCIDR,
		NodeSubnetID: network.NodeSubnetID,
		RouteTableID: network.RouteTableID,
	})
	if err != nil {
		return err
	}
	_, err = components.NewNodePool(ctx, name, &components.NodePoolArgs{
		Spec:         spec.NodePool{Count: new(1)},
		Name:         "nodes",
		ControlPlane: plane,
	})
	return err
}
