package components

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// securityGroup sits on NICs. A machine waits for the first rule, which closes the ports for signing in, and the agent
// for all of them, so that nothing starts with its port open.
type securityGroup struct {
	*network.NetworkSecurityGroup
	rules []pulumi.Resource

	name   string
	at     Placement
	parent pulumi.ResourceOption
}

// inboundRule comes from a service tag or, with none, from a list. With neither it is left out.
// The cloud controller takes priorities 500 to 4095.
type inboundRule struct {
	name             string
	priority         int
	access, protocol string
	fromTag          string
	from             pulumi.StringArray
	to               string
	// ports are parted by commas.
	ports string
}

// firewalls are the security groups of the members and of the workers.
type firewalls struct{ members, workers securityGroup }

// podRules come before the user's, so that a broad denial leaves the pods their network.
func podRules(s planeScope, hasTunnel bool) (rules []inboundRule) {
	pods, cni := s.args.Common.PodCIDR, s.args.Common.CNI
	if hasTunnel && cni.IsBuiltIn() {
		// The nodes' own firewall admits only their peers.
		rules = []inboundRule{{
			name: "allow-tunnel", priority: 190, access: "Allow", protocol: "Udp", fromTag: "VirtualNetwork", to: "*",
			ports: strconv.Itoa(layout.TunnelPort),
		}}
	}
	if cni == spec.Overlay {
		return rules
	}
	return append(rules,
		inboundRule{
			name: "allow-pods", priority: 200, access: "Allow", protocol: "*", from: pulumi.StringArray{pulumi.String(pods)},
			to: pods, ports: "*",
		},
		inboundRule{
			name: "allow-nodes-to-pods", priority: 210, access: "Allow", protocol: "*", fromTag: "VirtualNetwork",
			to: pods, ports: "*",
		})
}

func newFirewalls(ctx *pulumi.Context, s planeScope, hasTunnel bool) (f firewalls, err error) {
	everyNode := append(podRules(s, hasTunnel), inboundRule{
		name:     "allow-ssh",
		priority: 220,
		access:   "Allow",
		protocol: "Tcp",
		from:     settingInputs(s.args.Common.SSH.AllowedCIDRs),
		to:       "*",
		ports:    "22",
	})

	// Every address that a member may have, so that resizing the control plane leaves the rule alone.
	members := s.memberAddresses(cmp.Or(len(s.args.Spec.Addresses), naming.MaxMembers))
	etcdPorts := fmt.Sprintf("%d-%d", layout.EtcdClientPort, layout.EtcdPeerPort)
	f.members, err = newSecurityGroup(ctx, s.name+"-members", s.args.Placement, s.parent, slices.Concat([]inboundRule{
		{name: "allow-etcd", priority: 100, access: "Allow", protocol: "Tcp", from: members, to: "*", ports: etcdPorts},
		{name: "deny-etcd", priority: 110, access: "Deny", protocol: "Tcp", fromTag: "*", to: "*", ports: etcdPorts},
		{
			name:     "allow-api",
			priority: 120,
			access:   "Allow",
			protocol: "Tcp",
			from:     settingInputs(s.args.Common.API.AllowedCIDRs),
			to:       "*",
			ports:    strconv.Itoa(layout.APIPort),
		},
	}, everyNode))
	if err == nil {
		err = f.members.addUsersRules(ctx, s.args.Common.SecurityRules, spec.ControlPlaneNodes)
	}
	if err != nil {
		return f, err
	}
	// The cloud controller writes to this one, so it lives in the group that it may change. A destroy deletes it with that
	// group, as it does the scale sets that use it.
	f.workers, err = newSecurityGroup(ctx, s.name+"-workers", s.nodesPlacement(), s.parent, everyNode,
		pulumi.RetainOnDelete(true))
	if err != nil {
		return f, err
	}
	return f, f.workers.addUsersRules(ctx, s.args.Common.SecurityRules, spec.WorkerNodes)
}

