package cloud

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

func hasStorageEndpoint(subnet *armnetwork.Subnet) bool {
	return subnet != nil && slices.ContainsFunc(subnet.Properties.ServiceEndpoints,
		func(endpoint *armnetwork.ServiceEndpointPropertiesFormat) bool {
			return strings.TrimSuffix(value(endpoint.Service), ".Global") == "Microsoft.Storage"
		})
}

// ruleRange is invalid for what Azure refuses: a private range, and a /31 or /32 written as one.
func ruleRange(rule *armstorage.IPRule) netip.Prefix {
	text := value(rule.IPAddressOrRange)
	prefix, _ := netip.ParsePrefix(text) // It may be an address.
	if prefix.Bits() > 30 {
		return netip.Prefix{}
	}
	if address, err := netip.ParseAddr(text); err == nil {
		prefix = netip.PrefixFrom(address, 32)
	}
	if prefix.Addr().IsPrivate() {
		return netip.Prefix{}
	}
	return prefix
}

func (c *Cloud) checkFirewall(rules *armstorage.NetworkRuleSet) error {
	for _, rule := range value(rules).IPRules {
		if !ruleRange(rule).IsValid() {
			return invalid("InvalidValuesForRequestParameters",
				"'%s' is not a public address, or a public range of /30 or larger.", value(rule.IPAddressOrRange))
		}
	}
	var seen []string
	for _, rule := range value(rules).VirtualNetworkRules {
		id := value(rule.VirtualNetworkResourceID)
		if !hasStorageEndpoint(c.subnet(&id)) || containsFold(seen, id) {
			return invalid("NetworkAclsValidationFailure",
				"The subnet %s is repeated, or lacks the service endpoint Microsoft.Storage.", id)
		}
		seen = append(seen, id)
	}
	return nil
}

// passesFirewall takes the deployer by its address, and a machine only by its subnet: address rules do not hold within
// the account's region.
func (c *Cloud) passesFirewall(account *armstorage.Account, caller principal) bool {
	rules := value(account.Properties.NetworkRuleSet)
	switch {
	case value(rules.DefaultAction) != armstorage.DefaultActionDeny:
		return true
	case caller.owner:
		return slices.ContainsFunc(rules.IPRules, func(rule *armstorage.IPRule) bool {
			return ruleRange(rule).Contains(world.Deployer)
		})
	}
	return hasStorageEndpoint(c.subnet(&caller.subnetID)) &&
		slices.ContainsFunc(rules.VirtualNetworkRules, func(rule *armstorage.VirtualNetworkRule) bool {
			return sameID(rule.VirtualNetworkResourceID, &caller.subnetID)
		})
}
