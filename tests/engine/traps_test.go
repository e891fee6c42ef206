package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// The library's care is worth something only if a program without it comes to harm here.
func TestANaiveProgramFallsIntoAzuresTraps(t *testing.T) {
	stack := newSandbox(t).Project(t, "tests/engine/naive", "naive",
		"config: {azure-native:location: westeurope, lazuli:cluster: {tag: first}}")
	const networks = "/resourceGroups/naive/providers/Microsoft.Network/"
	up := func(t *testing.T, patch string, flags ...string) {
		stack.Edit(t, patch)
		stack.Up(flags...).Must(t)
	}
	fails := func(t *testing.T, patch, want string) {
		stack.Try(t, func() {
			stack.Pulumi("preview").Must(t)
			assert.Contains(t, stack.Up().MustFail(t), want)
		}, patch)
	}
	firewall := func(t *testing.T) rig.Resource { return stack.Resources(t, "/networkSecurityGroups")[0] }

	rig.Step(t, "a role's principal is a user by default", func(t *testing.T) {
		assert.Contains(t, stack.Up().MustFail(t), "UnmatchedPrincipalType")
		up(t, "principalType: ServicePrincipal")
	})
	rig.Step(t, "a role cannot be updated", func(t *testing.T) {
		fails(t, "role: acdd72a7-3385-48ef-bd42-f606fba81ae7", "RoleAssignmentUpdateNotPermitted")
	})
	rig.Step(t, "nothing is adopted", func(t *testing.T) {
		stack.ARM("PUT", networks+"routeTables/table", `{"location": "westeurope"}`).Must(t)
		fails(t, "table: true", "cannot create already existing resource")
	})
	rig.Step(t, "drift is unseen until a refresh", func(t *testing.T) {
		stack.ARM("PATCH", firewall(t).ID, `{"tags": {"tag": "drifted"}}`).Must(t)
		stack.Up("--expect-no-changes").Must(t)
		stack.Up("--refresh").Must(t)
		assert.Equal(t, "first", firewall(t).Tags["tag"])
	})
	rig.Step(t, "a tag resets a scale set's ignored capacity", func(t *testing.T) {
		stack.ARM("PATCH", stack.Resources(t, "/virtualMachineScaleSets")[0].ID, `{"sku": {"capacity": 12}}`).Must(t)
		up(t, "tag: second")
		assert.Len(t, stack.Resources(t, "/virtualMachineScaleSets/virtualMachines"), 3)
	})
	rig.Step(t, "an inline list deletes the cloud controller's rule", func(t *testing.T) {
		stack.ARM("PUT", firewall(t).ID+"/securityRules/k8s-azure-lb",
			`{"properties": {"priority": 500, "access": "Allow", "direction": "Inbound", "protocol": "Tcp",
			"sourceAddressPrefix": "*", "destinationAddressPrefix": "*", "sourcePortRange": "*", "destinationPortRange": "80"}}`).Must(t)
		up(t, "tag: third")
		require.Len(t, firewall(t).Properties.SecurityRules, 1, "a list that is left unset is kept")
		up(t, "inlineRules: true")
		assert.Empty(t, firewall(t).Properties.SecurityRules)
	})
	rig.Step(t, "a VM's image previews as an update, and its replacement collides", func(t *testing.T) {
		fails(t, "image: 1.0.1", "PropertyChangeNotAllowed")
		fails(t, "{image: 1.0.2, replaceOnImage: true}", "cannot create already existing resource")
	})
	rig.Step(t, "a blob is in plain sight in the state, and needs the shared key", func(t *testing.T) {
		assert.Contains(t, stack.Pulumi("stack", "export").Must(t), "the password is third")
		fails(t, "{noSharedKey: true, tag: fourth}", "KeyBasedAuthenticationNotPermitted")
		stack.Pulumi("up", "--yes", "--skip-preview", "--target", "**::store").Must(t)
	})
	rig.Step(t, "the cloud controller's load balancer blocks a destroy", func(t *testing.T) {
		stack.ARM("PUT", networks+"loadBalancers/internal",
			fmt.Sprintf(`{"location": "westeurope", "sku": {"name": "Standard"}, "properties":
			{"frontendIPConfigurations": [{"name": "a", "properties": {"subnet": {"id": %q}}}]}}`, stack.Resources(t,
				"/virtualNetworks")[0].ID+"/subnets/nodes")).Must(t)
		assert.Contains(t, stack.Pulumi("destroy", "--yes", "--skip-preview").MustFail(t), "InUseSubnetCannotBeDeleted")
	})
}

func TestAnUpdateSurvivesAzuresBadDays(t *testing.T) {
	stack := newStack(t, "dev")
	stack.Command("fault", "--calls", "^PUT .*/runCommands/", "--status", "500").Must(t)
	assert.Contains(t, stack.Up().MustFail(t), "InjectedFault")
	stack.Command("fault", "--calls", "^GET .*/virtualMachines/", "--status", "503").Must(t)
	assert.Contains(t, stack.Up().MustFail(t), "InjectedFault", "a VM that cannot be read must not pass for absent")
	stack.Command("fault", "--calls", "^PUT .*/runCommands/", "--status", "429", "--delay", "1s", "--times", "2").Must(t)
	stack.Up().Must(t)
	stack.Up("--expect-no-changes").Must(t)
}
