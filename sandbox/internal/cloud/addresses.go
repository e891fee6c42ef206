package cloud

import (
	"net/http"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
)

// assignAddress checks the address that owner asks for or, if it asks for none, gives it the first free one.
func (c *Cloud) assignAddress(owner string, subnetID *string, address **string, alsoTaken []string) error {
	subnet := c.subnet(subnetID)
	if subnet == nil {
		return invalid("SubnetIsRequired", "%s needs a subnet.", owner)
	}
	taken := map[string]bool{}
	for _, other := range alsoTaken {
		taken[other] = true
	}
	for _, nic := range all[armnetwork.Interface](c, subscription) {
		if config := ipConfig(nic); !sameID(nic.ID, &owner) && sameID(config.Subnet.ID, subnetID) {
			taken[*config.PrivateIPAddress] = true
		}
	}
	for _, balancer := range all[armnetwork.LoadBalancer](c, subscription) {
		for _, frontend := range balancer.Properties.FrontendIPConfigurations {
			if !sameID(balancer.ID, &owner) && sameID(value(frontend.Properties.Subnet).ID, subnetID) {
				taken[*frontend.Properties.PrivateIPAddress] = true
			}
		}
	}

	// Azure keeps the first four addresses and the last.
	space := subnetRange(subnet)
	first := space.Addr().Next().Next().Next().Next()
	usable := func(candidate netip.Addr) bool { return !candidate.Less(first) && space.Contains(candidate.Next()) }
	if *address == nil {
		for candidate := first; usable(candidate); candidate = candidate.Next() {
			if !taken[candidate.String()] {
				*address = new(candidate.String())
				return nil
			}
		}
		return invalid("SubnetIsFull", "Subnet %s has no free address.", *subnetID)
	}
	if wanted, err := netip.ParseAddr(**address); err != nil || !usable(wanted) {
		return invalid("PrivateIPAddressNotInSubnet", "%s is reserved, or outside %s.", **address, space)
	}
	if taken[**address] {
		return invalid("PrivateIPAddressInUse", "%s is already in use.", **address)
	}
	return nil
}

func (c *Cloud) checkAvailability(request call) (reply, error) {
	vnet, address := get[armnetwork.VirtualNetwork](c, &request.id), new(request.query.Get("ipAddress"))
	if vnet == nil {
		return reply{}, notFound(request.id)
	}
	available := slices.ContainsFunc(vnet.Properties.Subnets, func(subnet *armnetwork.Subnet) bool {
		return c.assignAddress("", subnet.ID, &address, nil) == nil
	})
	return reply{status: http.StatusOK, body: armnetwork.IPAddressAvailabilityResult{Available: &available}}, nil
}
