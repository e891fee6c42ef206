package spec

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Addresses are the control plane's, in its subnet.
type Addresses struct {
	// API is the internal load balancer's.
	API netip.Addr
	// Members has one for each member that there may come to be.
	Members []netip.Addr
}

// AddressesIn returns the addresses that resolved settings come to in a subnet. Unless they say otherwise, the API
// takes the first one that Azure does not keep for itself, and the members the next five.
func (c ControlPlane) AddressesIn(subnetCIDR string, api API) (Addresses, error) {
	return resolved(Addresses{}, "", func(found *Addresses, at place) { *found = c.addressesIn(at, subnetCIDR, api) })
}

func (c ControlPlane) addressesIn(at place, subnetCIDR string, api API) (found Addresses) {
	subnet := parseRange(at.key("SubnetCIDR"), subnetCIDR, 8, smallestSubnetBits)
	if !subnet.IsValid() {
		return found
	}
	first := subnet.Addr().Next().Next().Next().Next()
	take := func(at place, text string) netip.Addr {
		address, err := netip.ParseAddr(text)
		switch {
		case err != nil || !address.Is4(): // That has been refused.
		case address.Less(first) || !subnet.Contains(address.Next()):
			at.refuse(text,
				fmt.Sprintf("use an address of the control plane's subnet, %s, other than its first four and its last",
					subnetCIDR))
		case address == found.API || slices.Contains(found.Members, address):
			at.refuse(text,
				"the API or another node has this address; give api.privateAddress and controlPlane.addresses "+
					"that all differ")
		}
		return address
	}
	members := c.Addresses
	for next := first.Next(); len(c.Addresses) == 0 && len(members) < naming.MaxMembers; next = next.Next() {
		members = append(members, next.String())
	}
	found.API = take(at.key("api").key("privateAddress"), cmp.Or(api.PrivateAddress, first.String()))
	for i, text := range members {
		found.Members = append(found.Members, take(at.key("controlPlane").key("addresses").index(i), text))
	}
	return found
}

func (c ControlPlane) checkAddresses(at place) {
	if given := len(c.Addresses); given > naming.MaxMembers || (given > 0 && given < c.Count) {
		at.refuse(strconv.Itoa(given)+" addresses",
			"give one for each control-plane node, and up to 5 so that the control plane can grow")
	}
	for i, text := range c.Addresses {
		checkAddress(at.index(i), text)
	}
}

func checkAddress(at place, text string) {
	if address, err := netip.ParseAddr(text); err != nil || !address.Is4() {
		at.refuse(text, "give an IPv4 address, such as 10.0.0.10")
	}
}
