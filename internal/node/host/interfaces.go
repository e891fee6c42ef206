package host

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
)

// FindInterface returns the index of the one that has an address, and the address with the length of its subnet.
func FindInterface(address netip.Addr) (index int, inSubnet netip.Prefix, err error) {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		addresses, _ := each.Addrs() // One that has just gone has none.
		for _, held := range addresses {
			if prefix, _ := netip.ParsePrefix(held.String()); prefix.Addr() == address {
				return each.Index, prefix, nil
			}
		}
	}
	return 0, inSubnet, errors.Join(fmt.Errorf("no interface has the address %s", address), err)
}
