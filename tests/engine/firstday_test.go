package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// Only the program itself lists scale sets and deletes Run Commands.
func TestDirectCallsOutlastFaults(t *testing.T) {
	stack := newStack(t, "dev")
	stack.Up().Must(t)
	for i, fault := range [][]string{
		{"--calls", "^GET .*/virtualMachineScaleSets$", "--hang-up", "--times", "3"},
		{"--calls", "^DELETE .*/runCommands/", "--status", "409", "--times", "2"},
		// The update outlasts its OIDC token, and then deletes Run Commands.
		{"--calls", "^PUT .*/routeTables/", "--delay", "65s", "--times", "1", "--oidc-lifetime", "60s"},
	} {
		t.Run(fault[2], func(t *testing.T) {
			stack.Command(append([]string{"fault"}, fault...)...).Must(t)
			stack.Edit(t, fmt.Sprintf("{tags: {round: r%d}, nodePools: {general: {labels: {round: r%[1]d}}}}", i))
			stack.Up().Must(t)
		})
	}
}

func setTerms(t *testing.T, stack rig.Stack, flags ...string) {
	stack.Command(append([]string{"subscription"}, flags...)...).Must(t)
}

func TestTheDeployerMustBeAbleToMakeAndDeleteRoles(t *testing.T) {
	stack := newStack(t, "dev")
	setTerms(t, stack, "--deployer", "contributor")
	failure := stack.Up().MustFail(t)
	for _, action := range []string{"roleDefinitions/write", "roleDefinitions/delete", "roleAssignments/write", "roleAssignments/delete"} {
		assert.Contains(t, failure, "Microsoft.Authorization/"+action)
	}
	require.Empty(t, stack.Resources(t, ""))

	setTerms(t, stack)
	assert.NotContains(t, stack.Up().Must(t), "Microsoft.Authorization/")
	// Most updates change no role, and any may be a repair.
	setTerms(t, stack, "--deployer", "group-owner")
	printed := stack.Up("--expect-no-changes").Must(t)
	assert.Regexp(t, "warning: .*Microsoft.Authorization/roleDefinitions/delete", printed)
}

func TestAPolicyThatRequiresATag(t *testing.T) {
	const text = "a=b, c"
	stack := newStack(t, "dev")
	setTerms(t, stack, "--require-tag", "environment")
	stack.Up().Must(t)
	stack.Edit(t, "tags: {environment: '"+text+"'}")
	stack.Up().Must(t)
	commands := stack.Resources(t, "/runCommands")
	require.NotEmpty(t, commands)
	for _, command := range commands {
		assert.Equal(t, text, command.Tags["environment"], command.Name)
	}
}

func TestAFailedRunCommandBlocksNoOtherGate(t *testing.T) {
	stack := newStack(t, "dev")
	stack.Up().Must(t)
	// A command fails whose name the VM has seen before.
	vm := stack.Resources(t, "Compute/virtualMachines")[0]
	failed := vm.ID + "/runCommands/lazuli-settle-0"
	stack.ARM("DELETE", failed).Must(t)
	stack.ARM("PUT", failed, `{"location": "swedencentral", "properties": {"source": {"script": "true"}}}`).MustFail(t)
	stack.ARM("GET", failed).Must(t)

	stack.Edit(t, "nodePools: {general: {labels: {round: second}}}")
	stack.Up().Must(t)
}
