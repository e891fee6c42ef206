package bench_test

import (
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
	compare(b, "up-seconds", up, plainUp, 1.25)
	compare(b, "upgrade-seconds", upgrade, plainUpgrade, 1)
}

func BenchmarkUpWithAzuresDelays(b *testing.B) {
	slowed := func(b *testing.B) rig.Sandbox {
		s := rig.Start(b, bothVersions)
		s.Command("fault", "--slow=1").Must(b)
		return s
	}
	var up, chain samples
	for range *runs {
		isolated(b, "lazuli", func(b *testing.B) {
			stack := newStack(b, slowed(b))
			up.time(b, func() { stack.Up().Must(b) })
			checkReady(b, stack, newer)
		})
		isolated(b, "one-node", func(b *testing.B) {
			cluster := plain{Sandbox: slowed(b), members: 1}
			chain.time(b, func() { cluster.create(b, newer) })
		})
	}
	compare(b, "delayed-up-seconds", up, chain, 1.5)
}
