package bench_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const member, crowdPool = "sandbox-cp-0", "lazuli.io/pool=crowd"

// calls are the agents' calls to Resource Manager.
type calls struct{ Reads, Writes, Throttled, Early int }

func callsDuring(b *testing.B, s rig.Sandbox, work func()) calls {
	read := func() calls {
		return rig.Decode[struct{ Calls map[string]calls }](b, s.Command("status")).Calls["lazuli-node"]
	}
	before := read()
	work()
	after := read()
	require.Greater(b, after.Reads, before.Reads, "the sandbox must be counting")
	return calls{
		after.Reads - before.Reads,
		after.Writes - before.Writes,
		after.Throttled - before.Throttled,
		after.Early - before.Early,
	}
}

// startCrowd brings up one member and one worker, and has the member speak for the instances of the pool "crowd".
func startCrowd(b *testing.B) rig.Stack {
	s := rig.Start(b)
	s.Command("fault", "--hollow=-crowd-").Must(b)
	stack := newStack(b, s,
		"{controlPlane: {count: 1}, network: {podCIDR: 10.128.0.0/12}, nodePools: {general: {count: 1}}}")
	stack.Up().Must(b)
	stack.SaveKubeconfig(b)

	stack.StartCrowd(b)
	return stack
}

func crowdNames(b *testing.B, stack rig.Stack) []string {
	return strings.Fields(stack.Kubectl("get", "nodes", "--output=name", "--selector="+crowdPool).Must(b))
}

func agentMegabytes(b *testing.B, s rig.Sandbox, machine string) float64 {
	line := s.Shell(machine, `grep VmRSS "/proc/$(systemctl show --value --property=MainPID lazuli-node)/status"`).Must(b)
	kilobytes, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
	require.NoError(b, err)
	return kilobytes * 1024 / 1e6
}

func BenchmarkCrowd(b *testing.B) {
	rolls := map[int]samples{}
	for _, count := range []int{100, 1000} {
		isolated(b, fmt.Sprint(count), func(b *testing.B) {
			stack := startCrowd(b)
			update := func(what, pool string) calls {
				var took samples
				stack.Edit(b, "nodePools: {crowd: "+pool+"}")
				made := callsDuring(b, stack.Sandbox, func() { took.time(b, func() { stack.Up().Must(b) }) })
				require.Len(b, crowdNames(b, stack), count)
				fmt.Printf("%s %d: %.0f s, %+v\n", what, count, took[0], made)
				return made
			}

			joins := update("joining", fmt.Sprintf("{count: %d, zones: [1, 2, 3], rollout: {maxSurge: 10%%}}", count))
			attempts := strings.Count(stack.Shell(member, "journalctl --output=cat --unit=lazuli-node").Must(b),
				"join refused") + count
			b.ReportMetric(float64(joins.Reads)/float64(count), "reads/join")
			b.ReportMetric(float64(attempts)/float64(count), "attempts/join")
			time.Sleep(time.Minute)
			b.ReportMetric(agentMegabytes(b, stack.Sandbox, member), "member-MB")
			b.ReportMetric(agentMegabytes(b, stack.Sandbox, rig.Names(stack.Nodes(b, "lazuli.io/pool=general"))[0]),
				"worker-MB")

			former := crowdNames(b, stack)
			roll := update("rolling", "{kubelet: {maxPods: 100}}")
			require.NotContains(b, crowdNames(b, stack), former[0])
			rolls[count] = samples{float64(roll.Reads + roll.Writes)}
			b.ReportMetric(float64(joins.Early+roll.Early), "early-retries")
		})
	}
	compare(b, "roll-calls", rolls[1000], rolls[100], 10)
}
