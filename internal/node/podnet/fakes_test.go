package podnet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const overlay, routes = nodeconfig.Overlay, nodeconfig.Routes

// cluster runs the real publisher and keepers over a model of the machines' kernels and of Azure's network.
type cluster struct {
	t          *testing.T
	client     kubernetes.Interface
	stopLeader func()

	sync.Mutex
	machines                                map[string]*machine
	wishesOverlay, isTunnelShut, isAzureOut bool
	report                                  heartbeat.Tunnel
}

type machine struct {
	*cluster
	name                       string
	address                    netip.Addr
	stopAgent                  func()
	forwards, isRouted, isDown bool
	// peers and path are what its kernel has.
	peers map[string]Peer
	path  nodeconfig.PodNetwork
}

func simulate(t *testing.T, network nodeconfig.PodNetwork, run func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{t: t, client: fake.NewClientset(), machines: map[string]*machine{}, stopLeader: func() {}}
		c.lead(network)
		c.boot("member", network)
		c.pass(2 * time.Second)
		run(c)
	})
}

func (c *cluster) pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func (c *cluster) change(edit func()) {
	c.Lock()
	defer c.Unlock()
	edit()
}

// lead starts a new leader.
func (c *cluster) lead(network nodeconfig.PodNetwork) {
	c.stopLeader()
	ctx, stop := context.WithCancel(c.t.Context())
	c.stopLeader = func() { stop(); synctest.Wait() }
	nodes, err := kube.WatchNodes(ctx, c.client)
	require.NoError(c.t, err)
	go (&Publisher{
		Client:  c.client,
		Cluster: nodeconfig.Cluster{PodNetwork: network, PodCIDR: netip.MustParsePrefix("10.244.0.0/14")},
		Machine: func(_ context.Context, name string) (azure.Machine, error) {
			c.Lock()
			defer c.Unlock()
			if found := c.machines[name]; found != nil && !c.isAzureOut {
				return azure.Machine{Address: found.address, OwnAddressOnly: !found.forwards}, nil
			}
			return azure.Machine{}, errors.New("no answer")
		},
		WishesOverlay: func(context.Context) (wishes bool, _ error) {
			c.change(func() { wishes = c.wishesOverlay })
			return wishes, nil
		},
		Report: func(report *heartbeat.Tunnel) { c.change(func() { c.report = *pointer.OrEmpty(report) }) },
	}).Lead(ctx, nodes)
}

// register makes a machine with a Node and no agent.
func (c *cluster) register(name string, network nodeconfig.PodNetwork, edits ...func(*corev1.Node)) *machine {
	m := &machine{cluster: c, name: name, forwards: network == routes, isRouted: network == routes}
	c.change(func() {
		m.address, c.machines[name] = netip.AddrFrom4([4]byte{10, 0, 0, byte(len(c.machines))}), m
	})
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: metav1.Now()},
		Spec:       corev1.NodeSpec{PodCIDR: fmt.Sprintf("10.244.%d.0/24", m.address.As4()[3])},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	if name == "member" {
		node.Labels = map[string]string{kube.ControlPlaneRole: ""}
	}
	for _, edit := range edits {
		edit(node)
	}
	_, err := c.client.CoreV1().Nodes().Create(c.t.Context(), node, metav1.CreateOptions{})
	require.NoError(c.t, err)
	return m
}

func (c *cluster) boot(name string, network nodeconfig.PodNetwork, edits ...func(*corev1.Node)) *machine {
	m := c.register(name, network, edits...)
	m.startAgent(network)
	return m
}

func (m *machine) startAgent(network nodeconfig.PodNetwork) {
	ctx, stop := context.WithCancel(m.t.Context())
	m.stopAgent = func() { stop(); synctest.Wait() }
	keeper := Keeper{
		Client: m.client, Name: m.name, Network: network, IsMember: m.name == "member", Tunnel: m, Observe: func(error) {},
	}
	go keeper.Run(ctx) //nolint:errcheck // It fails only when it is stopped.
}

func (m *machine) remove() {
	m.stopAgent()
	m.change(func() { m.isDown = true })
	require.NoError(m.t, m.client.CoreV1().Nodes().Delete(m.t.Context(), m.name, metav1.DeleteOptions{}))
}

func (m *machine) reach() corev1.NodeCondition {
	node, err := m.client.CoreV1().Nodes().Get(m.t.Context(), m.name, metav1.GetOptions{})
	require.NoError(m.t, err)
	return kube.Condition(node, kube.PodsReachable)
}

func (m *machine) Forget() {}

func (m *machine) Program(_ Peer, peers map[string]Peer, path nodeconfig.PodNetwork) error {
	m.change(func() { m.peers, m.path = peers, path })
	return nil
}

func (m *machine) Probe(_ Peer, peers map[string]Peer, path nodeconfig.PodNetwork) (map[string]bool, error) {
	m.Lock()
	defer m.Unlock()
	answers := map[string]bool{}
	for name := range peers {
		if other := m.machines[name]; !other.isDown {
			answers[name] = m.reaches(other, path) && other.reaches(m, other.path)
		}
	}
	return answers, nil
}

func (m *machine) reaches(other *machine, path nodeconfig.PodNetwork) bool {
	if path == overlay {
		return !m.isTunnelShut && m.peers[other.name].Address == other.address && other.peers[m.name].Address == m.address
	}
	return path == routes && m.forwards && other.forwards && other.isRouted
}

// passConnected fails unless these machines' pods reach each other at every moment.
func (c *cluster) passConnected(duration time.Duration, machines ...*machine) {
	c.t.Helper()
	for end := time.Now().Add(duration); time.Now().Before(end); c.pass(50 * time.Millisecond) {
		var cuts []string
		c.change(func() {
			for _, from := range machines {
				for _, to := range machines {
					if from != to && !from.reaches(to, from.path) {
						cuts = append(cuts, fmt.Sprint(from.name, " to ", to.name, " by ", from.path))
					}
				}
			}
		})
		require.Empty(c.t, cuts)
	}
}

func (c *cluster) deleteRecords() {
	records := c.client.CoreV1().ConfigMaps(namespace)
	all, err := records.List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	for _, each := range all.Items {
		require.NoError(c.t, records.Delete(c.t.Context(), each.Name, metav1.DeleteOptions{}))
	}
}
