package spec

import (
	"net/netip"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// StateStore closes the storage account to all but the cluster's subnets and those listed here. With
// both lists empty, any network may call it. The deployer must be listed.
type StateStore struct {
	// AllowedCIDRs are public CIDRs that pass the firewall, which either list turns on. Azure does not apply them
	// within the account's own region.
	AllowedCIDRs []string `json:"allowedCIDRs"`
	// AllowedSubnetIDs are subnets that pass it. They need the service endpoint Microsoft.Storage.
	AllowedSubnetIDs []string `json:"allowedSubnetIds"`
}

// HasFirewall reports whether the account is closed to those that are not listed.
func (s StateStore) HasFirewall() bool { return len(s.AllowedCIDRs)+len(s.AllowedSubnetIDs) > 0 }

// Validate checks every rule.
func (s StateStore) Validate() error {
	_, err := resolved(s, "stateStore", func(s *StateStore, at place) { s.check(at) })
	return err
}

func (s StateStore) check(at place) {
	checkSources(at.key("allowedCIDRs"), s.AllowedCIDRs)
	for i, cidr := range s.AllowedCIDRs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil && prefix.Addr().IsPrivate() {
			at.key("allowedCIDRs").index(i).refuse(cidr,
				"Azure takes only public ranges here; list a private one's subnet in allowedSubnetIds")
		}
	}
	for i, id := range s.AllowedSubnetIDs {
		parseID(at.key("allowedSubnetIds").index(i), id, naming.Subnet)
	}
}
