package cloud

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

const snapshot = compute + "snapshots/s"

func copyOf(source string) string {
	return `"creationData": {"createOption": "Copy", "sourceResourceId": "` + source + `"}`
}

func TestDisksGrowAndAreCopied(t *testing.T) {
	c := estate(t)
	refusal := func(id, members string) string {
		_, code := c.call("PUT", id, located(members))
		return code
	}
	sized := func(gigabytes string) string { return strings.Replace(diskBody, ": 8", ": "+gigabytes, 1) }
	uniqueID := func(id string) string { return at(c.must("GET", id, ""), "properties.uniqueId").(string) }
	restored := func(gigabytes string) string {
		return `"sku": {"name": "Premium_LRS"}, "properties": {"diskSizeGB": ` + gigabytes + `, ` + copyOf(snapshot) + "}"
	}

	assert.Empty(t, refusal(disk, sized("16")), "it is attached, and may grow")
	assert.Equal(t, "OperationNotAllowed", refusal(disk, strings.Replace(sized("16"), "Premium", "Standard", 1)))
	assert.Equal(t, "NotFound", refusal(disk+"2", restored("16")))
	assert.Empty(t, refusal(snapshot, `"properties": {`+copyOf(disk)+"}"))
	assert.Equal(t, "BadRequest", refusal(disk+"2", restored("8")))
	assert.Empty(t, refusal(disk+"2", restored("32")))
	assert.Equal(t, map[string]world.Disk{
		uniqueID(disk):       {Bytes: 16 << 30},
		uniqueID(snapshot):   {Bytes: 16 << 30, Source: uniqueID(disk)},
		uniqueID(disk + "2"): {Bytes: 32 << 30, Source: uniqueID(snapshot)},
	}, c.world().Disks)

	c.must("DELETE", snapshot, "")
	assert.Empty(t, refusal(disk+"2", restored("64")), "a copy outlives its source")
}

func TestACopyNeedsAccessToItsSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const guid = "/00000000-0000-0000-0000-000000000001"
		const definition = group + "/providers/" + roleDefinitionType + guid
		c := estate(t)
		allow := func(actions string) {
			c.must("PUT", definition,
				`"properties": {"roleName": "r", "assignableScopes": ["`+group+`"], "permissions": [{"actions": [`+
					actions+`]}]}`)
		}
		allow(`"Microsoft.Compute/snapshots/write"`)
		time.Sleep(c.RoleDelay)
		id, identity := at(c.must("GET", user, ""), "properties.principalId").(string), c
		c.must("PUT", group+"/providers/Microsoft.Authorization/roleAssignments"+guid,
			`"properties": {"principalId": "`+id+`", "principalType": "ServicePrincipal", "roleDefinitionId": "`+
				definition+`"}`)
		time.Sleep(c.RoleDelay)
		identity.token, _ = c.issueToken(principal{id: id}, "https://management.azure.com/")

		_, code := identity.call("PUT", snapshot, located(`"properties": {`+copyOf(disk)+"}"))
		assert.Equal(t, "LinkedAuthorizationFailed", code)
		allow(`"Microsoft.Compute/snapshots/write", "Microsoft.Compute/disks/beginGetAccess/action"`)
		identity.must("PUT", snapshot, located(`"properties": {`+copyOf(disk)+"}"))
	})
}
