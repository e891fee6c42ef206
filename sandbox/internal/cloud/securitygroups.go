package cloud

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

func defineSecurityGroups() {
	define("Microsoft.Network/networkSecurityGroups", rules[armnetwork.SecurityGroup]{
		name:  networkName,
		lists: []string{"securityRules"},
		admit: admitSecurityGroup,
	})
}

func admitSecurityGroup(_ *change, _, group *armnetwork.SecurityGroup) error {
	taken := map[int32]bool{}
	for _, rule := range ensure(&group.Properties).SecurityRules {
		given := rule.Properties
		if priority := value(given.Priority); priority < 100 || priority > 4096 {
			return invalid("SecurityRuleInvalidPriority", "Rule '%s' needs a priority from 100 to 4096.", *rule.Name)
		}
		if given.Access == nil || given.Direction == nil || given.Protocol == nil || len(value(given.Description)) > 140 {
			return invalid("InvalidSecurityRule",
				"Rule '%s' needs an access, a direction and a protocol, and at most 140 characters of description.",
				*rule.Name)
		}
		// Whether Azure compares across directions is disputed.
		if taken[*given.Priority] {
			return invalid("SecurityRuleConflict", "Rule '%s' has the priority of another.", *rule.Name)
		}
		taken[*given.Priority] = true
		if _, err := resolveRule(given, nil); err != nil {
			return err
		}
	}
	return nil
}

// resolveRule checks a rule and spells out its service tags. virtualNetwork is what that tag means.
func resolveRule(
	given *armnetwork.SecurityRulePropertiesFormat, virtualNetwork []netip.Prefix,
) (rule world.Rule, err error) {
	rule.Allow = *given.Access == armnetwork.SecurityRuleAccessAllow
	if rule.Protocol = strings.ToLower(strings.Trim(string(*given.Protocol), "*")); !slices.Contains(
		[]string{"", "tcp", "udp", "icmp"}, rule.Protocol) {
		return rule, unsupported("the protocol " + rule.Protocol)
	}
	if rule.From, err = resolveAddresses(given.SourceAddressPrefix, given.SourceAddressPrefixes,
		virtualNetwork); err != nil {
		return rule, err
	}
	if rule.To, err = resolveAddresses(given.DestinationAddressPrefix, given.DestinationAddressPrefixes,
		virtualNetwork); err != nil {
		return rule, err
	}
	if rule.FromPorts, err = resolvePorts(given.SourcePortRange, given.SourcePortRanges); err != nil {
		return rule, err
	}
	rule.ToPorts, err = resolvePorts(given.DestinationPortRange, given.DestinationPortRanges)
	return rule, err
}

func oneOrList(one *string, list []*string) ([]string, error) {
	if (value(one) == "") == (len(list) == 0) {
		return nil, invalid("SecurityRuleParameterContainsUnsupportedValue",
			"A rule needs either one value or a list for each address and port.")
	}
	if len(list) > 0 {
		return values(list...), nil
	}
	return []string{*one}, nil
}

func resolveAddresses(one *string, list []*string, virtualNetwork []netip.Prefix) (set world.Addresses, err error) {
	entries, err := oneOrList(one, list)
	if err != nil {
		return set, err
	}
	switch value(one) {
	case "*":
		return set, nil
	case "VirtualNetwork", "Internet":
		return world.Addresses{Ranges: virtualNetwork, Except: *one == "Internet"}, nil
	case "AzureLoadBalancer":
		entries = []string{world.Platform.String()}
	}
	for _, entry := range entries {
		if !strings.Contains(entry, "/") {
			entry += "/32"
		}
		ranges, err := parseRanges("SecurityRuleInvalidAddressPrefix", &entry)
		if err != nil {
			return set, err
		}
		if slices.ContainsFunc(set.Ranges, ranges[0].Overlaps) {
			return set, invalid("OverlappingSubnetsNotPermittedInSecurityRule",
				"%s overlaps another range of the rule.", entry)
		}
		set.Ranges = append(set.Ranges, ranges[0])
	}
	return set, nil
}

var portRange = regexp.MustCompile(`^\d{1,5}(-\d{1,5})?$`)

func resolvePorts(one *string, list []*string) ([]string, error) {
	entries, err := oneOrList(one, list)
	if err != nil || value(one) == "*" {
		return nil, err
	}
	for _, entry := range entries {
		if !portRange.MatchString(entry) {
			return nil, invalid("SecurityRuleInvalidPortRange", "'%s' is not a port or a range of ports.", entry)
		}
	}
	return entries, nil
}

// filter lists a group's rules for one direction, followed by Azure's defaults.
func filter(
	group *armnetwork.SecurityGroup, direction armnetwork.SecurityRuleDirection, virtualNetwork []netip.Prefix,
) []world.Rule {
	var list []world.Rule
	byPriority := func(a, b *armnetwork.SecurityRule) int {
		return cmp.Compare(*a.Properties.Priority, *b.Properties.Priority)
	}
	for _, given := range slices.SortedFunc(slices.Values(value(group.Properties).SecurityRules), byPriority) {
		if *given.Properties.Direction == direction {
			rule, _ := resolveRule(given.Properties, virtualNetwork) // It was checked when it was written.
			list = append(list, rule)
		}
	}
	inside := world.Addresses{Ranges: virtualNetwork}
	other := world.Rule{
		Allow: true,
		From:  world.Addresses{Ranges: []netip.Prefix{netip.PrefixFrom(world.Platform, 32)}},
	}
	if direction == armnetwork.SecurityRuleDirectionOutbound {
		other = world.Rule{Allow: true, To: world.Addresses{Ranges: virtualNetwork, Except: true}}
	}
	return append(list, world.Rule{Allow: true, From: inside, To: inside}, other, world.Rule{})
}
