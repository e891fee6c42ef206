package podnet

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

const yes, no = corev1.ConditionTrue, corev1.ConditionFalse

func TestANewNodeWaitsForItsRouteAndNoLonger(t *testing.T) {
	simulate(t, routes, func(c *cluster) {
		worker := c.boot("worker", routes)
		c.change(func() { worker.isRouted = false })
		c.pass(3 * time.Minute)
		assert.Equal(t, no, worker.reach().Status)
		assert.Contains(t, worker.reach().Message, "member does not answer by Azure's routes")
		c.change(func() { worker.isRouted = true })
		c.pass(time.Second)
		assert.Equal(t, yes, worker.reach().Status)
	})
}

func TestANewNodeWaitsForPeersThatAreUp(t *testing.T) {
	simulate(t, overlay, func(c *cluster) {
		deaf, down := c.boot("deaf", overlay), c.boot("down", overlay)
		c.pass(2 * time.Second)
		down.stopAgent()
		c.change(func() { down.isDown = true })
		first := c.boot("first", overlay)
		c.pass(2 * time.Second)
		assert.Equal(t, yes, first.reach().Status)

		deaf.stopAgent()
		second := c.boot("second", overlay)
		c.pass(arrivalPatience - time.Second)
		assert.Contains(t, second.reach().Message, "deaf does not answer through the tunnel")
		c.pass(5 * time.Second)
		assert.Equal(t, yes, second.reach().Status)

		c.change(func() { c.isTunnelShut = true })
		third := c.boot("third", overlay)
		c.pass(3 * arrivalPatience)
		assert.Equal(t, no, third.reach().Status)
	})
}

func TestANodeCannotChooseItsAddressOrAnothersPods(t *testing.T) {
	simulate(t, overlay, func(c *cluster) {
		worker := c.boot("worker", overlay)
		c.pass(2 * time.Second)
		c.boot("another-address", overlay, func(node *corev1.Node) {
			node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "10.0.9.9"}}
		})
		c.boot("anothers-pods", overlay, func(node *corev1.Node) { node.Spec.PodCIDR = "10.244.1.0/24" })
		c.boot("the-nodes-range", overlay, func(node *corev1.Node) { node.Spec.PodCIDR = "10.0.0.0/24" })
		c.pass(time.Minute)
		assert.Equal(t, map[string]Peer{"worker": {worker.address, netip.MustParsePrefix("10.244.1.0/24")}}, c.machines["member"].peers)
	})
}

func TestRecordsArePutRight(t *testing.T) {
	simulate(t, overlay, func(c *cluster) {
		member, worker := c.machines["member"], c.boot("worker", overlay)
		c.pass(2 * time.Second)
		// As after a restore.
		c.stopLeader()
		stale := Peer{netip.MustParseAddr("10.0.9.9"), netip.MustParsePrefix("10.244.1.0/24")}
		for _, name := range []string{"worker", "gone"} {
			_, err := c.client.CoreV1().ConfigMaps(namespace).Apply(t.Context(), stale.Record(name), kube.Owned)
			require.NoError(t, err)
		}
		c.lead(overlay)
		c.pass(time.Second)
		assert.Equal(t, map[string]Peer{"worker": {worker.address, stale.Pods}}, member.peers)

		c.change(func() { c.isAzureOut = true })
		c.lead(overlay)
		c.passConnected(time.Minute, member, worker)

		c.stopLeader()
		c.deleteRecords()
		c.passConnected(time.Minute, member, worker)
		c.change(func() { c.isAzureOut = false })
		c.lead(overlay)
		late := c.boot("late", overlay)
		c.pass(2 * time.Second)
		c.passConnected(time.Second, member, worker, late)
	})
}

func TestAMoveToTheOverlayAndBackCutsNoNodeOff(t *testing.T) {
	simulate(t, routes, func(c *cluster) {
		member, first := c.machines["member"], c.boot("first", routes)
		earlier := c.register("earlier", routes)
		earlier.stopAgent = func() {}
		c.pass(2 * time.Second)
		assert.Zero(t, c.report)

		c.change(func() { c.wishesOverlay = true })
		c.passConnected(time.Minute, member, first)
		assert.Contains(t, c.report.Waiting, "node earlier has no tunnel")
		c.change(func() { c.wishesOverlay = false })
		c.passConnected(time.Minute, member, first)
		assert.Zero(t, c.report)
		earlier.remove()
		c.change(func() { c.wishesOverlay, c.isTunnelShut = true, true })
		c.passConnected(3*arrivalPatience, member, first)
		assert.Contains(t, c.report.Waiting, "UDP port 4789 must be open")
		c.change(func() { c.isTunnelShut = false })
		c.passConnected(2*time.Second, member, first)
		require.Equal(t, heartbeat.Tunnel{InUse: true, AsWished: true}, c.report)

		c.change(func() { member.isRouted, first.isRouted = false, false })
		c.stopLeader()
		c.deleteRecords()
		c.lead(routes)
		c.passConnected(time.Minute, member, first)
		c.lead(overlay)
		second := c.boot("second", overlay)
		c.passConnected(2*time.Second, member, first)
		c.passConnected(time.Second, member, first, second)
		first.remove()

		c.change(func() { c.wishesOverlay, member.isRouted = false, true })
		c.lead(routes)
		third := c.boot("third", routes)
		c.change(func() { third.isRouted = false })
		c.pass(2 * time.Second)
		c.passConnected(time.Minute, member, second, third)
		assert.Equal(t, heartbeat.Tunnel{InUse: true}, c.report)
		second.remove()
		c.passConnected(time.Minute, member, third)
		assert.Contains(t, c.report.Waiting, "does not answer by Azure's routes")
		c.change(func() { third.isRouted = true })
		c.passConnected(2*time.Second, member, third)
		assert.Zero(t, c.report)
		assert.Equal(t, []string{"Routes", "Routes"}, []string{member.reach().Reason, third.reach().Reason})
	})
}
