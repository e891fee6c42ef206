package spec

import (
	"encoding/binary"
	"fmt"
	"net/netip"
)

// addressRange is a parsed setting. Its prefix is invalid if the setting was refused.
type addressRange struct {
	netip.Prefix
	at place
}

func parseRange(at place, cidr string, widest, narrowest int) addressRange {
	prefix, err := netip.ParsePrefix(cidr)
	switch {
	case err != nil || !prefix.Addr().Is4():
		at.refuse(cidr, "give an IPv4 range, such as 10.0.0.0/16, or 203.0.113.7/32 for one address")
	case prefix != prefix.Masked():
		at.refuse(cidr, "give the range by its first address, "+prefix.Masked().String())
	case prefix.Bits() < widest || prefix.Bits() > narrowest:
		at.refuse(cidr, fmt.Sprintf("use a prefix length from /%d to /%d", widest, narrowest))
	default:
		return addressRange{prefix, at}
	}
	return addressRange{}
}

var reservedRanges = []string{"0.0.0.0/8", "127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16", "224.0.0.0/3"}

func parseUsableRange(at place, cidr string, widest, narrowest int) addressRange {
	parsed := parseRange(at, cidr, widest, narrowest)
	for _, reserved := range reservedRanges {
		if parsed.Overlaps(netip.MustParsePrefix(reserved)) {
			at.refuse(cidr, "Azure reserves "+reserved+"; use a private range")
			return addressRange{}
		}
	}
	return parsed
}

func checkDisjoint(ranges []addressRange) {
	for i, later := range ranges {
		for _, earlier := range ranges[:i] {
			if later.Overlaps(earlier.Prefix) {
				later.at.refuse(later.String(),
					fmt.Sprintf("it overlaps %s, %s; change one of them", earlier.at.path, earlier.Prefix))
				break
			}
		}
	}
}

func midpoint(prefix netip.Prefix) netip.Addr {
	octets := prefix.Addr().As4()
	binary.BigEndian.PutUint32(octets[:], binary.BigEndian.Uint32(octets[:])|1<<(31-prefix.Bits()))
	return netip.AddrFrom4(octets)
}
