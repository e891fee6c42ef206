package podnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Publisher writes the records. It takes a node's address from Azure, never from the node.
type Publisher struct {
	Client  kubernetes.Interface
	Cluster nodeconfig.Cluster
	// Machine finds the cluster's machine with this node name.
	Machine func(ctx context.Context, node string) (azure.Machine, error)
	// WishesOverlay reports whether the program has asked for a move.
	WishesOverlay func(context.Context) (bool, error)
	// Report is told how a move stands, and nil once the lead has ended.
	Report func(*heartbeat.Tunnel)
}

// Lead keeps the records true until ctx ends.
func (p *Publisher) Lead(ctx context.Context, nodes kube.Nodes) {
	if !p.Cluster.PodNetwork.IsBuiltIn() {
		return
	}
	defer p.Report(nil)
	retry.Forever(ctx, "watch the peers' records", time.Second, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		l := &lead{Publisher: p, nodes: nodes}
		if l.records, err = watchRecords(ctx, p.Client); err == nil {
			retry.Forever(ctx, "publish the peers", 200*time.Millisecond, l.runOnce)
		}
		return err
	})
}

// askAgainAfter spares Azure and the state store.
const askAgainAfter = 5 * time.Second

// lead is one member's turn as the publisher. It asks Azure of every node anew, since the records may be from a backup.
type lead struct {
	*Publisher
	nodes   kube.Nodes
	records *records

	machines map[types.UID]lookup
	wish     nodeconfig.PodNetwork
	wishRead time.Time
}

// lookup is what Azure has said of a Node's machine.
type lookup struct {
	address     netip.Addr
	needsTunnel bool
	err         error
	time        time.Time
}

func (l *lead) runOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	nodes, err := l.nodes.List(labels.Everything())
	if err != nil {
		return err
	}
	// Of two nodes that have one range, the older keeps it.
	slices.SortFunc(nodes, func(a, b *corev1.Node) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	now, _ := l.records.read()
	wanted, lookupErr := l.findPeers(ctx, nodes, now.peers)
	return errors.Join(l.steer(ctx, nodes, now.paths), l.publish(ctx, now.peers, wanted), lookupErr)
}

// findPeers leaves a record as it is while Azure does not answer for its node.
func (l *lead) findPeers(ctx context.Context, nodes []*corev1.Node, now map[string]Peer) (_ map[string]Peer, err error) {
	peers, taken, earlier := map[string]Peer{}, map[netip.Prefix]bool{}, l.machines
	l.machines = map[types.UID]lookup{}
	for _, node := range nodes {
		pods, _ := netip.ParsePrefix(node.Spec.PodCIDR) // A node that has none yet is in no range.
		if !l.Cluster.PodCIDR.Contains(pods.Addr()) {
			continue
		}
		if taken[pods] {
			err = cmp.Or(err, fmt.Errorf("node %s has the pod range of an older one, %s; delete its Node", node.Name, pods))
			continue
		}
		if taken[pods] = true; !isPeer(node) {
			continue
		}
		found := earlier[node.UID]
		if !found.address.IsValid() && time.Since(found.time) > askAgainAfter {
			found = l.lookUp(ctx, node)
		}
		if l.machines[node.UID] = found; found.err == nil {
			peers[node.Name] = Peer{found.address, pods}
		} else if err = cmp.Or(err, found.err); now[node.Name].Pods == pods {
			peers[node.Name] = now[node.Name]
		}
	}
	return peers, err
}

// isPeer is false for a Windows node and for one of an earlier release, which have no tunnel and answer no probe.
func isPeer(node *corev1.Node) bool { return kube.Condition(node, kube.PodsReachable).Status != "" }

func (l *lead) lookUp(ctx context.Context, node *corev1.Node) lookup {
	machine, err := l.Machine(ctx, node.Name)
	// The answer may be a minute old, and so of an earlier machine of this name.
	if err == nil && kube.HasOtherAddress(node, machine.Address) {
		err = fmt.Errorf("its address is not %s, as Azure has it", machine.Address)
	}
	if err != nil {
		return lookup{err: fmt.Errorf("node %s: %w", node.Name, err), time: time.Now()}
	}
	return lookup{address: machine.Address, needsTunnel: machine.OwnAddressOnly}
}

func (l *lead) publish(ctx context.Context, now, wanted map[string]Peer) (err error) {
	api := l.Client.CoreV1().ConfigMaps(namespace)
	for node := range now {
		if _, stays := wanted[node]; !stays {
			err = cmp.Or(err, kube.IgnoreNotFound(api.Delete(ctx, peerPrefix+node, metav1.DeleteOptions{})))
		}
	}
	for node, peer := range wanted {
		if now[node] != peer {
			slog.Info("publishing a peer", "node", node, "address", peer.Address, "pods", peer.Pods)
			_, applyErr := api.Apply(ctx, peer.Record(node), kube.Owned)
			err = cmp.Or(err, applyErr)
		}
	}
	return err
}

func (l *lead) steer(ctx context.Context, nodes []*corev1.Node, now paths) error {
	next, report := paths{inUse: nodeconfig.Overlay}, heartbeat.Tunnel{InUse: true, AsWished: true}
	wishErr := l.readWish(ctx)
	if l.Cluster.PodNetwork == nodeconfig.Routes {
		facts := moveFacts{now: now, wish: l.wish, nodes: nodes}
		for _, machine := range l.machines {
			facts.needsTunnel, facts.isUnsure = facts.needsTunnel || machine.needsTunnel, facts.isUnsure || machine.err != nil
		}
		next, report = facts.decide()
	}
	if next != now {
		slog.Info("setting the pods' path", "inUse", next.inUse, "next", next.next)
		if _, err := l.Client.CoreV1().ConfigMaps(namespace).Apply(ctx, next.record(), kube.Owned); err != nil {
			return err
		}
	}
	l.Report(&report)
	return wishErr
}

// readWish keeps the last that it has read if the store does not answer.
func (l *lead) readWish(ctx context.Context) error {
	if l.Cluster.PodNetwork != nodeconfig.Routes || time.Since(l.wishRead) < askAgainAfter {
		return nil
	}
	// New nodes wait for their records meanwhile.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	wishesOverlay, err := l.WishesOverlay(ctx)
	if l.wishRead = time.Now(); err != nil {
		return err
	}
	if l.wish = nodeconfig.Routes; wishesOverlay {
		l.wish = nodeconfig.Overlay
	}
	return nil
}
