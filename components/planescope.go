package components

import (
	"errors"
	"net/netip"

	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

// planeScope is what every part of a control plane is made from. No part changes it.
type planeScope struct {
	// name is the component's, and starts those of its resources.
	name   string
	parent pulumi.ResourceOrInvokeOption
	// args are resolved.
	args           ControlPlaneArgs
	subscriptionID string
	// tenantID is empty where the provider signs in as a managed identity.
	tenantID   string
	nodesGroup *resources.ResourceGroup
}

func newNodesGroup(ctx *pulumi.Context, s planeScope) (*resources.ResourceGroup, error) {
	// Naming the subnets makes the group depend on them. It is then deleted first, and takes with it
	// the cloud controller's load balancers, which would keep a subnet in use.
	var memberSubnet, nodeSubnet string
	subnets := bindings{&memberSubnet: s.args.SubnetID, &nodeSubnet: s.args.NodeSubnetID}
	tags := pulumi.ToStringMap(s.args.Placement.Tags)
	tags[naming.TagPrefix+"subnets"] = subnets.then(func() (string, error) {
		members, membersErr := naming.Subnet.Parse(memberSubnet)
		nodes, nodesErr := naming.Subnet.Parse(nodeSubnet)
		return members.Child + " " + nodes.Child, errors.Join(membersErr, nodesErr)
	})
	return resources.NewResourceGroup(ctx, s.name+"-nodes", &resources.ResourceGroupArgs{
		ResourceGroupName: pulumi.String(naming.NodesGroup(s.args.Common.Name)),
		Location:          s.args.Placement.Location,
		Tags:              tags,
	}, s.parent)
}

// hookNamesOf makes names that are unique in the program, as a cluster's name is in its subscription.
func hookNamesOf(cluster, subscriptionID string) func(purpose string) string {
	return func(purpose string) string { return cluster + " (" + digest.Short(subscriptionID) + "): " + purpose }
}

func (s planeScope) hookName(purpose string) string {
	return hookNamesOf(s.args.Common.Name, s.subscriptionID)(purpose)
}

func (s planeScope) nodesPlacement() Placement {
	return Placement{ResourceGroupName: s.nodesGroup.Name, Location: s.nodesGroup.Location, Tags: s.args.Placement.Tags}
}

// clearsRoutes reports whether the members must take the pods' routes with them in a destroy.
func (s planeScope) clearsRoutes() bool { return s.args.RouteTableID != nil && !s.args.OwnRouteTable }

func (s planeScope) internalAddress() pulumi.StringOutput {
	return s.address(func(all spec.Addresses) netip.Addr { return all.API })
}

// memberAddresses are those of the first count members.
func (s planeScope) memberAddresses(count int) pulumi.StringArray {
	addresses := make(pulumi.StringArray, count)
	for i := range addresses {
		addresses[i] = s.memberAddress(i)
	}
	return addresses
}

func (s planeScope) memberAddress(index int) pulumi.StringOutput {
	return s.address(func(all spec.Addresses) netip.Addr { return all.Members[index] })
}

func (s planeScope) address(pick func(spec.Addresses) netip.Addr) pulumi.StringOutput {
	return mapString(s.args.SubnetCIDR, func(cidr string) (string, error) {
		all, err := s.args.Spec.AddressesIn(cidr, s.args.Common.API)
		if err != nil {
			return "", err
		}
		return pick(all).String(), nil
	})
}
