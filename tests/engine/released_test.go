package engine_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestReleasedExamplesCompile(t *testing.T) {
	t.Parallel()
	rig.EachRelease(t, func(t *testing.T, release rig.Release) {
		for _, main := range release.Glob(t, "examples/*/main.go") {
			files, err := filepath.Glob(filepath.Join(filepath.Dir(main), "*.go"))
			require.NoError(t, err)
			// Files that are named one by one take their imports from the working folder's module.
			rig.Sandbox{}.Program(append([]string{"go", "list", "-export"}, files...)...).Must(t)
		}
	})
}

func TestReleasedStackFilesAreAccepted(t *testing.T) {
	t.Parallel()
	rig.EachRelease(t, func(t *testing.T, release rig.Release) {
		for _, path := range release.Glob(t, "stacks/Pulumi.*.yaml") {
			_, err := modelOf(t, rig.Stack{
				Name: strings.Split(filepath.Base(path), ".")[1],
				Dir:  filepath.Dir(path),
			}, nil)
			assert.NoError(t, err, path)
		}
	})
}

// Only these follow the agent, and hold nothing that must last: gates, stored configs and agents, and scale sets.
var followsTheAgent = regexp.MustCompile(`:VirtualMachineRunCommandByVirtualMachine |` +
	`:Blob cluster-(rollout|control-plane-config|control-plane-agent-\w+|pool-[\w-]+)$|^delete \S+:VirtualMachineScaleSet `)

func TestTheNewestReleasesStateLosesNothingThatLasts(t *testing.T) { takeOver(t, rig.NewestRelease()) }

func TestLongOlderReleasesStateLosesNothingThatLasts(t *testing.T) {
	for _, release := range rig.Releases[:len(rig.Releases)-1] {
		t.Run(string(release[:7]), func(t *testing.T) { takeOver(t, release) })
	}
}

func takeOver(t *testing.T, release rig.Release) {
	s := newSandbox(t)
	s.MakeEstate(t)
	stack := release.Stack(t, s, "sandbox")
	for _, edit := range []string{rig.NoAddons, everyPart, "{agent: null, name: r" + string(release[:7]) + "}"} {
		stack.Edit(t, edit)
	}
	stack.Up().Must(t)
	require.Contains(t, stack.Pulumi("stack", "export").Must(t), "/nodes/lazuli-node-",
		"the state must have the real agent")

	stack.LeaveRelease(t)
	for _, change := range stack.Changes(t, "preview") {
		assert.NotRegexp(t, harmful, change.String())
		if change.Op != apitype.OpCreate && change.Op != apitype.OpUpdate {
			assert.Regexp(t, followsTheAgent, change.String())
		}
		// A cluster that takes today's node release gets a second identity, which Azure adds to a running VM.
		if change.Type == vmType && release != rig.WithNodeRelease {
			assert.Equal(t, "update identity", string(change.Op)+" "+change.Differs, "no member may be rebooted")
		} else {
			assert.NotEqual(t, vmType, change.Type, "no member may be rebooted")
		}
	}
	stack.Up().Must(t)
	stack.Pulumi("preview", "--expect-no-changes").Must(t)
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
}
