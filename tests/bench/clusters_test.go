package bench_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const older, newer = "1.36.8", rig.Kubernetes

const bothVersions = "--kubernetes=" + older + "," + newer

// newStack has no add-ons, as the baseline has none. Its preview builds the program and the agent.
func newStack(b *testing.B, s rig.Sandbox, edits ...string) rig.Stack {
	return prepared(b, s.Stack(b, "sandbox"), edits...)
}

func prepared(b *testing.B, stack rig.Stack, edits ...string) rig.Stack {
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

// upWithPods makes a cluster of two workers, and returns once a pod on one has reached a pod on the other.
func upWithPods(b *testing.B, stack rig.Stack) {
	stack.Up().Must(b)
	stack.SaveKubeconfig(b)
	kubectl(stack.Kubectl).startGreeters(b)
	kubectl(stack.Kubectl).awaitGreeting(b, 2)
}

func BenchmarkUpAndUpgrade(b *testing.B) {
	var up, plainUp, upgrade, plainUpgrade samples
	for range *runs {
		isolated(b, "lazuli", func(b *testing.B) {
			stack := newStack(b, rig.Start(b, bothVersions), "kubernetesVersion: "+older)
			up.profile(b, stack, "up", func() { upWithPods(b, stack) })
			checkReady(b, stack, older)
			stack.Edit(b, "kubernetesVersion: "+newer)
			upgrade.profile(b, stack, "upgrade", func() { stack.Up().Must(b) })
			checkReady(b, stack, newer)
		})
		isolated(b, "kubeadm", func(b *testing.B) {
			cluster := &plain{Sandbox: rig.Start(b, bothVersions), members: 3, workers: 2}
			plainUp.time(b, func() { cluster.createWithPods(b, older) })
			plainUpgrade.time(b, func() { cluster.upgrade(b, newer) })
		})
	}
	compare(b, "up-seconds", up, plainUp, 0.8)
	compare(b, "upgrade-seconds", upgrade, plainUpgrade, 0.3)
}

// Each side runs with the delays and without, so that what its machines' share of the cores costs drops out.
func BenchmarkUpWithAzuresDelays(b *testing.B) {
	addedBy := func(name string, create func(*testing.B, rig.Sandbox, *samples)) float64 {
		var times samples
		for _, scale := range []string{"0", "1"} {
			isolated(b, name+"-delays-"+scale, func(b *testing.B) {
				s := rig.Start(b)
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
			times.profile(b, stack, "delays", func() { stack.Up().Must(b) })
			checkReady(b, stack, newer)
		}))
		baseline = append(baseline, addedBy("one-node", func(b *testing.B, s rig.Sandbox, times *samples) {
			times.time(b, func() { (&plain{Sandbox: s, members: 1}).create(b, newer) })
		}))
	}
	compare(b, "added-wait", ours, baseline, 1.15)
}

// Both sides are timed until a pod on the new worker has reached another, whether or not the command has ended.
func BenchmarkOneMoreWorker(b *testing.B) {
	var ours, baseline samples
	isolated(b, "lazuli", func(b *testing.B) {
		stack := newStack(b, rig.Start(b), "controlPlane: {count: 1}")
		upWithPods(b, stack)
		for run := range *runs {
			stack.Edit(b, fmt.Sprintf("nodePools: {general: {count: %d}}", 3+run))
			var update errgroup.Group
			ours.profile(b, stack, "worker", func() {
				update.Go(func() error { _, err := stack.Up().Try(); return err })
				kubectl(stack.Kubectl).awaitGreeting(b, 3+run)
			})
			require.NoError(b, update.Wait())
		}
	})
	isolated(b, "kubeadm", func(b *testing.B) {
		cluster := &plain{Sandbox: rig.Start(b), members: 1, workers: 2}
		cluster.createWithPods(b, newer)
		for range *runs {
			baseline.time(b, func() { cluster.addWorker(b, newer) })
		}
	})
	compare(b, "worker-seconds", ours, baseline, 1)
}

// roll replaces the two workers of each of these pools, and no other.
func roll(b *testing.B, stack rig.Stack, times *samples, pools ...string) {
	before := stack.Nodes(b, "")
	for _, pool := range pools {
		maxPods := stack.Nodes(b, "lazuli.io/pool="+pool)[0].Status.Capacity.Pods().Value()
		stack.Edit(b, fmt.Sprintf("nodePools: {%s: {kubelet: {maxPods: %d}}}", pool, maxPods-1))
	}
	times.profile(b, stack, "roll-"+filepath.Base(b.Name()), func() { stack.Up().Must(b) })
	require.NoError(b, stack.CheckNodes(b, "", len(before)))
	isNew := func(name string) bool { return !slices.Contains(rig.Names(before), name) }
	require.Len(b, slices.DeleteFunc(rig.Names(stack.Nodes(b, "")), isNew), len(before)-2*len(pools))
}

func BenchmarkRollAgainstARelease(b *testing.B) {
	rolls := func(name string, stackIn func(*testing.B, rig.Sandbox) rig.Stack) (times samples) {
		isolated(b, name, func(b *testing.B) {
			stack := prepared(b, stackIn(b, rig.Start(b)))
			stack.Up().Must(b)
			checkReady(b, stack, newer)
			for range *runs {
				roll(b, stack, &times, "general")
			}
		})
		return times
	}
	ours := rolls("lazuli", func(b *testing.B, s rig.Sandbox) rig.Stack { return s.Stack(b, "sandbox") })
	released := rolls("released", func(b *testing.B, s rig.Sandbox) rig.Stack { return rig.WithNodeRelease.Stack(b, s, "sandbox") })
	compare(b, "roll-seconds", ours, released, 0.5)
}

func BenchmarkRollingPools(b *testing.B) {
	stack := newStack(b, rig.Start(b),
		"{controlPlane: {count: 1}, nodePools: {general: null, a: {count: 2}, b: {count: 2}, c: {count: 2}}}")
	stack.Up().Must(b)
	stack.SaveKubeconfig(b)
	var three, one samples
	for range *runs {
		roll(b, stack, &one, "a")
		roll(b, stack, &three, "a", "b", "c")
	}
	compare(b, "three-pools-seconds", three, one, 1.5)
}

// The program is built already. A cold run has neither Go's build cache nor Lazuli's, as on a new machine of a CI service.
func BenchmarkUpWithNoChange(b *testing.B) {
	stack := newStack(b, rig.Start(b))
	stack.Up().Must(b)
	checkReady(b, stack, newer)
	up := func(variables ...string) {
		command := stack.Exec(slices.Concat([]string{"env"}, variables,
			[]string{"pulumi", "--non-interactive", "up", "--yes", "--skip-preview", "--expect-no-changes"})...)
		command.Dir = stack.Dir
		command.Must(b)
	}
	var cold, warm samples
	for range *runs {
		goCache, userCache := b.TempDir(), b.TempDir()
		warm.time(b, func() { up() })
		cold.time(b, func() { up("GOCACHE="+goCache, "XDG_CACHE_HOME="+userCache) })
	}
	compare(b, "no-change-seconds", cold, warm, 1.2)
}