func newSecurityGroup(
	ctx *pulumi.Context, name string, at Placement, parent pulumi.ResourceOption, rules []inboundRule,
	opts ...pulumi.ResourceOption,
) (group securityGroup, err error) {
	group = securityGroup{name: name, at: at, parent: parent}
	// Rules stay unset here: the provider would delete any that a list lacks.
	group.NetworkSecurityGroup, err = network.NewNetworkSecurityGroup(ctx, name, &network.NetworkSecurityGroupArgs{
		ResourceGroupName: at.ResourceGroupName,
		Location:          at.Location,
		Tags:              at.tags(),
	}, append(opts, parent)...)
	if err != nil {
		return group, err
	}
	const sshRDPAndWinRM = "22,3389,5985-5986"
	denySignIn := inboundRule{
		name:     "deny-sign-in",
		priority: 4096,
		access:   "Deny",
		protocol: "Tcp",
		fromTag:  "*",
		to:       "*",
		ports:    sshRDPAndWinRM,
	}
	for _, rule := range append([]inboundRule{denySignIn}, rules...) {
		args := &network.SecurityRuleArgs{
			SecurityRuleName:         pulumi.String(rule.name),
			Priority:                 pulumi.Int(rule.priority),
			Direction:                pulumi.String("Inbound"),
			Access:                   pulumi.String(rule.access),
			Protocol:                 pulumi.String(rule.protocol),
			SourcePortRange:          pulumi.String("*"),
			DestinationAddressPrefix: pulumi.String(rule.to),
		}
		args.DestinationPortRange, args.DestinationPortRanges = oneOrList(strings.Split(rule.ports, ","))
		switch {
		case rule.fromTag != "":
			args.SourceAddressPrefix = pulumi.String(rule.fromTag)
		case len(rule.from) > 0:
			args.SourceAddressPrefixes = rule.from
		default:
			continue
		}
		if err := group.add(ctx, rule.name, args); err != nil {
			return group, err
		}
	}
	return group, nil
}

func (g *securityGroup) add(ctx *pulumi.Context, name string, args *network.SecurityRuleArgs) error {
	args.ResourceGroupName, args.NetworkSecurityGroupName = g.at.ResourceGroupName, g.Name
	// Azure takes one write to a group at a time.
	created, err := network.NewSecurityRule(ctx, g.name+"-"+name, args, g.parent,
		pulumi.DependsOn(slices.Clone(g.rules)), pulumi.DeletedWith(g.NetworkSecurityGroup))
	g.rules = append(g.rules, created)
	return err
}

func (g *securityGroup) addUsersRules(
	ctx *pulumi.Context, rules map[string]spec.SecurityRule, nodes spec.RuleNodes,
) error {
	capitalized := func(word string) pulumi.String { return pulumi.String(strings.ToUpper(word[:1]) + word[1:]) }
	names := sortedKeys(rules)
	slices.SortFunc(names, func(a, b string) int { return rules[a].Priority - rules[b].Priority })
	for _, name := range names {
		rule := rules[name]
		if rule.Nodes != nodes && rule.Nodes != spec.AllNodes {
			continue
		}
		// Known to Pulumi by their priority, rules can be renamed and reordered without two ever sharing one.
		args := &network.SecurityRuleArgs{
			SecurityRuleName: pulumi.String(fmt.Sprintf("%s-%d", name, rule.Priority)),
			Priority:         pulumi.Int(rule.Priority),
			SourcePortRange:  pulumi.String("*"),
			Direction:        capitalized(string(rule.Direction)),
			Access:           capitalized(string(rule.Access)),
			Protocol:         capitalized(string(rule.Protocol)),
		}
		if rule.Protocol == spec.AnyProtocol {
			args.Protocol = pulumi.String("*")
		}
		args.SourceAddressPrefix, args.SourceAddressPrefixes = oneOrList(rule.Sources)
		args.DestinationAddressPrefix, args.DestinationAddressPrefixes = oneOrList(rule.Destinations)
		args.DestinationPortRange, args.DestinationPortRanges = oneOrList(rule.Ports)
		if err := g.add(ctx, strconv.Itoa(rule.Priority), args); err != nil {
			return err
		}
	}
	return nil
}

// oneOrList is how Azure takes each part of a rule. Only the first form takes a service tag or a star.
func oneOrList(values []string) (pulumi.StringPtrInput, pulumi.StringArrayInput) {
	switch len(values) {
	case 0:
		return pulumi.String("*"), nil
	case 1:
		return pulumi.String(values[0]), nil
	}
	return nil, pulumi.ToStringArray(values)
}
