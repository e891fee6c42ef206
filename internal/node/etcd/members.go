package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Members talks to etcd on behalf of one member.
type Members struct {
	self     nodeconfig.Member
	declared []nodeconfig.Member
	tls      *tls.Config
	// dialOptions let a test stand in for the network.
	dialOptions []grpc.DialOption
}

// NewMembers uses the client certificate that kubeadm issues for health checks.
func NewMembers(self nodeconfig.Member, declared []nodeconfig.Member) (Members, error) {
	const dir = layout.PKIDir + "/etcd/"
	config, err := transport.TLSInfo{
		CertFile:      dir + "healthcheck-client.crt",
		KeyFile:       dir + "healthcheck-client.key",
		TrustedCAFile: dir + "ca.crt",
	}.ClientConfig()
	return Members{self: self, declared: declared, tls: config}, err
}

func endpoint(address netip.Addr, port uint16) string {
	return "https://" + netip.AddrPortFrom(address, port).String()
}

func addressOf(member *etcdserverpb.Member) netip.Addr {
	if len(member.PeerURLs) == 0 {
		return netip.Addr{}
	}
	parsed, err := url.Parse(member.PeerURLs[0])
	if err != nil {
		return netip.Addr{}
	}
	address, _ := netip.ParseAddr(parsed.Hostname()) // An invalid address matches no member.
	return address
}

func (m Members) isSelf(member *etcdserverpb.Member) bool { return addressOf(member) == m.self.Address }

func (m Members) isSurplus(member *etcdserverpb.Member) bool {
	return !slices.ContainsFunc(m.declared, func(declared nodeconfig.Member) bool {
		return declared.Address == addressOf(member)
	})
}

// session is a connection to a member that has a quorum, and the membership that it reported.
type session struct {
	*clientv3.Client
	members []*etcdserverpb.Member
}

func (m Members) clientConfig(address netip.Addr) clientv3.Config {
	return clientv3.Config{
		Endpoints:   []string{endpoint(address, layout.EtcdClientPort)},
		TLS:         m.tls,
		Logger:      zap.NewNop(),
		DialOptions: m.dialOptions,
	}
}

func (m Members) connect(ctx context.Context, address netip.Addr) (session, error) {
	client, err := clientv3.New(m.clientConfig(address))
	if err != nil {
		return session{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	// Linearizable, so it fails without a quorum. Unlike the client's own method, it does not wait out a refused
	// connection.
	list, err := etcdserverpb.NewClusterClient(client.ActiveConnection()).MemberList(ctx,
		&etcdserverpb.MemberListRequest{Linearizable: true})
	if err != nil {
		client.Close()
		return session{}, fmt.Errorf("etcd at %s is not healthy: %w", address, err)
	}
	return session{client, list.Members}, nil
}

// withOther runs change against whichever other member answers first.
func (m Members) withOther(ctx context.Context, change func(context.Context, session) error) error {
	// etcd drops a change of its members while another is pending, and never answers it. Nodes that boot together meet that.
	const answerTime = 5 * time.Second
	err := errors.New("there is no other etcd member")
	for _, other := range m.declared {
		if other == m.self {
			continue
		}
		var peer session
		if peer, err = m.connect(ctx, other.Address); err == nil {
			defer peer.Close()
			ctx, cancel := context.WithTimeout(ctx, answerTime)
			defer cancel()
			return change(ctx, peer)
		}
	}
	return err
}

// Standing implements [Peers].
func (m Members) Standing(ctx context.Context) Standing {
	standing := NoAnswer
	_ = m.withOther(ctx, func(_ context.Context, peer session) error { // Its only error is that nobody answered.
		standing = NotListed
		if slices.ContainsFunc(peer.members, m.isSelf) {
			standing = Listed
		}
		return nil
	})
	return standing
}

// takeJoinTurn keeps two nodes from proposing themselves at once. etcd would refuse one, but after a restart it dials that
// refused member without end. The turn is a lease with a fixed ID, which unlike a key adds no revision.
func (s session) takeJoinTurn(ctx context.Context) (end func(), err error) {
	const id, seconds = 0x6c617a756c69, 10
	leases := etcdserverpb.NewLeaseClient(s.ActiveConnection())
	_, err = leases.LeaseGrant(ctx, &etcdserverpb.LeaseGrantRequest{ID: id, TTL: seconds})
	switch err = rpctypes.Error(err); {
	case errors.Is(err, rpctypes.ErrLeaseExist):
		return nil, errors.New("another node is joining etcd first")
	case errors.Is(err, rpctypes.ErrNoSpace):
		return func() {}, nil // A full etcd grants no lease, and must still take members.
	}
	return func() { _, _ = s.Revoke(ctx, id) }, err // It runs out by itself.
}

// AddLearner implements [Peers]. etcd admits one learner at a time, which makes joins take turns.
func (m Members) AddLearner(ctx context.Context, displace bool) (initialCluster string, err error) {
	err = m.withOther(ctx, func(ctx context.Context, peer session) error {
		endTurn, err := peer.takeJoinTurn(ctx)
		if err != nil {
			return err
		}
		defer endTurn()
		listed, err := peer.MemberList(ctx)
		if err != nil {
			return err
		}
		for _, member := range listed.Members {
			if m.isSelf(member) || (member.IsLearner && displace) {
				// Without its data, a member must not keep its identity and the votes cast under it.
				if _, err := peer.MemberRemove(ctx, member.ID); err != nil {
					return fmt.Errorf("remove the stale etcd member at %s: %w", addressOf(member), err)
				}
			} else if member.IsLearner {
				return fmt.Errorf("the node at %s is joining etcd first", addressOf(member))
			}
		}
		added, err := peer.MemberAddAsLearner(ctx, []string{endpoint(m.self.Address, layout.EtcdPeerPort)})
		if err != nil {
			return fmt.Errorf("add this node to etcd: %w", err)
		}
		var peers []string
		for _, member := range added.Members {
			if m.isSelf(member) {
				member.Name = m.self.Name
			}
			peers = append(peers, member.Name+"="+member.PeerURLs[0])
		}
		initialCluster = strings.Join(peers, ",")
		return nil
	})
	return initialCluster, err
}

// Promote gives this member its vote if it is a learner that has caught up.
func (m Members) Promote(ctx context.Context) error {
	return m.withOther(ctx, func(ctx context.Context, peer session) error {
		if i := slices.IndexFunc(peer.members, m.isSelf); i >= 0 && peer.members[i].IsLearner {
			_, err := peer.MemberPromote(ctx, peer.members[i].ID)
			return err
		}
		return nil
	})
}

// CheckSelf fails unless this member votes and has a quorum.
func (m Members) CheckSelf(ctx context.Context) error { return m.check(ctx, m.self.Address) }

func (m Members) check(ctx context.Context, address netip.Addr) error {
	member, err := m.connect(ctx, address)
	if err != nil {
		return err
	}
	return member.Close()
}
