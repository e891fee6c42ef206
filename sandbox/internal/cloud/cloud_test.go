package cloud

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	group   = subscription + "/resourceGroups/g"
	network = group + "/providers/Microsoft.Network/"
	compute = group + "/providers/Microsoft.Compute/"
	subnet  = network + "virtualNetworks/net/subnets/a"
	nic     = network + "networkInterfaces/nic"
	vm      = compute + "virtualMachines/vm"
	set     = compute + "virtualMachineScaleSets/set"
	disk    = compute + "disks/d"
	user    = group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/user"

	signIn = `"adminUsername": "me", "linuxConfiguration": {"ssh": {"publicKeys": [{"path": "/home/me/.ssh/authorized_keys",
		"keyData": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}]}}`
	image = `"imageReference": {"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "1.0.0"}`

	nicBody = `"properties": {"ipConfigurations": [{"name": "a", "properties": {"subnet": {"id": "` + subnet +
		`"}, "privateIPAllocationMethod": "Static", "privateIPAddress": "10.0.0.4"}}]}`
	diskBody = `"zones": ["1"], "sku": {"name": "Premium_LRS"}, "properties": {"diskSizeGB": 8, "creationData": {"createOption": "Empty"}}`
	vmBody   = `"zones": ["1"], "properties": {"hardwareProfile": {"vmSize": "Standard_D2s_v5"}, "osProfile": {"computerName": "vm", ` + signIn + `},
		"networkProfile": {"networkInterfaces": [{"id": "` + nic + `"}]}, "storageProfile": {` + image +
		`, "osDisk": {"deleteOption": "Delete"},
		"dataDisks": [{"lun": 0, "createOption": "Attach", "managedDisk": {"id": "` + disk + `"}}]}}`
	setBody = `"sku": {"name": "Standard_D2s_v5", "capacity": 3}, "properties": {"orchestrationMode": "Uniform", "overprovision": false, "upgradePolicy": {"mode": "Manual"},
		"virtualMachineProfile": {"osProfile": {"computerNamePrefix": "set", ` + signIn + `}, "storageProfile": {` +
		image + `}, "networkProfile": {"networkInterfaceConfigurations":
		[{"name": "a", "properties": {"ipConfigurations": [{"name": "a", "properties": {"subnet": {"id": "` + subnet +
		`"}}}]}}]}}}`
)

// caller is the deployer unless it has a token.
type caller struct {
	*Cloud
	t     *testing.T
	token string
}

// call returns the reply, and the code of a refusal. members are those of the body, without braces.
func (c caller) call(method, id, members string) (document, string) {
	request := httptest.NewRequestWithContext(c.t.Context(), method, id+"?api-version=1",
		strings.NewReader("{"+members+"}"))
	if request.Header.Set("Authorization", "Bearer "+c.token); c.token == "" {
		request = AsDeployer(request)
	}
	answer := httptest.NewRecorder()
	c.ServeManagement(answer, request)
	var body document
	_ = json.Unmarshal(answer.Body.Bytes(), &body) // Some replies are empty.
	code, _ := at(body, "error.code").(string)
	return body, code
}

func located(members string) string {
	return strings.TrimSuffix(`"location": "westeurope",`+members, ",")
}

func (c caller) must(method, id, members string) document {
	c.t.Helper()
	body, code := c.call(method, id, members)
	require.Empty(c.t, code, "%s %s: %v", method, id, body)
	return body
}

func estate(t *testing.T) caller {
	c := caller{Cloud: New(), t: t}
	for _, resource := range [][2]string{
		{group, ""},
		{
			network + "virtualNetworks/net",
			`"properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}, "subnets": [{"name": "a", "properties": {"addressPrefix": "10.0.0.0/24"}}]}`,
		},
		{nic, nicBody}, {disk, diskBody}, {vm, vmBody}, {set, setBody}, {user, ""},
	} {
		c.must(http.MethodPut, resource[0], located(resource[1]))
	}
	return c
}

