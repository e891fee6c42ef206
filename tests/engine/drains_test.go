package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const setType = "/virtualMachineScaleSets"

func workerIDs(t *testing.T, stack rig.Stack) (ids []string) {
	for _, worker := range stack.Resources(t, setType+"/virtualMachines") {
		ids = append(ids, worker.Properties.VMID)
	}
	return ids
}

// emptySets does for the next update what its rollout would, since no gate runs here.
func emptySets(t *testing.T, stack rig.Stack) {
	for _, set := range stack.Resources(t, setType) {
		stack.ARM("PATCH", set.ID, `{"sku": {"capacity": 0}}`).Must(t)
	}
}

func TestNoFlagRemovesANodeUndrained(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "nodePools: {own: {count: 1, subnetCIDR: 10.0.20.0/24}}")
	stack.Up().Must(t)
	h, workers, members := newHeartbeats(t, stack), workerIDs(t, stack), vmIDs(t, stack)
	require.Len(t, workers, 3)
	// try returns what an update with this edit prints, whether or not it fails.
	try := func(t *testing.T, edit string, flags ...string) (printed string) {
		stack.Try(t, func() {
			h.post(t, 0)
			start := time.Now()
			var err error
			if printed, err = stack.Up(flags...).Try(); err != nil {
				printed += err.Error()
			}
			assert.Less(t, time.Since(start), 5*time.Minute)
		}, edit)
		assert.NotRegexp(t, "panic|fatal error|currently locked|integrity", printed)
		assert.Equal(t, workers, workerIDs(t, stack))
		assert.Equal(t, members, vmIDs(t, stack))
		return printed
	}
	const roll, resize = "nodePools: {general: {size: Standard_D8s_v5}}", "controlPlane: {size: Standard_D4s_v6}"

	for _, c := range []struct{ failing, edit string }{
		{"virtualMachineScaleSets/", roll},
		{"runCommands/lazuli-cluster-roll", roll},
		{"runCommands/lazuli-apply", "{software: {runc: 1.2.0}, controlPlane: {count: 1}}"},
	} {
		rig.Step(t, "--continue-on-error past "+c.failing, func(t *testing.T) {
			stack.Command("fault", "--calls", "^PUT .*/"+c.failing, "--status", "400").Must(t)
			assert.Regexp(t, `(?s)InjectedFault.*deletes nothing|deletes nothing.*InjectedFault`, try(t, c.edit, "--continue-on-error"))
			stack.Command("fault").Must(t)
		})
	}
	rig.Step(t, "an update with no flag mends that", func(t *testing.T) {
		h.post(t, 0)
		stack.Up().Must(t)
		assert.Len(t, stack.Resources(t, setType), 2)
	})
	rig.Step(t, "--target and --exclude of a pool's parts", func(t *testing.T) {
		try(t, roll, "--exclude", "**::cluster-rollout")
		try(t, "nodePools: {own: null}", "--target", "**VirtualMachineScaleSet::*")
		try(t, "nodePools: {general: {size: Standard_D16s_v5}}", "--exclude", "**VirtualMachineScaleSet::*")
	})
	rig.Step(t, "--target and --exclude of a member's parts", func(t *testing.T) {
		const untold = "sandbox-cp-0 needs a new VM, but this update has not told it"
		assert.Contains(t, try(t, resize, "--target", "**VirtualMachine::cluster-control-plane-0"), untold)
		assert.Contains(t, try(t, resize, "--exclude", "**::cluster-control-plane-0-wish"), untold)
		stack.Try(t, func() { h.beats[0].RetiredFor = targetOf(t, stack) }, resize)
		assert.Contains(t, try(t, resize, "--exclude", "**VirtualMachine::cluster-control-plane-0"),
			"sandbox-cp-0 needs a new VM, but this update leaves that out")
	})
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, stack.Resources(t, ""))
}

func TestAStateThatLacksALaterScaleSetAdoptsIt(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Up().Must(t)
	h, older := newHeartbeats(t, stack), export(t, stack)
	up := func(flags ...string) rig.Command {
		h.post(t, 0)
		return stack.Up(flags...)
	}
	const later = "nodePools: {general: {kubelet: {maxPods: 50}}}"
	stack.Edit(t, later)
	emptySets(t, stack)
	up().Must(t)
	sets := stack.Resources(t, setType)
	require.Len(t, sets, 1)
	stack.ARM("PATCH", sets[0].ID, `{"sku": {"capacity": 2}}`).Must(t)
	workers := workerIDs(t, stack)

	for _, flags := range [][]string{{"--refresh"}, nil} {
		stack.Pulumi("stack", "import", "--file", older).Must(t)
		assert.Regexp(t, `VirtualMachineScaleSet \S+ +import`, up(flags...).Must(t))
		up("--refresh", "--expect-no-changes").Must(t)
		assert.Equal(t, workers, workerIDs(t, stack))
	}

	// With the older settings too, Pulumi sees no change. The later set is drained all the same.
	stack.Pulumi("stack", "import", "--file", older).Must(t)
	stack.Edit(t, "nodePools: {general: {kubelet: null}}")
	assert.Contains(t, up().MustFail(t), "the rollout has left workers in the former scale set "+sets[0].Name)
	assert.Equal(t, workers, workerIDs(t, stack))
}
