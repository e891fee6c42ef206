package podnet

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// The reasons of the condition [kube.PodsReachable], once it is true: the path that the node uses, or the next if it has
// reached every peer that way too.
var (
	uses     = map[nodeconfig.PodNetwork]string{nodeconfig.Overlay: "Overlay", nodeconfig.Routes: "Routes"}
	readyFor = map[nodeconfig.PodNetwork]string{nodeconfig.Overlay: "ReadyForOverlay", nodeconfig.Routes: "ReadyForRoutes"}
)

// moveFacts decide the paths of a cluster whose control plane is on routes.
type moveFacts struct {
	now paths
	// wish is empty while it is not known.
	wish  nodeconfig.PodNetwork
	nodes []*corev1.Node
	// needsTunnel says that some worker has no IP forwarding, and isUnsure that Azure has not answered for some.
	needsTunnel, isUnsure bool
}

// decide moves the traffic only once every node has tried the new path.
func (f moveFacts) decide() (paths, heartbeat.Tunnel) {
	next := paths{inUse: cmp.Or(f.now.inUse, f.lostPath())}
	var waiting string
	switch {
	case f.needsTunnel:
		next.inUse = nodeconfig.Overlay
	case f.wish == "" || f.wish == next.inUse:
	case f.isUnsure && f.wish == nodeconfig.Routes:
		waiting = "Azure has not said of every worker whether it has IP forwarding"
	default:
		next.next = f.wish
		if waiting = f.awaited(readyFor[f.wish]); waiting == "" && f.now == next {
			next = paths{inUse: f.wish}
		}
	}
	report := heartbeat.Tunnel{InUse: next.inUse == nodeconfig.Overlay, Waiting: waiting}
	if report.InUse && f.wish == nodeconfig.Overlay {
		report.Waiting = f.awaited(uses[nodeconfig.Overlay])
		report.AsWished = report.Waiting == ""
	}
	return next, report
}

// lostPath stands in for a record that is gone. It stays on the tunnel if a control-plane node is, since workers may lie.
func (f moveFacts) lostPath() nodeconfig.PodNetwork {
	for _, node := range f.nodes {
		_, isMember := node.Labels[kube.ControlPlaneRole]
		reason := kube.Condition(node, kube.PodsReachable).Reason
		if isMember && (reason == uses[nodeconfig.Overlay] || reason == readyFor[nodeconfig.Routes]) {
			return nodeconfig.Overlay
		}
	}
	return nodeconfig.Routes
}

// awaited describes the first node that does not give this reason. A peer that is down follows the records once it is back.
func (f moveFacts) awaited(reason string) string {
	for _, node := range f.nodes {
		switch reach := kube.Condition(node, kube.PodsReachable); {
		case !isPeer(node) && f.wish == nodeconfig.Overlay:
			return fmt.Sprintf("node %s has no tunnel: it runs Windows or an earlier node release, or has only just started",
				node.Name)
		case isPeer(node) && reach.Reason != reason && kube.Condition(node, corev1.NodeReady).Status == corev1.ConditionTrue:
			return fmt.Sprintf("node %s is not ready for %s: %s", node.Name, f.wish, reach.Message)
		}
	}
	return ""
}
