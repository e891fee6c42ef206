package bench_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/node/podnet"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func startSmall(b *testing.B, edit string) (_ rig.Stack, workers []string) {
	s := rig.Start(b)
	s.LoadProgram(b, rig.WireProgram, rig.WireImage)
	stack := newStack(b, s, "controlPlane: {count: 1}", edit)
	stack.Up().Must(b)
	stack.SaveKubeconfig(b)
	return stack, rig.Names(stack.Nodes(b, "lazuli.io/pool"))
}

func BenchmarkThroughput(b *testing.B) {
	gigabits := map[string]samples{}
	for _, network := range []string{"overlay", "routes"} {
		isolated(b, network, func(b *testing.B) {
			stack, workers := startSmall(b, "network: {cni: "+network+"}")
			client, server := stack.StartWire(b, "client", workers[0], 0), stack.StartWire(b, "server", workers[1], 0)
			for range 3 * *runs {
				rate, err := strconv.ParseFloat(client.Run("measure", server.Address+":8080").Must(b), 64)
				require.NoError(b, err)
				gigabits[network] = append(gigabits[network], rate)
			}
		})
	}
	compare(b, "gigabits", gigabits["overlay"], gigabits["routes"], 0.8)
}

// The peers are records alone, which the control plane's agent would delete.
func BenchmarkPeers(b *testing.B) {
	stack, workers := startSmall(b, "{network: {podCIDR: 10.128.0.0/10}, nodePools: {general: {count: 1}}}")
	stack.Shell(member, "systemctl stop lazuli-node").Must(b)
	seconds, published := map[int]samples{}, 0
	for _, count := range []int{500, 5000} {
		create := stack.Kubectl("create", "--filename=-")
		for ; published < count; published++ {
			high, low := byte(published>>8), byte(published)
			record, err := json.Marshal(podnet.Peer{
				Address: netip.AddrFrom4([4]byte{10, 0, 192 + high, low}),
				Pods:    netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 160 + high, low, 0}), 24),
			}.Record(fmt.Sprint("simulated-", published)))
			require.NoError(b, err)
			create.Stdin += string(record)
		}
		create.Must(b)
		awaitAll := fmt.Sprintf(`until [ "$(ip route show dev pods-tunnel 2>/dev/null | wc -l)" -gt %d ]; do sleep 0.05; done`, count)
		stack.Shell(workers[0], "timeout 300 sh -c '"+awaitAll+"'").Must(b)
		var times samples
		for range *runs {
			stack.Shell(workers[0], "systemctl stop lazuli-node && ip link delete pods-tunnel").Must(b)
			times.time(b, func() {
				stack.Shell(workers[0], "systemctl start lazuli-node && timeout 300 sh -c '"+awaitAll+"'").Must(b)
			})
		}
		seconds[count] = times
		var most float64
		time.Sleep(time.Minute)
		for range 40 {
			most = max(most, agentMegabytes(b, stack.Sandbox, workers[0]))
			time.Sleep(time.Second)
		}
		b.ReportMetric(most, fmt.Sprint("worker-MB-at-", count))
	}
	compare(b, "peers-seconds", seconds[5000], seconds[500], 10)
}
