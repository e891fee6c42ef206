package components

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// NetworkArgs configures a [Network].
type NetworkArgs struct {
	// Spec lays the network out.
	Spec spec.Network
	// Placement is required.
	Placement Placement
	// Protect keeps the egress address from being deleted. Default: true.
	Protect *bool

	// NodePools is optional. The network makes a subnet for each SubnetCIDR among them.
	NodePools map[string]spec.NodePool
}

// Network is a virtual network with a control-plane and a node subnet, which share a NAT gateway and, unless Spec.CNI is
// overlay, a route table. With Spec.Existing it makes nothing, and only reads. Spec's security rules are the control plane's
// to make.
type Network struct {
	pulumi.ResourceState

	// VirtualNetworkID is the network's, for peerings and DNS links.
	VirtualNetworkID pulumi.StringOutput
	// ControlPlaneSubnetID is for [ControlPlaneArgs.SubnetID].
	ControlPlaneSubnetID pulumi.StringOutput
	// ControlPlaneSubnetCIDR is for [ControlPlaneArgs.SubnetCIDR].
	ControlPlaneSubnetCIDR pulumi.StringOutput
	// NodeSubnetID is for [ControlPlaneArgs.NodeSubnetID].
	NodeSubnetID pulumi.StringOutput
	// RouteTableID is for [ControlPlaneArgs.RouteTableID]. It is empty if there is none.
	RouteTableID pulumi.StringOutput
	// EgressIP is the address that the nodes' outbound traffic comes from, or empty for a borrowed network.
	EgressIP pulumi.StringOutput
	// PoolSubnetIDs has the subnet of each of [NetworkArgs.NodePools], for [NodePoolsArgs.SubnetIDs].
	PoolSubnetIDs map[string]pulumi.StringInput
}

// lastingSubnet is the ID of one that a destroy deletes after the group of the machines, if at all.
type lastingSubnet struct{ pulumi.StringOutput }

// NewNetwork registers a [Network].
func NewNetwork(ctx *pulumi.Context, name string, args *NetworkArgs, opts ...pulumi.ResourceOption) (*Network, error) {
	args = pointer.OrEmpty(args)
	at, component := args.Placement, &Network{PoolSubnetIDs: map[string]pulumi.StringInput{}}
	settings, invalid := args.Spec.ResolveFor(args.NodePools)
	if err := register(ctx, "Network", name, component, errors.Join(invalid, at.validate()), opts); err != nil {
		return nil, err
	}
	// Like the network itself, the guard is not protected.
	fixed := createOnlyOf(spec.Cluster{Network: settings}, at.Location, "network.")
	// The control plane guards these, and knows their defaults.
	delete(fixed, "network.cni")
	delete(fixed, "network.podCIDR")
	if err := fixed.guard(ctx, name, pulumi.Parent(component)); err != nil {
		return nil, err
	}
	if settings.IsBorrowed() {
		component.borrow(ctx, settings.Existing, args.NodePools)
	} else if err := component.build(ctx, name, settings, args); err != nil {
		return nil, err
	}
	return component, ctx.RegisterResourceOutputs(component, pulumi.Map{
		"virtualNetworkId": component.VirtualNetworkID,
		"egressIP":         component.EgressIP,
	})
}

func (n *Network) borrow(ctx *pulumi.Context, existing spec.ExistingNetwork, pools map[string]spec.NodePool) {
	id, _ := naming.Subnet.Parse(existing.ControlPlaneSubnetID) // The settings have checked it.
	subnet := network.LookupSubnetOutput(ctx, network.LookupSubnetOutputArgs{
		ResourceGroupName:  settingInput(id.Group),
		VirtualNetworkName: pulumi.String(id.Name),
		SubnetName:         pulumi.String(id.Child),
	}, pulumi.Parent(n))
	known := func(value string) pulumi.StringOutput { return settingInput(value).ToStringOutput() }
	n.VirtualNetworkID, n.RouteTableID, n.EgressIP = known(id.ParentID), known(existing.RouteTableID), known("")
	n.ControlPlaneSubnetID, n.NodeSubnetID = known(existing.ControlPlaneSubnetID), known(existing.NodeSubnetID)
	for name, pool := range pools {
		n.PoolSubnetIDs[name] = lastingSubnet{known(cmp.Or(pool.SubnetID, existing.NodeSubnetID))}
	}
	n.ControlPlaneSubnetCIDR = subnet.ApplyT(func(live network.LookupSubnetResult) pulumi.StringOutput {
		if cidr := arm.SubnetRange(live.AddressPrefix, live.AddressPrefixes); cidr.IsValid() || !engine.IsOffline(ctx) {
			return known(cidr.String())
		}
		return engine.Unknown()
	}).(pulumi.StringOutput)
}

