package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
)

// balancedPort is a port of the members and the HTTPS path that says whether it is in service.
type balancedPort struct {
	name       string
	number     int
	healthPath string
}

var (
	apiPort  = balancedPort{"api", layout.APIPort, "/readyz"}
	joinPort = balancedPort{"join", layout.JoinPort, "/healthz"}
)

const frontendName, backendName = "api", "members"

// loadBalancers carry the API: the internal one, and a public one unless the API is private.
type loadBalancers struct {
	// addresses has the public one first.
	addresses pulumi.StringArray
	// backendPools are those that members join.
	backendPools network.BackendAddressPoolArray
}

func (b *loadBalancers) mainAddress() pulumi.StringOutput { return b.addresses[0].ToStringOutput() }

func newLoadBalancers(ctx *pulumi.Context, s planeScope) (b loadBalancers, err error) {
	// A frontend is in one zone or in all three, and should outlive any.
	var zones []int
	if len(s.args.Spec.Zones) > 0 {
		zones = []int{1, 2, 3}
	}
	err = b.add(ctx, s, arm.InternalBalancer, network.FrontendIPConfigurationArgs{
		Subnet:                    network.SubnetTypeArgs{Id: s.args.SubnetID},
		PrivateIPAllocationMethod: pulumi.String("Static"),
		PrivateIPAddress:          s.internalAddress(),
		Zones:                     zoneList(zones),
	}, apiPort, joinPort)
	b.addresses = pulumi.StringArray{s.internalAddress()}
	if err != nil || s.args.Common.API.Access == spec.Private {
		return b, err
	}

	public, err := newPublicIP(ctx, s.name+"-api", s.args.Placement, zones, s.parent, s.args.Common.Protect)
	if err != nil {
		return b, err
	}
	b.addresses = append(pulumi.StringArray{public.address}, b.addresses...)
	err = b.add(ctx, s, arm.PublicBalancer, network.FrontendIPConfigurationArgs{
		PublicIPAddress: network.PublicIPAddressTypeArgs{Id: public.ID()},
	}, apiPort)
	return b, err
}

func (b *loadBalancers) add(
	ctx *pulumi.Context, s planeScope, kind string, frontend network.FrontendIPConfigurationArgs, ports ...balancedPort,
) error {
	at, name := s.args.Placement, arm.BalancerName(s.args.Common.Name, kind)
	// Rules refer to their siblings by ID before the load balancer has one.
	sibling := func(path string) network.SubResourceArgs {
		return network.SubResourceArgs{
			Id: pulumi.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/loadBalancers/%s/%s",
				s.subscriptionID, at.ResourceGroupName, name, path),
		}
	}
	var probes network.ProbeArray
	var rules network.LoadBalancingRuleArray
	for _, port := range ports {
		probes = append(probes, network.ProbeArgs{
			Name:              pulumi.String(port.name),
			Protocol:          pulumi.String("Https"),
			Port:              pulumi.Int(port.number),
			RequestPath:       pulumi.String(port.healthPath),
			IntervalInSeconds: pulumi.Int(5),
			ProbeThreshold:    pulumi.Int(1),
		})
		rules = append(rules, network.LoadBalancingRuleArgs{
			Name:                    pulumi.String(port.name),
			Protocol:                pulumi.String("Tcp"),
			FrontendPort:            pulumi.Int(port.number),
			BackendPort:             pulumi.Int(port.number),
			FrontendIPConfiguration: sibling("frontendIPConfigurations/" + frontendName),
			BackendAddressPool:      sibling("backendAddressPools/" + backendName),
			Probe:                   sibling("probes/" + port.name),
			// Watches and exec sessions are quiet for long; when one is cut, its client should hear of it.
			IdleTimeoutInMinutes: pulumi.Int(30),
			EnableTcpReset:       pulumi.Bool(true),
			DisableOutboundSnat:  pulumi.Bool(true),
		})
	}
	frontend.Name = pulumi.String(frontendName)
	balancer, err := network.NewLoadBalancer(ctx, s.name+"-"+kind, &network.LoadBalancerArgs{
		ResourceGroupName:        at.ResourceGroupName,
		Location:                 at.Location,
		Tags:                     at.tags(),
		LoadBalancerName:         pulumi.String(name),
		Sku:                      network.LoadBalancerSkuArgs{Name: pulumi.String("Standard")},
		FrontendIPConfigurations: network.FrontendIPConfigurationArray{frontend},
		BackendAddressPools: network.BackendAddressPoolArray{network.BackendAddressPoolArgs{
			Name: pulumi.String(backendName),
		}},
		Probes:             probes,
		LoadBalancingRules: rules,
		// Azure lists the NICs that join a pool, which a refresh would take for drift.
	}, s.parent, pulumi.IgnoreChanges([]string{"backendAddressPools"}))
	if err != nil {
		return err
	}
	b.backendPools = append(b.backendPools, network.BackendAddressPoolArgs{
		Id: pulumi.Sprintf("%s/backendAddressPools/%s", balancer.ID(), backendName),
	})
	return nil
}
