// Command ownnetwork makes a resource group, a network and a DNS zone, and puts a cluster in them.
package main

import (
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		inputs, err := newSurroundings(ctx)
		if err != nil {
			return err
		}
		settings := spec.Cluster{
			KubernetesVersion: "1.37.3",
			Protect:           new(false),
			API:               spec.API{AllowedCIDRs: []string{config.Require(ctx, "allowedCIDR")}},
			ControlPlane:      spec.ControlPlane{Count: 1},
			NodePools:         map[string]spec.NodePool{"general": {Count: new(1)}},
			Addons: spec.Addons{
				MetricsServer: spec.Addon{Enabled: new(false)},
				AzureDisk:     spec.Addon{Enabled: new(false)},
			},
		}
		cluster, err := components.NewCluster(ctx, "ownnetwork", &components.ClusterArgs{Spec: settings, Inputs: inputs})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		return nil
	})
}

func newSurroundings(ctx *pulumi.Context) (inputs components.Inputs, err error) {
	group, err := resources.NewResourceGroup(ctx, "platform", nil)
	if err != nil {
		return inputs, err
	}
	zone, err := network.NewZone(ctx, "platform", &network.ZoneArgs{
		ResourceGroupName: group.Name,
		ZoneName:          pulumi.String("platform.example"),
		Location:          pulumi.String("global"),
	})
	if err != nil {
		return inputs, err
	}
	routes, err := network.NewRouteTable(ctx, "platform", &network.RouteTableArgs{ResourceGroupName: group.Name})
	if err != nil {
		return inputs, err
	}
	subnet, err := newSubnet(ctx, group.Name, routes.ID())
	if err != nil {
		return inputs, err
	}
	return components.Inputs{
		ResourceGroupName:    group.Name,
		ControlPlaneSubnetID: subnet.ID(),
		NodeSubnetID:         subnet.ID(),
		RouteTableID:         routes.ID(),
		DNS:                  []components.DNSRecordInputs{{ZoneID: zone.ID()}},
	}, nil
}

// newSubnet makes a virtual network with one subnet, which reaches the internet through a NAT gateway.
func newSubnet(ctx *pulumi.Context, group, routeTableID pulumi.StringInput) (*network.Subnet, error) {
	vnet, err := network.NewVirtualNetwork(ctx, "platform", &network.VirtualNetworkArgs{
		ResourceGroupName: group,
		AddressSpace:      network.AddressSpaceArgs{AddressPrefixes: pulumi.ToStringArray([]string{"172.20.0.0/16"})},
	})
	if err != nil {
		return nil, err
	}
	address, err := network.NewPublicIPAddress(ctx, "platform", &network.PublicIPAddressArgs{
		ResourceGroupName:        group,
		Sku:                      network.PublicIPAddressSkuArgs{Name: pulumi.String("Standard")},
		PublicIPAllocationMethod: pulumi.String("Static"),
	}, pulumi.IgnoreChanges([]string{"natGateway"}))
	if err != nil {
		return nil, err
	}
	gateway, err := network.NewNatGateway(ctx, "platform", &network.NatGatewayArgs{
		ResourceGroupName: group,
		Sku:               network.NatGatewaySkuArgs{Name: pulumi.String("Standard")},
		PublicIpAddresses: network.SubResourceArray{network.SubResourceArgs{Id: address.ID()}},
	})
	if err != nil {
		return nil, err
	}
	return network.NewSubnet(ctx, "nodes", &network.SubnetArgs{
		ResourceGroupName:  group,
		VirtualNetworkName: vnet.Name,
		AddressPrefix:      pulumi.String("172.20.0.0/20"),
		RouteTable:         network.RouteTableTypeArgs{Id: routeTableID.ToStringOutput()},
		NatGateway:         network.SubResourceArgs{Id: gateway.ID()},
	})
}
