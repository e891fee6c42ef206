package bench_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const older, newer = "1.33.4", "1.34.3"

const bothVersions = "--kubernetes=" + older + "," + newer

// newStack has no add-ons, as the baseline has none. Its preview builds the program and the agent.
func newStack(b *testing.B, s rig.Sandbox, edits ...string) rig.Stack {
	stack := s.Stack(b, "sandbox")
	// As in plain.sh.
	stack.Edit(b, "{kubernetesVersion: "+newer+", software: {containerd: 1.7.24, runc: 1.1.15, cniPlugins: 1.1.1}}")
	for _, edit := range append(edits, rig.NoAddons) {
		stack.Edit(b, edit)
	}
	stack.Pulumi("preview").Must(b)
	return stack
}

func checkReady(b *testing.B, stack rig.Stack, version string) {
	stack.SaveKubeconfig(b)
	require.NoError(b, stack.CheckNodes(b, "", 5))
	for _, node := range stack.Nodes(b, "") {
		require.Equal(b, "v"+version, node.Status.NodeInfo.KubeletVersion)
	}
}

func BenchmarkUpAndUpgrade(b *testing.B) {
	var up, plainUp, upgrade, plainUpgrade samples
	for range *runs {
		isolated(b, "lazuli", func(b *testing.B) {
			stack := newStack(b, rig.Start(b, bothVersions), "kubernetesVersion: "+older)
			up.time(b, func() { stack.Up().Must(b) })
			checkReady(b, stack, older)
			stack.Edit(b, "kubernetesVersion: "+newer)
			upgrade.time(b, func() { stack.Up().Must(b) })
			checkReady(b, stack, newer)
		})
		isolated(b, "kubeadm", func(b *testing.B) {
			cluster := plain{Sandbox: rig.Start(b, bothVersions), members: 3, workers: 2}
			plainUp.time(b, func() { cluster.create(b, older) })
			plainUpgrade.time(b, func() { cluster.upgrade(b, newer) })
		})
	}
	compare(b, "up-seconds", up, plainUp, 0.9)
	compare(b, "upgrade-seconds", upgrade, plainUpgrade, 1)
}

// Each side runs with the delays and without, so that what its machines' share of the cores costs drops out.
func BenchmarkUpWithAzuresDelays(b *testing.B) {
	addedBy := func(name string, create func(*testing.B, rig.Sandbox, *samples)) float64 {
		var times samples
		for _, scale := range []string{"0", "1"} {
			isolated(b, name+"-delays-"+scale, func(b *testing.B) {
				s := rig.Start(b, bothVersions)
				s.Command("fault", "--slow="+scale).Must(b)
				create(b, s, &times)
			})
		}
		if len(times) < 2 {
			return math.NaN() // RUN has left one out.
		}
		return times[1] - times[0]
	}
	var ours, baseline samples
	for range *runs {
		ours = append(ours, addedBy("lazuli", func(b *testing.B, s rig.Sandbox, times *samples) {
			stack := newStack(b, s)
			times.time(b, func() { stack.Up().Must(b) })
			checkReady(b, stack, newer)
		}))
		baseline = append(baseline, addedBy("one-node", func(b *testing.B, s rig.Sandbox, times *samples) {
			times.time(b, func() { plain{Sandbox: s, members: 1}.create(b, newer) })
		}))
	}
	compare(b, "added-wait", ours, baseline, 1.25)
}

func BenchmarkRollingPools(b *testing.B) {
	stack := newStack(b, rig.Start(b, bothVersions),
		"{controlPlane: {count: 1}, nodePools: {general: null, a: {count: 2}, b: {count: 2}, c: {count: 2}}}")
	stack.Up().Must(b)
	stack.SaveKubeconfig(b)
	maxPods := 50
	roll := func(times *samples, pools ...string) {
		maxPods++
		for _, pool := range pools {
			stack.Edit(b, fmt.Sprintf("nodePools: {%s: {kubelet: {maxPods: %d}}}", pool, maxPods))
		}
		before := rig.Names(stack.Nodes(b, ""))
		times.time(b, func() { stack.Up().Must(b) })
		require.NoError(b, stack.CheckNodes(b, "", 7))
		kept := slices.DeleteFunc(rig.Names(stack.Nodes(b, "")), func(name string) bool { return !slices.Contains(before, name) })
		require.Len(b, kept, 7-2*len(pools))
	}
	var three, one samples
	for range *runs {
		roll(&one, "a")
		roll(&three, "a", "b", "c")
	}
	compare(b, "three-pools-seconds", three, one, 1.5)
}

func BenchmarkUpWithNoChange(b *testing.B) {
	stack := newStack(b, rig.Start(b, bothVersions))
	stack.Up().Must(b)
	checkReady(b, stack, newer)
	type export struct {
		Deployment struct{ Resources []json.RawMessage }
	}
	// The stack itself is one on both sides.
	count := len(rig.Decode[export](b, stack.Pulumi("stack", "export")).Deployment.Resources) - 1
	idle := stack.Project(b, "tests/bench/idle", "idle", fmt.Sprintf("config: {resources: %d}", count))
	idle.Up().Must(b)
	var ours, baseline samples
	for range *runs {
		ours.time(b, func() { stack.Up("--expect-no-changes").Must(b) })
		baseline.time(b, func() { idle.Up("--expect-no-changes").Must(b) })
	}
	compare(b, "no-change-seconds", ours, baseline, 1.5)
}
