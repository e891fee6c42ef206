package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func countForwarding(t *testing.T, stack rig.Stack) (count int) {
	for _, resource := range stack.Snapshot(t) {
		count += strings.Count(resource, `"enableIPForwarding": true`)
	}
	return count
}

func TestNoNICLosesItsForwardingBeforeThePodsTrafficHasMoved(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "{network: {cni: routes}, nodePools: {general: {count: 0}}}")
	stack.Up().Must(t)
	forwarding, wish := countForwarding(t, stack), stack.Blob(t, layout.RecordsContainer+"/"+layout.OverlayWishBlob)
	require.Equal(t, 4, forwarding)
	refusal := func(edit string) (printed string) {
		stack.Try(t, func() { printed = stack.Pulumi("preview").MustFail(t) }, edit)
		return printed
	}

	stack.Edit(t, "network: {cni: null}")
	stack.Pulumi("preview", "--expect-no-changes").Must(t)
	assert.Contains(t, refusal("network: {cni: overlay}"), "keep routes for one update", "with no heartbeat it cannot tell")
	h := newHeartbeats(t, stack)
	h.post(t, 0)
	stack.Pulumi("preview", "--expect-no-changes").Must(t)

	stack.Edit(t, "network: {cni: overlay}")
	assert.Contains(t, stack.Pulumi("preview").Must(t), "Move the pods' traffic from routes to overlay")
	wish.MustFail(t)
	h.post(t, 0)
	done := make(chan error, 1)
	go func() {
		_, err := stack.Up().Try()
		done <- err
	}()
	rig.Eventually(t, 2*time.Minute, func() error { _, err := wish.Try(); return err })
	time.Sleep(5 * time.Second)
	require.Equal(t, forwarding, countForwarding(t, stack))
	h.beats[1].Tunnel = heartbeat.Tunnel{InUse: true, AsWished: true}
	h.post(t, 0)
	require.NoError(t, <-done)
	assert.Zero(t, countForwarding(t, stack))
	assert.Len(t, stack.Resources(t, "/routeTables"), 1)

	h = newHeartbeats(t, stack)
	for i := range h.beats {
		h.beats[i].PodNetwork = nodeconfig.Overlay
	}
	h.post(t, 0)
	stack.Edit(t, "network: {cni: null}")
	stack.Up("--refresh", "--expect-no-changes").Must(t)
	const windows = "{network: {cni: %s}, nodePools: {win: {os: windows}}}"
	assert.Contains(t, refusal(fmt.Sprintf(windows, "null")), "set network.cni to routes")
	assert.Contains(t, refusal(fmt.Sprintf(windows, "routes")), "finish the move")
	// Between two leaders no heartbeat tells of the workers that still need the tunnel.
	for i := range h.beats {
		h.beats[i].PodNetwork, h.beats[i].Tunnel = nodeconfig.Routes, heartbeat.Tunnel{}
	}
	h.post(t, 0)
	assert.Contains(t, refusal(fmt.Sprintf(windows, "routes")), "finish the move")
	h.beats[0].Tunnel.InUse = true
	h.post(t, 0)

	stack.Edit(t, "network: {cni: routes}")
	stack.Up().Must(t)
	assert.Equal(t, forwarding, countForwarding(t, stack))
	wish.MustFail(t)
}

func TestABorrowedNetworkNeedsARouteTableOnlyForRoutes(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.MakeEstate(t)
	stack.Edit(t, rig.Borrowing)
	stack.Edit(t, "network: {existing: {routeTableId: null}}")
	stack.Up().Must(t)
	assert.NotContains(t, stack.Pulumi("stack", "export").Must(t), "write-routes")
	assert.Equal(t, 1, countForwarding(t, stack), "only the firewall's NIC has it")
	newHeartbeats(t, stack).post(t, 0)

	stack.Edit(t, rig.Borrowing)
	stack.Edit(t, "network: {cni: routes}")
	neighbours := rig.RouteTable + "/routes/neighbour"
	stack.Put(t, neighbours, "properties: {addressPrefix: 10.244.7.0/24, nextHopType: VirtualAppliance, nextHopIpAddress: 172.16.2.99}")
	assert.Contains(t, stack.Pulumi("preview").MustFail(t), "which this cluster would delete")
	stack.ARM("DELETE", neighbours).Must(t)
	emptySets(t, stack)
	stack.Up().Must(t)

	h := newHeartbeats(t, stack)
	for i := range h.beats {
		h.beats[i].PodNetwork = nodeconfig.Routes
	}
	h.post(t, 0)
	stack.Edit(t, "network: {cni: overlay, existing: {routeTableId: null}}")
	assert.Contains(t, stack.Pulumi("preview").MustFail(t), "keep network.existing.routeTableId")
}