func nameServers(addresses []string) network.DhcpOptionsPtrInput {
	if len(addresses) == 0 {
		return nil
	}
	return network.DhcpOptionsArgs{DnsServers: pulumi.ToStringArray(addresses)}
}

func (n *Network) build(ctx *pulumi.Context, name string, settings spec.Network, args *NetworkArgs) error {
	at, parent := args.Placement, pulumi.Parent(n)
	// Subnets and routes stay unset on their parents: the provider would delete any that a list lacks.
	vnet, err := network.NewVirtualNetwork(ctx, name, &network.VirtualNetworkArgs{
		DhcpOptions:       nameServers(settings.DNSServers),
		ResourceGroupName: at.ResourceGroupName,
		Location:          at.Location,
		Tags:              at.tags(),
		AddressSpace:      network.AddressSpaceArgs{AddressPrefixes: pulumi.ToStringArray([]string{settings.CIDR})},
	}, parent)
	if err != nil {
		return err
	}
	egressIP, err := newPublicIP(ctx, name+"-egress", at, nil, parent, args.Protect)
	if err != nil {
		return err
	}
	gateway, err := network.NewNatGateway(ctx, name, &network.NatGatewayArgs{
		ResourceGroupName: at.ResourceGroupName,
		Location:          at.Location,
		Tags:              at.tags(),
		Sku:               network.NatGatewaySkuArgs{Name: pulumi.String("Standard")},
		PublicIpAddresses: network.SubResourceArray{network.SubResourceArgs{Id: egressIP.ID()}},
	}, parent)
	if err != nil {
		return err
	}
	routes, err := n.newRouteTable(ctx, name, settings.CNI, vnet, at)
	if err != nil {
		return err
	}

	var endpoints network.ServiceEndpointPropertiesFormatArray
	for _, service := range settings.ServiceEndpoints {
		endpoints = append(endpoints, network.ServiceEndpointPropertiesFormatArgs{Service: pulumi.String(service)})
	}
	// Azure takes one write to a virtual network at a time.
	var earlier []pulumi.Resource
	subnet := func(role, cidr string) (id pulumi.StringOutput) {
		if err != nil {
			return id
		}
		var made *network.Subnet
		made, err = network.NewSubnet(ctx, name+"-"+role, &network.SubnetArgs{
			ResourceGroupName:  at.ResourceGroupName,
			VirtualNetworkName: vnet.Name,
			SubnetName:         pulumi.String(role),
			AddressPrefix:      pulumi.String(cidr),
			ServiceEndpoints:   endpoints,
			RouteTable:         routes,
			NatGateway:         network.SubResourceArgs{Id: gateway.ID()},
		}, parent, pulumi.DependsOn(slices.Clone(earlier)))
		if err != nil {
			return id
		}
		earlier = append(earlier, made)
		return made.ID().ToStringOutput()
	}
	n.ControlPlaneSubnetID = subnet("control-plane", settings.ControlPlaneSubnetCIDR)
	// Named by its range, a pool's subnet outlasts a renaming of the pool, and a new range is a new subnet.
	byRange := map[string]pulumi.StringOutput{}
	for _, pool := range args.NodePools {
		byRange[pool.SubnetCIDR] = pulumi.StringOutput{}
	}
	for _, cidr := range sortedKeys(byRange) {
		if cidr != "" {
			byRange[cidr] = subnet("nodes-"+strings.ReplaceAll(cidr, "/", "_"), cidr)
		}
	}
	// This comes last, so that the group of the machines, which depends on it, is deleted before any subnet.
	n.NodeSubnetID = subnet("nodes", settings.NodeSubnetCIDR)
	byRange[""] = n.NodeSubnetID
	for name, pool := range args.NodePools {
		n.PoolSubnetIDs[name] = lastingSubnet{byRange[pool.SubnetCIDR]}
	}
	n.VirtualNetworkID = vnet.ID().ToStringOutput()
	n.EgressIP = egressIP.address
	n.ControlPlaneSubnetCIDR = pulumi.String(settings.ControlPlaneSubnetCIDR).ToStringOutput()
	return err
}
