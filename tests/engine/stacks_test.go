// Package engine_test runs programs on the real Pulumi engine, in a sandbox without machines.
package engine_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// newSandbox also lets the test run beside others.
func newSandbox(t *testing.T) rig.Sandbox {
	t.Helper()
	t.Parallel()
	return rig.Start(t, "--no-machines")
}

func newStack(t *testing.T, name string) rig.Stack {
	t.Helper()
	stack := newSandbox(t).Stack(t, name)
	stack.Edit(t, rig.NoAddons)
	return stack
}

func TestEachStackComesUpStaysPutAndGoes(t *testing.T) {
	s := newSandbox(t)
	var stacks []rig.Stack
	// All in one subscription, which also shows that their names do not collide.
	for _, name := range []string{"dev", "staging", "prod"} {
		stack := s.Stack(t, name)
		stack.Pulumi("preview").Must(t)
		stack.Edit(t, rig.NoAddons)
		assert.Contains(t, stack.Up().Must(t), "not run: this sandbox has no machines")
		stack.Pulumi("up", "--yes", "--expect-no-changes", "--refresh").Must(t)
		stacks = append(stacks, stack)
	}
	assert.Len(t, s.Resources(t, "/availabilitySets"), 1, "only dev has no zones")

	prod, everything, disks := stacks[2], len(s.Resources(t, "")), s.Resources(t, "/disks")
	addresses := prod.Pulumi("stack", "output", "apiIPs").Must(t)
	authority := regexp.MustCompile(`certificate-authority-data: .+`)
	ca := authority.FindString(prod.Pulumi("stack", "output", "kubeconfig", "--show-secrets").Must(t))
	require.NotEmpty(t, ca)
	require.Len(t, disks, 1+3+3)
	require.Regexp(t, `198\.51\.100\.\d+`, addresses)
	assert.Contains(t, prod.Pulumi("destroy", "--yes").MustFail(t), "protected")
	require.Equal(t, everything, len(s.Resources(t, "")), "a destroy that its preview refuses must delete nothing")
	// With no preview, Pulumi deletes what it can. The same cluster must come back.
	assert.Contains(t, prod.Pulumi("destroy", "--yes", "--skip-preview").MustFail(t), "protected")
	prod.Up().Must(t)
	assert.Equal(t, addresses, prod.Pulumi("stack", "output", "apiIPs").Must(t))
	assert.Equal(t, disks, s.Resources(t, "/disks"))
	assert.Equal(t, ca, authority.FindString(prod.Pulumi("stack", "output", "kubeconfig", "--show-secrets").Must(t)))

	for _, stack := range stacks {
		stack.Edit(t, "protect: false")
		stack.Up().Must(t)
		stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	}
	assert.Empty(t, s.Resources(t, ""))
}

func TestSettings(t *testing.T) {
	stack := newStack(t, "sandbox")
	rig.Step(t, "bad ones are refused together, before anything is made", func(t *testing.T) {
		stack.Edit(t, "{controlPlane: {count: 2}, networc: {}, nodePools: {general: {os: plan9}}}")
		failure := stack.Up().MustFail(t)
		for _, problem := range []string{
			`controlPlane.count: "2"`, "did you mean network?", `nodePools.general.os: "plan9": use linux or windows`,
		} {
			assert.Contains(t, failure, problem)
		}
		assert.NotContains(t, stack.Pulumi("stack", "export").Must(t), "lazuli:index")
		stack.Edit(t, "{controlPlane: {count: 3}, networc: null, nodePools: {general: {os: null}}}")
	})
	rig.Step(t, "tags reach everything that takes them", func(t *testing.T) {
		stack.Up().Must(t)
		stack.CheckTagged(t, "environment", "sandbox")
	})
	rig.Step(t, "create-only ones are refused with both values", func(t *testing.T) {
		stack.Edit(t, "{name: other, network: {podCIDR: 10.128.0.0/16}}")
		for _, command := range []rig.Command{stack.Pulumi("preview"), stack.Up()} {
			failure := command.MustFail(t)
			assert.Contains(t, failure, `name: "other": the cluster was created with "sandbox"`)
			assert.Contains(t, failure, `network.podCIDR: "10.128.0.0/16": the cluster was created with "10.244.0.0/14"`)
		}
		stack.Edit(t, "{name: null, network: null}")
		stack.Up().Must(t)
		stack.Up("--expect-no-changes").Must(t)
	})
}

const (
	vmType   = "azure-native:compute:VirtualMachine"
	gateType = "azure-native:compute:VirtualMachineRunCommandByVirtualMachine"
)

func find(t *testing.T, changes []rig.Change, op apitype.OpType, kind, name string) rig.Change {
	t.Helper()
	i := slices.IndexFunc(changes, func(c rig.Change) bool { return c.Op == op && c.Type == kind && c.Name == name })
	require.GreaterOrEqual(t, i, 0, "no %s of %s %s among %v", op, kind, name, changes)
	require.Greater(t, changes[i].Ended, changes[i].Began, "%s never ended", changes[i])
	return changes[i]
}

func TestMembersAreCreatedTogetherAndReplacedInTurn(t *testing.T) {
	checkMembersOrder(t, newStack(t, "sandbox"))
}

func checkMembersOrder(t *testing.T, stack rig.Stack) {
	members := []string{"cluster-control-plane-0", "cluster-control-plane-1", "cluster-control-plane-2"}
	created := stack.Changes(t, "up", "--yes", "--skip-preview")
	for _, member := range members {
		assert.Less(t, find(t, created, apitype.OpCreate, vmType, member).Began,
			find(t, created, apitype.OpCreate, gateType, members[0]).Ended)
		assert.Less(t, find(t, created, apitype.OpCreate, gateType, member).Ended,
			find(t, created, apitype.OpCreate, gateType, "cluster-rollout").Began)
	}

	assert.NotEmpty(t, stack.Resources(t, "ScaleSets/virtualMachines"),
		"the first workers must not wait for a gate, and here none runs")

	disks := stack.Resources(t, "/disks")
	require.Len(t, disks, len(members))
	stack.Edit(t, "controlPlane: {image: 'Canonical:ubuntu-24_04-lts:server:24.04.202607010'}")
	replaced := stack.Changes(t, "up", "--yes", "--skip-preview")
	for i := 1; i < len(members); i++ {
		assert.Less(t, find(t, replaced, apitype.OpCreateReplacement, gateType, members[i-1]).Ended,
			find(t, replaced, apitype.OpDeleteReplaced, vmType, members[i]).Began)
	}
	assert.Equal(t, disks, stack.Resources(t, "/disks"))

	stack.Edit(t, "controlPlane: {count: 1}")
	stack.Up().Must(t)
	assert.Len(t, stack.Resources(t, "Compute/virtualMachines"), 1)
	assert.Len(t, stack.Resources(t, "/disks"), 3, "former members' disks must stay")
}