func TestItRefusesWhatAzureRefuses(t *testing.T) {
	edit := strings.Replace
	rule := func(name string, priority int) string {
		return fmt.Sprintf(
			`{"name": %q, "properties": {"priority": %d, "access": "Allow", "direction": "Inbound", "protocol": "*",
			"sourceAddressPrefix": "*", "destinationAddressPrefix": "*", "sourcePortRange": "*", "destinationPortRange": "*"}}`, name, priority)
	}
	const account = group + "/providers/Microsoft.Storage/storageAccounts/closed"
	firewalled := func(rules string) string {
		return located(
			`"kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "properties": {"networkAcls": {"defaultAction": "Deny", ` + rules + "}}")
	}
	for _, c := range []struct{ code, method, id, members string }{
		{"LocationRequired", "PUT", network + "routeTables/r", ""},
		{"ResourceGroupNotFound", "PUT", edit(network, "/g/", "/none/", 1) + "routeTables/r", located("")},
		{"InvalidResourceName", "PUT", group + "/providers/Microsoft.Storage/storageAccounts/Upper", located("")},
		{"InvalidRequestContent", "PUT", network + "routeTables/r", located(`"properties": {"rootes": []}`)},
		{"InvalidTagNameCharacters", "PUT", network + "routeTables/r", located(`"tags": {"a/b": "c"}`)},
		{"AvailabilityZoneNotSupported", "PUT", disk + "2", `"location": "westus", ` + diskBody},
		{"PreconditionFailed", "PUT", nic, located(`"etag": "stale", ` + nicBody)},
		{"NetcfgSubnetRangesOverlap", "PUT", subnet + "2", `"properties": {"addressPrefix": "10.0.0.0/25"}`},
		{"PrivateIPAddressInUse", "PUT", nic + "2", located(nicBody)},
		{"PrivateIPAddressNotInSubnet", "PUT", nic + "2", located(edit(nicBody, "10.0.0.4", "10.0.0.3", 1))},
		{"InvalidResourceReference", "PUT", nic + "2", located(edit(nicBody, "subnets/a", "subnets/b", 1))},
		{
			"SecurityRuleConflict", "PUT",
			network + "networkSecurityGroups/s",
			located(`"properties": {"securityRules": [` + rule("a", 100) + "," + rule("b", 100) + "]}"),
		},
		{"PropertyChangeNotAllowed", "PUT", vm, located(edit(vmBody, "1.0.0", "1.0.1", 1))},
		{
			"PropertyChangeNotAllowed", "PUT",
			vm,
			located(edit(vmBody, `"computerName"`, `"customData": "aGk=", "computerName"`, 1)),
		},
		{"InvalidParameter", "PUT", vm, located(edit(vmBody, "D2s_v5", "D2_v5", 1))},
		{"OperationNotAllowed", "PUT", vm, located(edit(vmBody, "D2s_v5", "D2s_v6", 1))},
		{"OperationNotAllowed", "PUT", vm, located(edit(vmBody, "D2s_v5", "D2ds_v5", 1))},
		{"BadRequest", "PUT", vm, located(edit(vmBody, `["1"]`, `["2"]`, 1))},
		{"OperationNotAllowed", "PUT", disk, located(edit(diskBody, "8", "8192", 1))},
		{"InvalidParameter", "PUT", set, located(`"sku": {"name": "Standard_D2s_v5"}`)},
		{"SkuNotAvailable", "PUT", set + "2", located(`"zones": ["2"], ` + edit(setBody, "D2s_v5", "D96s_v5", 1))},
		{"BadRequest", "PUT", set + "2", located(edit(setBody, "D2s_v5", "D2ps_v5", 1))},
		{"BadRequest", "PUT", set + "2", located(edit(setBody, "D2s_v5", "A2_v2", 1))},
		{"ResourcePurchaseValidationFailed", "PUT", set + "2", located(`"plan": {"name": "server"}, ` + setBody)},
		{
			"NotSupported", "PUT",
			set + "2",
			located(edit(setBody, image,
				image+`, "osDisk": {"caching": "ReadOnly", "diffDiskSettings": {"option": "Local"}}`, 1)),
		},
		{
			"InvalidParameter", "PUT",
			set + "2",
			located(edit(setBody, image,
				image+`, "dataDisks": [{"lun": 0, "createOption": "Empty", "diskSizeGB": 1, "managedDisk": {"storageAccountType": "PremiumV2_LRS"}}]`, 1)),
		},
		{
			"OperationNotAllowed", "PUT",
			set + "/virtualMachines/0",
			`"properties": {"storageProfile": {"dataDisks": [{"lun": 0, "createOption": "Attach", "managedDisk": {"id": "` + disk + `"}}]}}`,
		},
		{"InvalidValuesForRequestParameters", "PUT", account, firewalled(`"ipRules": [{"value": "192.0.2.1/32"}]`)},
		{"InvalidValuesForRequestParameters", "PUT", account, firewalled(`"ipRules": [{"value": "10.0.0.0/8"}]`)},
		{"NetworkAclsValidationFailure", "PUT", account, firewalled(`"virtualNetworkRules": [{"id": "` + subnet + `"}]`)},
		{"InUseSubnetCannotBeDeleted", "DELETE", subnet, ""},
		{
			"InUseSubnetCannotBeDeleted", "PUT",
			network + "virtualNetworks/net",
			located(`"properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}`),
		},
		{"NicInUse", "DELETE", nic, ""},
		{"OperationNotAllowed", "DELETE", disk, ""},
		{"SandboxUnsupported", "PUT", group + "/providers/Microsoft.Web/sites/a", located("")},
	} {
		_, code := estate(t).call(c.method, c.id, c.members)
		assert.Equal(t, c.code, code, "%s %s %s", c.method, c.id, c.members)
	}
}

