package cloud

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSubscriptionsTerms(t *testing.T) {
	const role = "/providers/Microsoft.Authorization/roleDefinitions/00000000-0000-4000-8000-000000000001"
	const roleBody = `"properties": {"roleName": "r", "assignableScopes": ["` + group + `"], "permissions": [{"actions": ["*/read"]}]}`
	// The estate has a VM and three instances, of two cores each.
	grown, shrunk := `"sku": {"capacity": 4}`, `"sku": {"capacity": 2}`
	spot := strings.Replace(located(setBody), `"virtualMachineProfile": {`, `"virtualMachineProfile": {"priority": "Spot", "evictionPolicy": "Delete",`, 1)
	for _, each := range []struct {
		terms                     Terms
		code, method, id, members string
	}{
		{Terms{Quotas: map[string]int{"cores": 10}}, "", "PATCH", set, grown},
		{Terms{Quotas: map[string]int{"cores": 9}}, "OperationNotAllowed", "PATCH", set, grown},
		{Terms{IsNew: true}, "OperationNotAllowed", "PATCH", set, grown},
		{Terms{IsNew: true}, "", "PATCH", set, shrunk},
		{Terms{Quotas: map[string]int{"cores": 0}}, "", "PUT", set + "2", spot},
		{Terms{Quotas: map[string]int{"lowPriorityCores": 5}}, "OperationNotAllowed", "PUT", set + "2", spot},
		{Terms{IsNew: true}, "", "PUT", group + "2", located("")},
		{Terms{IsNew: true}, "RequestDisallowedByAzure", "PUT", network + "routeTables/r", located("")},
		{Terms{RequiredTag: "team"}, "RequestDisallowedByPolicy", "PUT", network + "routeTables/r", located("")},
		{Terms{RequiredTag: "team"}, "RequestDisallowedByPolicy", "PATCH", disk, `"tags": {"other": ""}`},
		{Terms{RequiredTag: "team"}, "", "PUT", network + "routeTables/r", located(`"tags": {"Team": "a"}`)},
		{Terms{Deployer: Contributor}, "AuthorizationFailed", "PUT", group + role, roleBody},
		{Terms{Deployer: GroupOwner}, "", "PUT", group + role, roleBody},
		{Terms{Deployer: GroupOwner}, "AuthorizationFailed", "DELETE", group + role, ""},
	} {
		c := estate(t)
		c.SetTerms(each.terms)
		answer, code := c.call(each.method, each.id, each.members)
		assert.Equal(t, each.code, code, "%+v: %v", each, answer)
	}
}
