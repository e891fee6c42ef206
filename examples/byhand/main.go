// Command byhand composes the components itself, in a virtual network of its own making.
package main

import (
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

func main() { pulumi.Run(compose) }

func compose(ctx *pulumi.Context) error {
	const name, subnetCIDR = "byhand", "172.20.1.0/24"
	common := spec.Common{
		KubernetesVersion: "1.37.3",
		Protect:           new(false),
		API:               spec.API{AllowedCIDRs: []string{config.Require(ctx, "allowedCIDR")}},
	}
	group, err := resources.NewResourceGroup(ctx, name, nil)
	if err != nil {
		return err
	}
	subnet, routes, err := newSubnet(ctx, group, subnetCIDR)
	if err != nil {
		return err
	}

	at := components.Placement{ResourceGroupName: group.Name, Location: group.Location}
	store, err := components.NewStateStore(ctx, name, &components.StateStoreArgs{
		Placement: at,
		Protect:   common.Protect,
	})
	if err != nil {
		return err
	}
	disks, err := components.NewEtcdVolumes(ctx, name, &components.EtcdVolumesArgs{
		Placement: at,
		Count:     1,
		Protect:   common.Protect,
	})
	if err != nil {
		return err
	}
	plane, err := components.NewControlPlane(ctx, name, &components.ControlPlaneArgs{
		Spec:         spec.ControlPlane{Count: 1},
		Common:       common,
		Placement:    at,
		StateStore:   store,
		EtcdVolumes:  disks,
		SubnetID:     subnet.ID(),
		SubnetCIDR:   pulumi.String(subnetCIDR),
		NodeSubnetID: subnet.ID(),
		RouteTableID: routes.ID(),
	})
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", plane.Kubeconfig)
	_, err = components.NewNodePool(ctx, "general", &components.NodePoolArgs{
		Spec:         spec.NodePool{Count: new(1)},
		ControlPlane: plane,
	})
	return err
}

// newSubnet makes what any subnet for nodes needs: a way out, and a route table for the pods.
func newSubnet(
	ctx *pulumi.Context, group *resources.ResourceGroup, cidr string,
) (*network.Subnet, *network.RouteTable, error) {
	vnet, err := network.NewVirtualNetwork(ctx, "ours", &network.VirtualNetworkArgs{
		ResourceGroupName: group.Name,
		AddressSpace:      network.AddressSpaceArgs{AddressPrefixes: pulumi.ToStringArray([]string{"172.20.0.0/16"})},
	})
	if err != nil {
		return nil, nil, err
	}
	// Leave its routes unset, or an update would delete the cloud controller's.
	routes, err := network.NewRouteTable(ctx, "ours", &network.RouteTableArgs{ResourceGroupName: group.Name})
	if err != nil {
		return nil, nil, err
	}
	address, err := network.NewPublicIPAddress(ctx, "ours", &network.PublicIPAddressArgs{
		ResourceGroupName:        group.Name,
		Sku:                      network.PublicIPAddressSkuArgs{Name: pulumi.String("Standard")},
		PublicIPAllocationMethod: pulumi.String("Static"),
	})
	if err != nil {
		return nil, nil, err
	}
	gateway, err := network.NewNatGateway(ctx, "ours", &network.NatGatewayArgs{
		ResourceGroupName: group.Name,
		Sku:               network.NatGatewaySkuArgs{Name: pulumi.String("Standard")},
		PublicIpAddresses: network.SubResourceArray{network.SubResourceArgs{Id: address.ID()}},
	})
	if err != nil {
		return nil, nil, err
	}
	subnet, err := network.NewSubnet(ctx, "kubernetes", &network.SubnetArgs{
		ResourceGroupName:  group.Name,
		VirtualNetworkName: vnet.Name,
		AddressPrefix:      pulumi.String(cidr),
		RouteTable:         network.RouteTableTypeArgs{Id: routes.ID()},
		NatGateway:         network.SubResourceArgs{Id: gateway.ID()},
	})
	return subnet, routes, err
}
