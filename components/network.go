package components

import (
	"errors"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

// NetworkArgs configures a [Network].
type NetworkArgs struct {
	Spec      spec.Network
	Placement Placement
	// Protect keeps the egress address from being deleted. Default: true.
	Protect *bool
}

// Network is a virtual network with a control-plane and a node subnet, which share a route table
// and a NAT gateway.
type Network struct {
	pulumi.ResourceState

	VirtualNetworkID       pulumi.StringOutput
	ControlPlaneSubnetID   pulumi.StringOutput
	ControlPlaneSubnetCIDR pulumi.StringOutput
	NodeSubnetID           pulumi.StringOutput
	RouteTableID           pulumi.StringOutput
	// EgressIP is the address that the nodes' outbound traffic comes from.
	EgressIP pulumi.StringOutput
}

// NewNetwork registers a [Network].
func NewNetwork(ctx *pulumi.Context, name string, args *NetworkArgs, opts ...pulumi.ResourceOption) (*Network, error) {
	args = orEmpty(args)
	at, component := args.Placement, &Network{}
	settings, invalid := args.Spec.Resolve()
	if err := register(ctx, "Network", name, component, errors.Join(invalid, at.validate()), opts); err != nil {
		return nil, err
	}
	parent := pulumi.Parent(component)

	// Subnets and routes stay unset on their parents: the provider would delete any that a list lacks.
	vnet, err := network.NewVirtualNetwork(ctx, name, &network.VirtualNetworkArgs{
		ResourceGroupName: at.ResourceGroupName, Location: at.Location, Tags: at.tags(),
		AddressSpace: network.AddressSpaceArgs{AddressPrefixes: pulumi.ToStringArray([]string{settings.CIDR})},
	}, parent)
	if err != nil {
		return nil, err
	}
	routes, err := network.NewRouteTable(ctx, name, &network.RouteTableArgs{
		ResourceGroupName: at.ResourceGroupName, Location: at.Location, Tags: at.tags(),
	}, parent)
	if err != nil {
		return nil, err
	}
	egressIP, err := newPublicIP(ctx, name+"-egress", at, nil, parent, args.Protect)
	if err != nil {
		return nil, err
	}
	gateway, err := network.NewNatGateway(ctx, name, &network.NatGatewayArgs{
		ResourceGroupName: at.ResourceGroupName, Location: at.Location, Tags: at.tags(),
		Sku:               network.NatGatewaySkuArgs{Name: pulumi.String("Standard")},
		PublicIpAddresses: network.SubResourceArray{network.SubResourceArgs{Id: egressIP.ID()}},
	}, parent)
	if err != nil {
		return nil, err
	}

	subnet := func(role, cidr string, after ...pulumi.Resource) (*network.Subnet, error) {
		return network.NewSubnet(ctx, name+"-"+role, &network.SubnetArgs{
			ResourceGroupName: at.ResourceGroupName, VirtualNetworkName: vnet.Name, SubnetName: pulumi.String(role),
			AddressPrefix: pulumi.String(cidr),
			RouteTable:    network.RouteTableTypeArgs{Id: routes.ID()},
			NatGateway:    network.SubResourceArgs{Id: gateway.ID()},
		}, parent, pulumi.DependsOn(after))
	}
	controlPlane, err := subnet("control-plane", settings.ControlPlaneSubnetCIDR)
	if err != nil {
		return nil, err
	}
	// Azure takes one write to a virtual network at a time.
	nodes, err := subnet("nodes", settings.NodeSubnetCIDR, controlPlane)
	if err != nil {
		return nil, err
	}

	component.VirtualNetworkID = vnet.ID().ToStringOutput()
	component.ControlPlaneSubnetID = controlPlane.ID().ToStringOutput()
	component.ControlPlaneSubnetCIDR = pulumi.String(settings.ControlPlaneSubnetCIDR).ToStringOutput()
	component.NodeSubnetID = nodes.ID().ToStringOutput()
	component.RouteTableID = routes.ID().ToStringOutput()
	component.EgressIP = egressIP.address
	return component, ctx.RegisterResourceOutputs(component, pulumi.Map{"virtualNetworkId": component.VirtualNetworkID, "egressIP": component.EgressIP})
}

type publicIP struct {
	*network.PublicIPAddress
	address pulumi.StringOutput
}

// newPublicIP makes an address worth protecting: others' firewalls and kubeconfigs name it, and Azure never gives it back.
func newPublicIP(ctx *pulumi.Context, name string, at Placement, zones []int, parent pulumi.ResourceOrInvokeOption, protect *bool) (ip publicIP, err error) {
	ip.PublicIPAddress, err = network.NewPublicIPAddress(ctx, name, &network.PublicIPAddressArgs{
		ResourceGroupName: at.ResourceGroupName, Location: at.Location, Tags: at.tags(), Zones: zoneList(zones),
		Sku:                      network.PublicIPAddressSkuArgs{Name: pulumi.String("Standard")},
		PublicIPAllocationMethod: pulumi.String("Static"),
	}, parent, protection(protect))
	if err != nil {
		return ip, err
	}
	ip.address = steady(ctx, ip.IpAddress.Elem(), at.ResourceGroupName, ip.Name, func(group, name string) (string, error) {
		live, err := network.LookupPublicIPAddress(ctx, &network.LookupPublicIPAddressArgs{ResourceGroupName: group, PublicIpAddressName: name}, parent)
		return *orEmpty(orEmpty(live).IpAddress), err
	})
	return ip, nil
}
