package cloud

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
)

func defineDNS() {
	const public, private = "Microsoft.Network/dnsZones", "Microsoft.Network/privateDnsZones"
	zoneName := regexp.MustCompile(`^[\w-]{1,63}(\.[\w-]{1,63})+$`)
	recordName := regexp.MustCompile(`^(@|[\w-]{1,63}(\.[\w-]{1,63})*)$`)
	define(public, rules[armdns.Zone]{name: zoneName, global: true})
	define(private, rules[armprivatedns.PrivateZone]{name: zoneName, global: true})
	define(private+"/virtualNetworkLinks", rules[armprivatedns.VirtualNetworkLink]{name: networkName, global: true})
	define(public+"/A", rules[armdns.RecordSet]{
		name:   recordName,
		global: true,
		admit: func(_ *change, _, set *armdns.RecordSet) error {
			given := ensure(&set.Properties)
			if len(given.ARecords) != 1 {
				return unsupported("record sets of other than one address")
			}
			return checkRecord(given.TTL, given.Metadata, given.ARecords[0].IPv4Address)
		},
	})
	define(private+"/A", rules[armprivatedns.RecordSet]{
		name:   recordName,
		global: true,
		admit: func(_ *change, _, set *armprivatedns.RecordSet) error {
			given := ensure(&set.Properties)
			if len(given.ARecords) != 1 {
				return unsupported("record sets of other than one address")
			}
			return checkRecord(given.TTL, given.Metadata, given.ARecords[0].IPv4Address)
		},
	})
}

func checkRecord(ttl *int64, metadata map[string]*string, address *string) error {
	if parsed, err := netip.ParseAddr(value(address)); err != nil || !parsed.Is4() || ttl == nil {
		return invalid("BadRequest", "An A record needs a TTL and an IPv4 address.")
	}
	for key := range metadata {
		if !metadataName.MatchString(key) {
			return invalid("BadRequest",
				"The metadata key '%s' has other than lower-case letters, digits and underscores.", key)
		}
	}
	return nil
}

func recordHost(id string) string {
	return strings.ToLower(strings.TrimPrefix(lastSegment(id)+"."+lastSegment(parentID(id)), "@."))
}

// names returns what resolves in a virtual network or, with "", on the internet.
func (c *Cloud) names(vnetID string) map[string]netip.Addr {
	names := map[string]netip.Addr{}
	for _, set := range all[armdns.RecordSet](c, subscription) {
		names[recordHost(*set.ID)] = netip.MustParseAddr(*set.Properties.ARecords[0].IPv4Address)
	}
	for _, link := range all[armprivatedns.VirtualNetworkLink](c, subscription) {
		if sameID(value(value(link.Properties).VirtualNetwork).ID, &vnetID) {
			for _, set := range all[armprivatedns.RecordSet](c, parentID(*link.ID)) {
				names[recordHost(*set.ID)] = netip.MustParseAddr(*set.Properties.ARecords[0].IPv4Address)
			}
		}
	}
	return names
}

// Resolve looks a name up in the public zones.
func (c *Cloud) Resolve(host string) (address netip.Addr, found bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	address, found = c.names("")[strings.ToLower(host)]
	return address, found
}
