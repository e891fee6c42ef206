package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const frozen = "the cluster was created with"

func setLocation(t *testing.T, stack rig.Stack, location string) {
	stack.Pulumi("config", "set", "azure-native:location", location).Must(t)
}

func checkAllIn(t *testing.T, stack rig.Stack, location string) {
	type resources struct {
		Value []struct{ ID, Location string }
	}
	for _, each := range rig.Decode[resources](t, stack.ARM("GET", "/resources")).Value {
		assert.Contains(t, []string{location, ""}, each.Location, each.ID)
	}
	require.NotEmpty(t, stack.Resources(t, "Compute/virtualMachines"))
}

func TestARegionThatRefusesIsLeftInOneEdit(t *testing.T) {
	stack := newStack(t, "dev")
	stack.Edit(t, "protect: true")
	setTerms(t, stack, "--new", "--quota", "standardDSv5Family=10")
	setLocation(t, stack, "westeurope")
	assert.Contains(t, stack.Up().MustFail(t), "RequestDisallowedByAzure")
	stale := filepath.Join(t.TempDir(), "state.json")
	require.NoError(t, os.WriteFile(stale, []byte(stack.Pulumi("stack", "export").Must(t)), 0o600))

	setLocation(t, stack, "swedencentral")
	stack.Pulumi("up", "--yes").Must(t)
	checkAllIn(t, stack, "swedencentral")
	assert.Contains(t, stack.Pulumi("destroy", "--yes", "--skip-preview").MustFail(t), "protected")
	require.NotEmpty(t, stack.Resources(t, "/disks"))
	stack.Up().Must(t)
	stack.Up("--expect-no-changes").Must(t)
	everything := stack.Resources(t, "")

	rig.Step(t, "the cluster that is then made keeps its settings", func(t *testing.T) {
		setLocation(t, stack, "westeurope")
		assert.Contains(t, stack.Up().MustFail(t), `location: "westeurope": `+frozen+` "swedencentral"`)
	})
	rig.Step(t, "also with a state from before it", func(t *testing.T) {
		stack.Pulumi("stack", "import", "--file", stale).Must(t)
		setLocation(t, stack, "eastus")
		assert.Contains(t, stack.Up().MustFail(t), frozen)
		require.Equal(t, everything, stack.Resources(t, ""))
	})
	rig.Step(t, "and when only etcd's disk tells of it", func(t *testing.T) {
		stack.ARM("DELETE", "/resourceGroups/lazuli-dev_nodes").Must(t)
		assert.Contains(t, stack.Up().MustFail(t), frozen)
	})
	rig.Step(t, "or Azure cannot be asked", func(t *testing.T) {
		stack.ARM("DELETE", stack.Resources(t, "/disks")[0].ID).Must(t)
		stack.Command("fault", "--calls", "^GET .*/disks$", "--status", "403").Must(t)
		assert.Contains(t, stack.Up().MustFail(t), frozen)
		stack.Command("fault").Must(t)
	})
	rig.Step(t, "or only a backup is left", func(t *testing.T) {
		stack.PutBlob(t, "backups/20260102T030405Z", "a backup")
		assert.Contains(t, stack.Up().MustFail(t), frozen)
	})
}

func TestAFirstUpdateThatGotNoVMStartsAgain(t *testing.T) {
	stack := newStack(t, "dev")
	stack.Edit(t, "protect: true")
	stack.Command("fault", "--calls", "^PUT .*/virtualMachines/", "--status", "400").Must(t)
	stack.Up().MustFail(t)
	stack.Edit(t, "{network: {cidr: 10.7.0.0/16}, controlPlane: {zones: [2]}}")
	assert.Contains(t, stack.Pulumi("up", "--yes").MustFail(t), "pulumi state unprotect --all")
	unprotect := stack.Pulumi("state", "unprotect", "--all", "--yes")
	unprotect.Must(t)
	assert.Contains(t, stack.Up().MustFail(t), "InjectedFault")
	unprotect.Must(t)

	stack.Command("fault").Must(t)
	setLocation(t, stack, "eastus")
	stack.Edit(t, "name: other")
	stack.Pulumi("up", "--yes").Must(t)
	checkAllIn(t, stack, "eastus")
	assert.Contains(t, stack.Pulumi("destroy", "--yes").MustFail(t), "protected")
	stack.Edit(t, "protect: false")
	stack.Up().Must(t)
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, stack.Resources(t, ""))
}
