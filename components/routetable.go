package components

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// newRouteTable makes none for the overlay. A network that has one keeps it, since in a move the subnets would lose it
// before the pods' traffic has left it.
func (n *Network) newRouteTable(
	ctx *pulumi.Context, name string, cni spec.CNI, vnet *network.VirtualNetwork, at Placement,
) (network.RouteTableTypePtrInput, error) {
	if n.RouteTableID = pulumi.String("").ToStringOutput(); cni == spec.Overlay {
		if hasOne, err := n.hasRouteTable(ctx, name, vnet); !hasOne {
			return nil, err
		}
	}
	table, err := network.NewRouteTable(ctx, name, &network.RouteTableArgs{
		ResourceGroupName: at.ResourceGroupName,
		Location:          at.Location,
		Tags:              at.tags(),
	}, pulumi.Parent(n))
	if err != nil {
		return nil, err
	}
	n.RouteTableID = table.ID().ToStringOutput()
	return network.RouteTableTypeArgs{Id: table.ID()}, nil
}

func (n *Network) hasRouteTable(ctx *pulumi.Context, name string, vnet *network.VirtualNetwork) (bool, error) {
	given, _, err := engine.Await[pulumi.ID](ctx, vnet.ID())
	if given == "" || engine.IsOffline(ctx) || err != nil {
		return false, err
	}
	id, err := naming.VirtualNetwork.Parse(string(given))
	if err != nil {
		return false, err
	}
	live, err := network.LookupVirtualNetwork(ctx,
		&network.LookupVirtualNetworkArgs{ResourceGroupName: id.Group, VirtualNetworkName: id.Name}, pulumi.Parent(n))
	if exists, err := engine.Found(err); !exists {
		return false, err
	}
	return slices.ContainsFunc(live.Subnets, func(subnet network.SubnetResponse) bool {
		// One that is not named after this component is someone else's.
		table, _ := naming.RouteTable.Parse(*pointer.OrEmpty(pointer.OrEmpty(subnet.RouteTable).Id))
		return strings.Contains(strings.ToLower(table.Name), strings.ToLower(name))
	}), nil
}
