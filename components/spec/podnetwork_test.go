package spec_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

func TestThePodNetworksDefaultIsWhatTheClusterHas(t *testing.T) {
	const windows = "nodePools: {a: {os: Windows}}"
	isNew, onOverlay := spec.PodNetwork{}, spec.PodNetwork{CNI: spec.Overlay, PodCIDR: "10.244.0.0/14"}
	onRoutes := spec.PodNetwork{CNI: spec.Routes, PodCIDR: "10.244.0.0/16"}
	for _, c := range []struct {
		has            spec.PodNetwork
		settings, want string
	}{
		{isNew, "", "overlay 10.244.0.0/14 1350"},
		{isNew, "network: {cni: Overlay, mtu: 1400}", "overlay 10.244.0.0/14 1400"},
		{isNew, "network: {cidr: 10.246.0.0/16}", "overlay 10.244.0.0/16 1350"},
		{isNew, "network: {cni: cilium}", "cilium 10.244.0.0/16 0"},
		{isNew, windows, "routes 10.244.0.0/16 0"},
		{isNew, "network: {" + existing + "}", "routes 10.244.0.0/16 0"},
		{isNew, "nodePools: {a: {count: 1000}}", "overlay 10.244.0.0/14 1350"},
		{onRoutes, "", "routes 10.244.0.0/16 0"},
		{onRoutes, "network: {cni: overlay}", "overlay 10.244.0.0/16 1350"},
		{onRoutes, "nodePools: {a: {count: 300}}", `network.podCIDR: "10.244.0.0/16": 304 nodes`},
		{onRoutes, "network: {mtu: 1300}", `network.mtu: "1300": this is for network.cni overlay`},
		{onOverlay, "network: {cni: routes}", "routes 10.244.0.0/14 0"},
		{onOverlay, "network: {" + existing + "}", "overlay 10.244.0.0/14 1350"},
		{onOverlay, windows, `nodePools.a.os: "windows": Windows cannot join the overlay; set network.cni to routes`},
	} {
		parsed, err := spec.Parse([]byte(minimal + c.settings))
		require.NoError(t, err, c.settings)
		settings, err := parsed.OnPodNetwork(c.has)
		if network := settings.Network; err == nil {
			assert.Equal(t, c.want, fmt.Sprint(network.CNI, " ", network.PodCIDR, " ", network.MTU), c.settings)
		} else {
			assert.ErrorContains(t, err, c.want, c.settings)
		}
	}
}

func TestAnMTUMustFitTheNIC(t *testing.T) {
	for _, mtu := range []string{"1279", "1451", "-1"} {
		found := problems(t, minimal+"network: {mtu: "+mtu+"}")
		require.Len(t, found, 1)
		assert.Regexp(t, `^network.mtu: "`+mtu+`": .*1280.*1450`, found[0])
	}
}
