package podnet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// arrivalPatience is how long a new node waits for all its peers. One whose agent is down never learns of it, and must not
// keep the cluster from growing.
const arrivalPatience = time.Minute

// probing follows which peers have answered by one path.
type probing struct {
	path  nodeconfig.PodNetwork
	begun time.Time
	// Each peer is in one of these two.
	awaited, answered map[string]Peer
	// silent names those of the awaited that were up in the last round, and isSettled says that there were none.
	silent    []string
	isSettled bool
}

func newProbing(path nodeconfig.PodNetwork, peers map[string]Peer) *probing {
	return &probing{path: path, begun: time.Now(), awaited: peers, answered: map[string]Peer{}}
}

func (p *probing) isEmpty() bool { return len(p.awaited)+len(p.answered) == 0 }

func (p *probing) keepOnly(peers map[string]Peer) {
	hasGone := func(name string, peer Peer) bool { return peers[name] != peer }
	maps.DeleteFunc(p.awaited, hasGone)
	maps.DeleteFunc(p.answered, hasGone)
}

// follow also takes in new peers, and reports whether there are any.
func (p *probing) follow(peers map[string]Peer) (hasNew bool) {
	p.keepOnly(peers)
	for name, peer := range peers {
		if p.answered[name] != peer && p.awaited[name] != peer {
			p.awaited[name], p.isSettled, hasNew = peer, false, true
		}
	}
	return hasNew
}

func (p *probing) round(tunnel Tunnel, own Peer) error {
	if p.isSettled {
		return nil
	}
	answers, err := tunnel.Probe(own, p.awaited, p.path)
	if err != nil {
		return fmt.Errorf("it cannot probe its peers: %w", err)
	}
	p.silent = nil
	for name, answered := range answers {
		if answered {
			p.answered[name] = p.awaited[name]
			delete(p.awaited, name)
		} else {
			p.silent = append(p.silent, name)
		}
	}
	// With no answer at all, it may be this node that is cut off.
	p.isSettled = len(p.silent) == 0 && (len(p.answered) > 0 || len(p.awaited) == 0)
	return nil
}

// checkAll passes once every peer that is up has answered.
func (p *probing) checkAll(tunnel Tunnel, own Peer) error {
	if err := p.round(tunnel, own); err != nil || p.isSettled {
		return err
	}
	who := "no peer answers"
	if len(p.silent) > 0 {
		who = slices.Min(p.silent) + " does not answer"
	}
	if p.path == nodeconfig.Routes {
		return errors.New(who + " by Azure's routes; both nodes need a route that is in effect, and IP forwarding")
	}
	return fmt.Errorf("%s through the tunnel; its agent must run, UDP port %d must be open between the nodes, and "+
		"network.mtu must be one that the network carries", who, layout.TunnelPort)
}

// checkArrival is content with half of those in the end. A control-plane node may be all that is up, but a worker is not.
func (p *probing) checkArrival(tunnel Tunnel, own Peer, isMember bool) error {
	if p.isEmpty() && !isMember {
		return errors.New("the control plane has published no other node")
	}
	err := p.checkAll(tunnel, own)
	if time.Since(p.begun) > arrivalPatience && len(p.answered) >= len(p.silent) && (len(p.answered) > 0 || isMember) {
		return nil
	}
	return err
}
