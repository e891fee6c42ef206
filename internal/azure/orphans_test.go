package azure

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/stretchr/testify/assert"
)

func TestOnlyWhatNoServiceOwnsIsPruned(t *testing.T) {
	const (
		liveUID            = "11111111-2222-4333-8444-555555555555"
		live, lost, shared = "a1111111122224333844455555555555", "a0000000000000000000000000000000", "afffffffffffffffffffffffffffffff"
	)
	var balancer armnetwork.LoadBalancerPropertiesFormat
	for _, name := range []string{live, lost, shared, "mine"} {
		balancer.FrontendIPConfigurations = append(balancer.FrontendIPConfigurations,
			&armnetwork.FrontendIPConfiguration{Name: &name, ID: &name})
		balancer.Probes = append(balancer.Probes, &armnetwork.Probe{Name: new(name + "-TCP-80")})
	}
	for rule, frontend := range map[string]string{lost + "-TCP-80": lost, shared + "-TCP-80": shared, live + "-TCP-81": shared} {
		balancer.LoadBalancingRules = append(balancer.LoadBalancingRules, &armnetwork.LoadBalancingRule{
			Name:       &rule,
			Properties: &armnetwork.LoadBalancingRulePropertiesFormat{FrontendIPConfiguration: &armnetwork.SubResource{ID: &frontend}},
		})
	}
	frontends, changed := owners{liveUID}.prune(&balancer)
	assert.True(t, changed)
	assert.Equal(t, []*armnetwork.FrontendIPConfiguration{{Name: new(lost), ID: new(lost)}}, frontends)
	assert.Equal(t, []*armnetwork.Probe{{Name: new(live + "-TCP-80")}, {Name: new("mine-TCP-80")}}, balancer.Probes)
	assert.Len(t, balancer.LoadBalancingRules, 1)
	_, changed = owners{liveUID}.prune(&balancer)
	assert.False(t, changed)
}

func TestALostAddressLeavesTheControllersRules(t *testing.T) {
	rule := func(name string, destinations ...string) *armnetwork.SecurityRule {
		return &armnetwork.SecurityRule{
			Name:       &name,
			Properties: &armnetwork.SecurityRulePropertiesFormat{DestinationAddressPrefixes: to.SliceOfPtrs(destinations...)},
		}
	}
	group := armnetwork.SecurityGroupPropertiesFormat{SecurityRules: []*armnetwork.SecurityRule{
		rule("k8s-azure-lb_allow_1", "lost"), rule("k8s-azure-lb_allow_2", "lost", "live"), rule("mine", "lost"),
	}}
	assert.True(t, dropDestinations(&group, []string{"lost"}))
	assert.Equal(t, []*armnetwork.SecurityRule{rule("k8s-azure-lb_allow_2", "live"), rule("mine", "lost")}, group.SecurityRules)
	assert.False(t, dropDestinations(&group, []string{"lost"}))
}
