package azure

import (
	"context"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
)

// The cloud controller starts the name of all that it makes for a Service with "a" and most of the Service's UID.
var serviceMark = regexp.MustCompile(`^a[0-9a-f]{31}`)

// owners are the UIDs of the Services that exist.
type owners []string

func (o owners) hasLost(name *string) bool {
	mark := serviceMark.FindString(value(name))
	return mark != "" && !slices.ContainsFunc(o, func(uid string) bool {
		return strings.HasPrefix("a"+strings.ReplaceAll(uid, "-", ""), mark)
	})
}

// RemoveOrphans deletes what the cloud controller has made for Services that are gone without its knowing, as after a
// restore. It fails if another writes meanwhile, and can be run again.
func (f *Fleet) RemoveOrphans(ctx context.Context, serviceUIDs func() ([]string, error)) error {
	var balancers []*armnetwork.LoadBalancer
	var addresses []*armnetwork.PublicIPAddress
	err := eachPage(ctx, f.balancers.NewListPager(f.group, nil), func(page armnetwork.LoadBalancersClientListResponse) {
		balancers = append(balancers, page.Value...)
	})
	if err == nil {
		err = eachPage(ctx, f.publicIPs.NewListPager(f.group, nil), func(page armnetwork.PublicIPAddressesClientListResponse) {
			addresses = append(addresses, page.Value...)
		})
	}
	if err != nil {
		return err
	}
	// Listed last, they include every Service that has anything above.
	live, err := serviceUIDs()
	if err != nil {
		return err
	}
	var inUse []string
	for _, balancer := range balancers {
		if err := f.pruneBalancer(ctx, balancer, live); err != nil {
			return err
		}
		for _, frontend := range balancer.Properties.FrontendIPConfigurations {
			inUse = append(inUse, strings.ToLower(value(value(value(frontend.Properties).PublicIPAddress).ID)))
		}
	}
	for _, address := range addresses {
		mark, isOwn := strings.CutPrefix(value(address.Name), f.cluster+"-")
		if !isOwn || !owners(live).hasLost(&mark) || slices.Contains(inUse, strings.ToLower(value(address.ID))) {
			continue
		}
		slog.Info("deleting an address that no Service owns", "name", *address.Name)
		poller, err := f.publicIPs.BeginDelete(ctx, f.group, *address.Name, nil)
		if _, err := await(ctx, poller, err); err != nil {
			return err
		}
	}
	return nil
}

// prune takes the lost Services' parts out of a load balancer, and returns the frontends among them.
func (o owners) prune(
	balancer *armnetwork.LoadBalancerPropertiesFormat,
) (lost []*armnetwork.FrontendIPConfiguration, changed bool) {
	parts := func() int {
		return len(balancer.LoadBalancingRules) + len(balancer.Probes) + len(balancer.FrontendIPConfigurations)
	}
	before := parts()
	balancer.LoadBalancingRules = slices.DeleteFunc(balancer.LoadBalancingRules,
		func(rule *armnetwork.LoadBalancingRule) bool { return o.hasLost(rule.Name) })
	balancer.Probes = slices.DeleteFunc(balancer.Probes, func(probe *armnetwork.Probe) bool { return o.hasLost(probe.Name) })
	balancer.FrontendIPConfigurations = slices.DeleteFunc(balancer.FrontendIPConfigurations,
		func(frontend *armnetwork.FrontendIPConfiguration) bool {
			// Services that share an address use the frontend of the first.
			isShared := slices.ContainsFunc(balancer.LoadBalancingRules, func(rule *armnetwork.LoadBalancingRule) bool {
				return strings.EqualFold(value(value(value(rule.Properties).FrontendIPConfiguration).ID), value(frontend.ID))
			})
			if isShared || !o.hasLost(frontend.Name) {
				return false
			}
			lost = append(lost, frontend)
			return true
		})
	return lost, parts() != before
}

func (f *Fleet) pruneBalancer(ctx context.Context, balancer *armnetwork.LoadBalancer, live owners) error {
	lost, changed := live.prune(balancer.Properties)
	if !changed {
		return nil
	}
	slog.Info("removing what no Service owns", "loadBalancer", *balancer.Name)
	// The rules go first, since only the frontends tell which addresses they are for.
	if err := f.closeFrontends(ctx, lost); err != nil {
		return err
	}
	guarded := withETag(ctx, balancer.Etag)
	if len(balancer.Properties.FrontendIPConfigurations) == 0 {
		poller, err := f.balancers.BeginDelete(guarded, f.group, *balancer.Name, nil)
		_, err = await(ctx, poller, err)
		return err
	}
	poller, err := f.balancers.BeginCreateOrUpdate(guarded, f.group, *balancer.Name, *balancer, nil)
	_, err = await(ctx, poller, err)
	return err
}

func (f *Fleet) closeFrontends(ctx context.Context, frontends []*armnetwork.FrontendIPConfiguration) error {
	var addresses []string
	for _, frontend := range frontends {
		address, err := f.addressOf(ctx, value(frontend.Properties))
		if err != nil {
			return err
		}
		addresses = append(addresses, address)
	}
	group, err := f.securityGroups.Get(ctx, f.group, f.securityGroup, nil)
	if err != nil || !dropDestinations(group.Properties, addresses) {
		return err
	}
	poller, err := f.securityGroups.BeginCreateOrUpdate(withETag(ctx, group.Etag), f.group, f.securityGroup,
		group.SecurityGroup, nil)
	_, err = await(ctx, poller, err)
	return err
}

func (f *Fleet) addressOf(ctx context.Context, frontend armnetwork.FrontendIPConfigurationPropertiesFormat) (string, error) {
	if frontend.PublicIPAddress == nil {
		return value(frontend.PrivateIPAddress), nil
	}
	id, err := arm.ParseResourceID(value(frontend.PublicIPAddress.ID))
	if err != nil {
		return "", err
	}
	public, err := f.publicIPs.Get(ctx, id.ResourceGroupName, id.Name, nil)
	return value(value(public.Properties).IPAddress), err
}

// dropDestinations takes addresses out of the cloud controller's rules, and drops a rule that has no other.
func dropDestinations(group *armnetwork.SecurityGroupPropertiesFormat, addresses []string) (changed bool) {
	isLost := func(prefix *string) bool { return prefix != nil && slices.Contains(addresses, *prefix) }
	group.SecurityRules = slices.DeleteFunc(group.SecurityRules, func(rule *armnetwork.SecurityRule) bool {
		given := rule.Properties
		if !strings.HasPrefix(value(rule.Name), "k8s-azure-lb_") ||
			(!isLost(given.DestinationAddressPrefix) && !slices.ContainsFunc(given.DestinationAddressPrefixes, isLost)) {
			return false
		}
		changed, given.DestinationAddressPrefixes = true, slices.DeleteFunc(given.DestinationAddressPrefixes, isLost)
		return len(given.DestinationAddressPrefixes) == 0
	})
	return changed
}

func withETag(ctx context.Context, etag *string) context.Context {
	return policy.WithHTTPHeader(ctx, http.Header{"If-Match": {value(etag)}})
}
