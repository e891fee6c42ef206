package components

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/naming"
)

// securityGroup sits on NICs. Machines wait for its rules, so that none starts with a port open.
type securityGroup struct {
	*network.NetworkSecurityGroup
	rules []pulumi.Resource
}

// inboundRule comes from a service tag or, with none, from a list. With neither it is left out.
// The cloud controller takes priorities 500 to 4095.
type inboundRule struct {
	name             string
	priority         int
	access, protocol string
	fromTag          string
	from             pulumi.StringArray
	to, ports        string
}

func (c *ControlPlane) newSecurityGroups(ctx *pulumi.Context) (err error) {
	pods := c.common.PodCIDR
	everyNode := []inboundRule{
		{name: "allow-pods", priority: 200, access: "Allow", protocol: "*", from: pulumi.StringArray{pulumi.String(pods)}, to: pods, ports: "*"},
		{name: "allow-nodes-to-pods", priority: 210, access: "Allow", protocol: "*", fromTag: "VirtualNetwork", to: pods, ports: "*"},
		{name: "allow-ssh", priority: 220, access: "Allow", protocol: "Tcp", from: pulumi.ToStringArray(c.common.SSH.AllowedCIDRs), to: "*", ports: "22"},
		{name: "deny-ssh", priority: 4096, access: "Deny", protocol: "Tcp", fromTag: "*", to: "*", ports: "22"},
	}

	// Every address that a member may have, so that resizing the control plane leaves the rule alone.
	members := make(pulumi.StringArray, naming.MaxMembers)
	for i := range members {
		members[i] = c.memberAddress(i)
	}
	etcdPorts := fmt.Sprintf("%d-%d", layout.EtcdClientPort, layout.EtcdPeerPort)
	c.memberFirewall, err = newSecurityGroup(ctx, c.name+"-members", c.args.Placement, c.parent(), slices.Concat([]inboundRule{
		{name: "allow-etcd", priority: 100, access: "Allow", protocol: "Tcp", from: members, to: "*", ports: etcdPorts},
		{name: "deny-etcd", priority: 110, access: "Deny", protocol: "Tcp", fromTag: "*", to: "*", ports: etcdPorts},
		{name: "allow-api", priority: 120, access: "Allow", protocol: "Tcp", from: pulumi.ToStringArray(c.common.API.AllowedCIDRs), to: "*", ports: strconv.Itoa(layout.APIPort)},
	}, everyNode))
	if err != nil {
		return err
	}
	// The cloud controller writes to this one, so it lives in the group that it may change.
	c.workerFirewall, err = newSecurityGroup(ctx, c.name+"-workers", c.nodesPlacement(), c.parent(), everyNode)
	return err
}

func newSecurityGroup(ctx *pulumi.Context, name string, at Placement, parent pulumi.ResourceOption, rules []inboundRule) (group securityGroup, err error) {
	// Rules stay unset here: the provider would delete any that a list lacks.
	group.NetworkSecurityGroup, err = network.NewNetworkSecurityGroup(ctx, name, &network.NetworkSecurityGroupArgs{
		ResourceGroupName: at.ResourceGroupName, Location: at.Location, Tags: at.tags(),
	}, parent)
	if err != nil {
		return group, err
	}
	for _, rule := range rules {
		args := &network.SecurityRuleArgs{
			ResourceGroupName: at.ResourceGroupName, NetworkSecurityGroupName: group.Name, SecurityRuleName: pulumi.String(rule.name),
			Priority: pulumi.Int(rule.priority), Direction: pulumi.String("Inbound"), Access: pulumi.String(rule.access), Protocol: pulumi.String(rule.protocol),
			SourcePortRange: pulumi.String("*"), DestinationAddressPrefix: pulumi.String(rule.to), DestinationPortRange: pulumi.String(rule.ports),
		}
		switch {
		case rule.fromTag != "":
			args.SourceAddressPrefix = pulumi.String(rule.fromTag)
		case len(rule.from) > 0:
			args.SourceAddressPrefixes = rule.from
		default:
			continue
		}
		// Azure takes one write to a group at a time.
		created, err := network.NewSecurityRule(ctx, name+"-"+rule.name, args, parent,
			pulumi.DependsOn(slices.Clone(group.rules)), pulumi.DeletedWith(group.NetworkSecurityGroup))
		if err != nil {
			return group, err
		}
		group.rules = append(group.rules, created)
	}
	return group, nil
}
