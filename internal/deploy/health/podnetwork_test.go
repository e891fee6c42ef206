package health_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func onPodNetworks(networks ...nodeconfig.PodNetwork) health.PodNetwork {
	beats := map[string]heartbeat.Beat{}
	for i, network := range networks {
		if beats[fmt.Sprint(i)] = (heartbeat.Beat{}); network != "" {
			beats[fmt.Sprint(i)] = heartbeat.Beat{PodNetwork: network, PodCIDR: "10.128.0.0/9"}
		}
	}
	return health.PodNetworkOf(beats)
}

func TestTheHeartbeatsTellThePodNetwork(t *testing.T) {
	const earlierAgent, overlay, routes = "", nodeconfig.Overlay, nodeconfig.Routes
	assert.Zero(t, onPodNetworks())
	assert.Equal(t, health.FirstPodNetwork, onPodNetworks(earlierAgent, earlierAgent).Has)
	for range 20 { // They are in a map.
		assert.Equal(t, spec.PodNetwork{CNI: spec.Routes, PodCIDR: "10.128.0.0/9"}, onPodNetworks(earlierAgent, routes).Has)
		assert.Equal(t, spec.Overlay, onPodNetworks(routes, overlay, routes).Has.CNI)
	}

	assert.Empty(t, onPodNetworks().Refusals(spec.Overlay, false, true))
	assert.Empty(t, onPodNetworks(overlay).Refusals(spec.Overlay, false, true))
	assert.Empty(t, onPodNetworks(overlay, routes).Refusals(spec.Overlay, true, true))
	assert.Empty(t, onPodNetworks(earlierAgent).Refusals(spec.Routes, true, false))
	assert.ErrorContains(t, onPodNetworks(earlierAgent, routes).Refusals(spec.Overlay, true, true), "keep routes for one update")
	assert.ErrorContains(t, onPodNetworks(overlay, routes).Refusals(spec.Overlay, false, true), "keep network.existing.routeTableId")
	assert.ErrorContains(t, onPodNetworks(overlay).Refusals(spec.Routes, true, false), "its agent does not know the overlay")
}
