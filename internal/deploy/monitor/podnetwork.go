package monitor

import (
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// FindPodNetwork comes before the settings are complete, so before [Start]. With the heartbeats lost it goes by a member's NIC.
func FindPodNetwork(checks *preflight.Checker, store Store) (health.PodNetwork, error) {
	metadata, err := store.Metadata(checks, layout.RecordsContainer)
	if err != nil || engine.IsOffline(checks.Run) {
		return health.PodNetwork{}, err
	}
	if beats, err := heartbeat.Decode(metadata); len(beats) > 0 || err != nil {
		return health.PodNetworkOf(beats), err
	}
	nic, err := network.LookupNetworkInterface(checks.Run, &network.LookupNetworkInterfaceArgs{
		ResourceGroupName:    naming.NodesGroup(checks.Cluster),
		NetworkInterfaceName: naming.Member(checks.Cluster, 0),
	}, checks.Options...)
	switch exists, err := engine.Found(err); {
	case !exists:
		return health.PodNetwork{}, err
	case *pointer.OrEmpty(nic.EnableIPForwarding):
		return health.PodNetwork{Has: health.FirstPodNetwork, IsRouted: true, CannotMove: true}, nil
	}
	return health.PodNetwork{Has: spec.PodNetwork{CNI: spec.Overlay}}, nil
}

// HasWindows reports whether Azure has a scale set of Windows workers, of whichever stack.
func (m *Monitor) HasWindows() bool {
	return slices.ContainsFunc(m.ScaleSets(), subscription.ScaleSet.IsWindows)
}

// UsesTunnel asks Azure too, since between two leaders no heartbeat tells of the workers.
func (m *Monitor) UsesTunnel() bool {
	return health.PodNetworkOf(m.Before.Beats).UsesTunnel || slices.ContainsFunc(m.ScaleSets(), subscription.ScaleSet.NeedsTunnel)
}

// MovePodTraffic begins a move between routes and the overlay, if there is one. To the overlay it returns once no node needs
// its routes or its IP forwarding. The way back ends with the last of the overlay's workers.
func (m *Monitor) MovePodTraffic(wanted spec.CNI) error {
	now := health.PodNetworkOf(m.Before.Beats)
	switch {
	case !engine.IsLive(m.checks.Run):
	case wanted == spec.Routes && (m.UsesTunnel() || m.Before.IsMovingPodTraffic()):
		return m.blobs.Delete(layout.RecordsContainer, layout.OverlayWishBlob)
	case wanted == spec.Overlay && now.IsRouted:
		if err := m.blobs.Write(layout.RecordsContainer, layout.OverlayWishBlob, []byte(`{"version": 1}`)); err != nil {
			return err
		}
		if err := m.await(5*time.Minute, health.State.CheckTunnel); err != nil {
			return fmt.Errorf("network.cni: the pods' traffic has not moved to the overlay: %w; mend that and run pulumi up "+
				"again, or set it back to routes", err)
		}
	}
	return nil
}