func TestAScaleSetFollowsWhicheverCapacityItIsSent(t *testing.T) {
	c := estate(t)
	names := func() (names []any) {
		for _, instance := range c.must("GET", set+"/virtualMachines", "")["value"].([]any) {
			names = append(names, at(instance.(document), "properties.osProfile.computerName"))
		}
		return names
	}
	c.must("PUT", set, located(`"tags": {"a": "b"}`))
	assert.ElementsMatch(t, []any{"set000000", "set000005", "set00000A"}, names(), "a write with no sku keeps the size")
	c.must("PUT", set, located(strings.Replace(setBody, `"capacity": 3`, `"capacity": 1`, 1)))
	assert.Equal(t, []any{"set000000"}, names())
}

func TestChildrenOfOneParentCannotBeWrittenAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := estate(t)
		c.must("PUT", subnet+"1", `"properties": {"addressPrefix": "10.0.1.0/24"}`)
		_, code := c.call("PUT", subnet+"2", `"properties": {"addressPrefix": "10.0.2.0/24"}`)
		assert.Equal(t, "AnotherOperationInProgress", code)
		time.Sleep(time.Second)
		c.must("PUT", subnet+"2", `"properties": {"addressPrefix": "10.0.2.0/24"}`)
		time.Sleep(time.Second)
	})
}

func TestRoles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const guid = "00000000-0000-0000-0000-00000000000"
		const definition, assignment = group + "/providers/" + roleDefinitionType + "/" + guid + "1",
			group + "/providers/Microsoft.Authorization/roleAssignments/" + guid
		c := estate(t)
		id := at(c.must("GET", user, ""), "properties.principalId").(string)
		c.must("PUT", definition,
			`"properties": {"roleName": "r", "assignableScopes": ["`+group+
				`"], "permissions": [{"actions": ["Microsoft.Compute/virtualMachineScaleSets/*"]}]}`)
		grant := `"properties": {"principalId": "` + id +
			`", "principalType": "ServicePrincipal", "roleDefinitionId": "` + definition + `"}`
		_, code := c.call("PUT", assignment+"2", grant)
		assert.Equal(t, "RoleDefinitionDoesNotExist", code)
		time.Sleep(c.RoleDelay)
		c.must("PUT", assignment+"2", grant)

		identity := c
		identity.token, _ = c.issueToken(principal{id: id}, "https://management.azure.com/")
		expect := func(as caller, want, method, id, members string) {
			t.Helper()
			_, code := as.call(method, id, members)
			assert.Equal(t, want, code, "%s %s", method, id)
		}
		expect(identity, "AuthorizationFailed", "GET", set, "")
		time.Sleep(c.RoleDelay)
		expect(identity, "", "GET", set, "")
		expect(identity, "AuthorizationFailed", "GET", vm, "")
		expect(identity, "AuthorizationFailed", "GET",
			operationsPath+c.start(set, func(context.Context) (any, error) { return nil, nil }), "")
		expect(identity, "LinkedAuthorizationFailed", "PATCH", set, `"sku": {"capacity": 4}`)
		identity.token, _ = c.issueToken(principal{id: id}, "https://storage.azure.com/")
		expect(identity, "InvalidAuthenticationToken", "GET", set, "")

		expect(c, "RoleAssignmentExists", "PUT", assignment+"3", grant)
		expect(c, "UnmatchedPrincipalType", "PUT", assignment+"3", strings.Replace(grant, "ServicePrincipal", "User", 1))
		expect(c, "RoleAssignmentUpdateNotPermitted", "PUT", assignment+"2",
			strings.Replace(grant, guid+"1", "acdd72a7-3385-48ef-bd42-f606fba81ae7", 1))
		expect(c, "RoleDefinitionHasAssignments", "DELETE", definition, "")
	})
}
