// Package podnet connects the nodes' pods. The agents' leader publishes which node has which pods, and each Linux node
// programs its tunnel from that and probes its peers.
//
// A node on routes has the tunnel too and takes in what comes through it, but sends nothing there. So in a move between the
// two pod networks each node can change the way it sends by itself.
package podnet

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	informersv1 "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// The records are ConfigMaps in a namespace that cannot be deleted. With one for each node, a change sends little to each.
const (
	namespace     = metav1.NamespacePublic
	recordLabel   = naming.LabelDomain + "/pod-network"
	peerPrefix    = "lazuli-peer-"
	pathRecord    = "lazuli-pod-network"
	formatVersion = "1"
)

// Peer is a node as the control plane vouches for it.
type Peer struct {
	Address netip.Addr
	Pods    netip.Prefix
}

// endpoint is the node's own address among its pods'. The bridge has the next.
func (p Peer) endpoint() netip.Addr { return p.Pods.Addr() }

// Record is the ConfigMap that publishes the named node.
func (p Peer) Record(node string) *applycorev1.ConfigMapApplyConfiguration {
	return record(peerPrefix + node).WithData(map[string]string{"address": p.Address.String(), "pods": p.Pods.String()})
}

// paths says which way all nodes send pods' traffic, and in a move which way they are to try.
type paths struct{ inUse, next nodeconfig.PodNetwork }

func (p paths) record() *applycorev1.ConfigMapApplyConfiguration {
	return record(pathRecord).WithData(map[string]string{"inUse": string(p.inUse), "next": string(p.next)})
}

func record(name string) *applycorev1.ConfigMapApplyConfiguration {
	return applycorev1.ConfigMap(name, namespace).WithLabels(map[string]string{recordLabel: ""}).
		WithData(map[string]string{"version": formatVersion})
}

// published is what the records say. One that is damaged counts as missing, and its peer is the zero Peer.
type published struct {
	peers map[string]Peer
	paths paths
}

func (p *published) add(record *corev1.ConfigMap) {
	data := record.Data
	if data["version"] != formatVersion {
		data = nil
	}
	if node, isPeer := strings.CutPrefix(record.Name, peerPrefix); isPeer {
		address, _ := netip.ParseAddr(data["address"]) // What does not parse is not IPv4.
		pods, _ := netip.ParsePrefix(data["pods"])
		if p.peers[node] = (Peer{}); address.Is4() && pods.Addr().Is4() {
			p.peers[node] = Peer{address, pods.Masked()}
		}
	}
	found := paths{nodeconfig.PodNetwork(data["inUse"]), nodeconfig.PodNetwork(data["next"])}
	if record.Name == pathRecord && found.inUse.IsBuiltIn() && (found.next == "" || found.next.IsBuiltIn()) {
		p.paths = found
	}
}

// records is a watched copy of them, for one reader.
type records struct {
	store   cache.Store
	changed atomic.Bool
	last    published
}

func watchRecords(ctx context.Context, client kubernetes.Interface) (*records, error) {
	informer := informersv1.NewFilteredConfigMapInformer(client, namespace, 0, nil,
		func(options *metav1.ListOptions) { options.LabelSelector = recordLabel })
	r := &records{store: informer.GetStore()}
	r.changed.Store(true)
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { r.changed.Store(true) },
		UpdateFunc: func(_, _ any) { r.changed.Store(true) },
		DeleteFunc: func(any) { r.changed.Store(true) },
	})
	if err := errors.Join(err, informer.SetTransform(slim)); err != nil {
		return nil, err
	}
	go informer.RunWithContext(ctx)
	first, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if !cache.WaitForCacheSync(first.Done(), informer.HasSynced) {
		return nil, errors.New("the API server does not list the ConfigMaps in " + namespace)
	}
	return r, nil
}

func slim(object any) (any, error) {
	if record, ok := object.(*corev1.ConfigMap); ok {
		record.Labels, record.UID = nil, ""
	}
	return kube.Slim(object)
}

// read also reports whether they have changed since the last call.
func (r *records) read() (_ published, changed bool) {
	if changed = r.changed.Swap(false); changed {
		objects := r.store.List()
		r.last = published{peers: make(map[string]Peer, len(objects))}
		for _, object := range objects {
			r.last.add(object.(*corev1.ConfigMap))
		}
	}
	return r.last, changed
}
