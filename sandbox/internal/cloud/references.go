package cloud

import (
	"cmp"
	"net/http"
	"strings"
)

// link is what it takes to refer to a type, and the refusal to delete one that is referred to.
type link struct{ action, inUseCode string }

var links = map[string]link{
	"microsoft.network/virtualnetworks": {
		"joinLoadBalancer/action", "InUseVirtualNetworkCannotBeDeleted",
	},
	"microsoft.network/virtualnetworks/subnets":           {"join/action", "InUseSubnetCannotBeDeleted"},
	"microsoft.network/networksecuritygroups":             {"join/action", "InUseNetworkSecurityGroupCannotBeDeleted"},
	"microsoft.network/routetables":                       {"join/action", "InUseRouteTableCannotBeDeleted"},
	"microsoft.network/natgateways":                       {"join/action", "CannotDeleteNatGatewayAssociatedToSubnet"},
	"microsoft.network/publicipaddresses":                 {"join/action", "PublicIPAddressCannotBeDeleted"},
	"microsoft.network/networkinterfaces":                 {"join/action", "NicInUse"},
	"microsoft.network/loadbalancers/backendaddresspools": {"join/action", "LoadBalancerBackendAddressPoolInUse"},
	"microsoft.compute/disks":                             {"write", "OperationNotAllowed"},
	"microsoft.compute/availabilitysets":                  {"read", "OperationNotAllowed"},
	"microsoft.compute/images":                            {"read", ""},
	"microsoft.compute/galleries/images/versions":         {"read", ""},
	"microsoft.compute/diskencryptionsets":                {"read", ""},
	"microsoft.keyvault/vaults":                           {"deploy/action", ""},
	"microsoft.managedidentity/userassignedidentities":    {"assign/action", ""}, // Azure deletes one that is in use.
}

var inUseByScaleSet = map[string]string{
	"InUseNetworkSecurityGroupCannotBeDeleted": "NetworkSecurityGroupInUseByVirtualMachineScaleSet",
	"LoadBalancerBackendAddressPoolInUse":      "LoadBalancerInUseByVirtualMachineScaleSet",
}

// checkReferences makes sure that all a resource names exists, is in its region, and may be used by the caller.
func (c *Cloud) checkReferences(caller principal, written *record, doc document) error {
	own := childIDs(written.kind, doc)
	for _, id := range references(doc) {
		if strings.EqualFold(id, written.id) || containsFold(own, id) {
			continue
		}
		if isWithin(id, written.id) || !c.exists(id) {
			return invalid("InvalidResourceReference", "Resource %s referenced by resource %s was not found.", id,
				written.id)
		}
		target := c.find(id)
		if target == nil {
			target = c.find(parentID(id))
		}
		resourceType := parsePath(id).resourceType
		needed := links[strings.ToLower(resourceType)]
		if region := text(toDocument(target.model), "location"); needed.inUseCode != "" && !written.kind.global &&
			region != text(doc, "location") {
			return invalid("InvalidResourceReference",
				"Resource %s referenced by resource %s is in another region, %s.", id, written.id, region)
		}
		if needed.action != "" {
			if err := c.authorizeLinked(caller, written.id, resourceType+"/"+needed.action, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cloud) authorizeLinked(caller principal, written, action, linked string) error {
	if c.authorize(caller, action, linked) == nil {
		return nil
	}
	return refuse(http.StatusForbidden, "LinkedAuthorizationFailed",
		"The client '%s' may write %s, but may not perform '%s' on the linked scope '%s'.", caller.id, written, action,
		linked)
}

// checkUnused refuses if anything outside the scope of except refers to id or to what is below it.
func (c *Cloud) checkUnused(id, except string) error {
	for _, user := range c.under(subscription) {
		if isWithin(user.id, except) {
			continue
		}
		for _, used := range references(toDocument(user.model)) {
			if code := links[strings.ToLower(parsePath(used).resourceType)].inUseCode; code != "" && isWithin(used, id) {
				if user.kind.resourceType == scaleSetType {
					code = cmp.Or(inUseByScaleSet[code], code)
				}
				status := http.StatusBadRequest
				if code == "OperationNotAllowed" {
					status = http.StatusConflict
				}
				return refuse(status, code, "%s is in use by %s and cannot be deleted.", used, user.id)
			}
		}
	}
	return nil
}

func containsFold(list []string, wanted string) bool {
	for _, entry := range list {
		if strings.EqualFold(entry, wanted) {
			return true
		}
	}
	return false
}
