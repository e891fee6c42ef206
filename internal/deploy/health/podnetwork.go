package health

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// FirstPodNetwork is the default of a cluster from before the overlay.
var FirstPodNetwork = spec.PodNetwork{CNI: spec.Routes, PodCIDR: "10.244.0.0/16"}

// PodNetwork is what a cluster's pods have now. It is zero for a new cluster.
type PodNetwork struct {
	// Has gives the overlay while a move is under way in either direction.
	Has spec.PodNetwork
	// IsRouted says that some member is still on routes, and UsesTunnel that some node sends through the tunnel.
	IsRouted, UsesTunnel bool
	// CannotMove says that a member on routes has not said that it has a tunnel.
	CannotMove bool
}

// PodNetworkOf goes by every heartbeat, however old, since a member's config outlasts it.
func PodNetworkOf(beats map[string]heartbeat.Beat) (now PodNetwork) {
	var reported spec.PodNetwork
	for _, beat := range beats {
		if reported.CNI != spec.Overlay && beat.PodNetwork != "" {
			reported = spec.PodNetwork{CNI: spec.CNI(beat.PodNetwork), PodCIDR: beat.PodCIDR}
		}
		now.Has = cmp.Or(reported, FirstPodNetwork)
		now.CannotMove = now.CannotMove || beat.PodNetwork == ""
		now.IsRouted = now.IsRouted || now.CannotMove || beat.PodNetwork == nodeconfig.Routes
		now.UsesTunnel = now.UsesTunnel || beat.PodNetwork == nodeconfig.Overlay || beat.Tunnel.InUse
	}
	return now
}

// Why a cluster cannot move to the overlay yet.
const (
	HasWindows      = "Windows cannot join the overlay; remove the Windows pools in an update of their own"
	LacksRouteTable = "the move takes the pods' routes out of their table; keep network.existing.routeTableId, or in Go " +
		"RouteTableID, until it has ended"
	lacksTunnel = "the control-plane nodes do not report an agent that knows the overlay; keep routes for one update, " +
		"with the newest nodeRelease, and then move"
)

// RefuseMove is the refusal for one of those reasons.
func RefuseMove(reason string) spec.Problems {
	return spec.Problems{{Path: "network.cni", Value: string(spec.Overlay), Remedy: reason}}
}

// RefuseWindowsPools is for a cluster whose move to routes has yet to end.
func RefuseWindowsPools(pools map[string]spec.NodePool) (problems spec.Problems) {
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		if pools[name].OS == spec.Windows {
			problems = append(problems, spec.Problem{
				Path: "nodePools." + name + ".os", Value: string(spec.Windows),
				Remedy: "Windows cannot join the overlay, which the cluster still uses; finish the move to network.cni routes " +
					"with pulumi up, in every stack that has pools, and then add this pool",
			})
		}
	}
	return problems
}

// Refusals lists what keeps the cluster from having this pod network, on a node release with a tunnel or without.
func (p PodNetwork) Refusals(wanted spec.CNI, hasRouteTable, hasTunnel bool) spec.Problems {
	isMove := wanted == spec.Overlay && p.IsRouted
	switch {
	case isMove && p.CannotMove:
		return RefuseMove(lacksTunnel)
	case isMove && !hasRouteTable:
		return RefuseMove(LacksRouteTable)
	case p.UsesTunnel && !hasTunnel:
		return spec.Problems{{
			Path:   "nodeRelease",
			Remedy: "its agent does not know the overlay; move the cluster to network.cni routes first, in an update of its own",
		}}
	}
	return nil
}

// CheckTunnel fails until every node sends through it for as long as the program wishes.
func (s State) CheckTunnel() error {
	for member, beat := range s.Beats {
		if s.reports(member) && beat.Tunnel.AsWished {
			return nil
		}
	}
	return errors.New(cmp.Or(s.fromLeader(func(beat heartbeat.Beat) string { return beat.Tunnel.Waiting }),
		"the control plane has not begun to move the pods' traffic to the overlay"))
}

// IsMovingPodTraffic reports whether a move has begun and not ended.
func (s State) IsMovingPodTraffic() bool { return s.fromLeader(describeMove) != "" }

func describeMove(beat heartbeat.Beat) string {
	switch {
	case beat.Tunnel.Waiting != "":
		return "the pods' traffic waits to move between routes and the overlay: " + beat.Tunnel.Waiting
	case beat.Tunnel.AsWished && beat.PodNetwork == nodeconfig.Routes:
		return "the move to the overlay is not finished; run pulumi up"
	}
	return ""
}
