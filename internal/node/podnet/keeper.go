package podnet

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Tunnel is a node's end of the pod network.
type Tunnel interface {
	// Program has the kernel take in what the peers send, and send their pods' traffic by this path.
	Program(own Peer, peers map[string]Peer, path nodeconfig.PodNetwork) error
	// Forget has the next call of Program look at the kernel again.
	Forget()
	// Probe asks each peer for an answer by this path, whichever is in use. Those that are down are left out of the result.
	Probe(own Peer, peers map[string]Peer, path nodeconfig.PodNetwork) (answered map[string]bool, err error)
}

// Keeper follows the records on one node, and tells the control plane whether its peers answer.
type Keeper struct {
	Client kubernetes.Interface
	// Name is the Node's.
	Name     string
	Network  nodeconfig.PodNetwork
	IsMember bool
	Tunnel   Tunnel
	// Observe is told of each attempt to program the tunnel.
	Observe func(error)
}

// recheckPause is the time between two looks at the kernel.
const recheckPause = 15 * time.Second

// Run returns early only if the API does not answer at its start.
func (k Keeper) Run(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	run := &keeperRun{Keeper: k}
	if run.nodes, err = kube.WatchNodes(ctx, k.Client, kube.Only(k.Name)); err != nil {
		return err
	}
	if run.records, err = watchRecords(ctx, k.Client); err != nil {
		return err
	}
	retry.Forever(ctx, "follow the peers", 100*time.Millisecond, run.runOnce)
	return nil
}

type keeperRun struct {
	Keeper
	nodes   kube.Nodes
	records *records

	recheckDue time.Time
	// programErr is that of the last attempt.
	programErr error
	// node is the one that arrival is of. A Node that registers again is new.
	node           types.UID
	arrival, trial *probing
}

func (k *keeperRun) runOnce(ctx context.Context) error {
	now, changed := k.records.read()
	if k.Network == nodeconfig.Overlay {
		now.paths.inUse = nodeconfig.Overlay // Its NIC allows no other.
	}
	// Without these two the kernel stays as it is. They may all have been deleted, and the leader writes them again.
	own := now.peers[k.Name]
	isPublished := own != Peer{} && now.paths.inUse != ""
	if isPublished {
		k.program(now, changed)
	}
	node := k.nodes.Find(k.Name)
	if node == nil {
		return k.programErr
	}
	last := kube.Condition(node, kube.PodsReachable)
	found := corev1.NodeCondition{Type: kube.PodsReachable, Status: corev1.ConditionFalse, Reason: "Starting"}
	switch isCurrent := isPublished && own.Pods.String() == node.Spec.PodCIDR; {
	case isCurrent && k.programErr == nil:
		found = k.probe(node, now)
	case last.Status == corev1.ConditionTrue:
		return k.programErr
	case isCurrent:
		found.Message = "its tunnel cannot be set up: " + k.programErr.Error()
	default:
		found.Message = "the control plane has not published it; see journalctl -u lazuli-node there"
	}
	if last.Status == found.Status && last.Reason == found.Reason && last.Message == found.Message {
		return k.programErr
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return errors.Join(k.programErr, kube.Report(ctx, k.Client, node, "pod-network", found))
}

func (k *keeperRun) program(now published, changed bool) {
	isDue := time.Now().After(k.recheckDue)
	if isDue {
		k.Tunnel.Forget()
		k.recheckDue = time.Now().Add(recheckPause)
	} else if !changed {
		return
	}
	k.programErr = k.Tunnel.Program(now.peers[k.Name], k.others(now), now.paths.inUse)
	if k.Observe(k.programErr); k.programErr != nil {
		k.recheckDue = time.Now().Add(time.Second)
	}
}

func (k *keeperRun) others(now published) map[string]Peer {
	peers := make(map[string]Peer, len(now.peers))
	for name, peer := range now.peers {
		if name != k.Name && peer != (Peer{}) {
			peers[name] = peer
		}
	}
	return peers
}

// probe proves a Node once. From then on the agent's tests of Services watch over it.
func (k *keeperRun) probe(node *corev1.Node, now published) corev1.NodeCondition {
	own, inUse, next := now.peers[k.Name], now.paths.inUse, now.paths.next
	found := corev1.NodeCondition{
		Type: kube.PodsReachable, Status: corev1.ConditionTrue, Reason: uses[inUse], Message: "its peers have answered",
	}
	if kube.Condition(node, kube.PodsReachable).Status != corev1.ConditionTrue {
		// A node that comes later probes this one itself, so a stream of them holds none up.
		if k.node != node.UID || k.arrival == nil || k.arrival.path != inUse || k.arrival.isEmpty() {
			k.node, k.arrival = node.UID, newProbing(inUse, k.others(now))
		}
		k.arrival.keepOnly(now.peers)
		if err := k.arrival.checkArrival(k.Tunnel, own, k.IsMember); err != nil {
			found.Status, found.Reason, found.Message = corev1.ConditionFalse, "Probing", err.Error()
			return found
		}
	}
	if next == "" {
		k.trial = nil
		return found
	}
	if k.trial == nil || k.trial.path != next {
		k.trial = newProbing(next, map[string]Peer{})
	}
	// The leader must hear that a new peer is untried before that peer can say that it is ready.
	if k.trial.follow(k.others(now)) {
		found.Message = "it is trying the way to its peers"
	} else if err := k.trial.checkAll(k.Tunnel, own); err != nil {
		found.Message = err.Error()
	} else {
		found.Reason = readyFor[next]
	}
	return found
}
