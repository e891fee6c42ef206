package etcd

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// droppingCluster never answers a change of its members, as etcd does when another is pending.
type droppingCluster struct {
	etcdserverpb.UnimplementedClusterServer
}

func (*droppingCluster) MemberList(context.Context, *etcdserverpb.MemberListRequest) (*etcdserverpb.MemberListResponse, error) {
	return &etcdserverpb.MemberListResponse{}, nil
}

func (*droppingCluster) MemberAdd(ctx context.Context, _ *etcdserverpb.MemberAddRequest) (*etcdserverpb.MemberAddResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// serve returns the connections of members 2 and 3 to the server, which is member 1.
func serve(t *testing.T, server *grpc.Server) (joiners []Members) {
	listener := bufconn.Listen(1 << 16)
	go func() { _ = server.Serve(listener) }() // The join fails in another way if this does.
	t.Cleanup(server.Stop)
	for _, address := range []string{"127.0.0.2", "127.0.0.3"} {
		joiners = append(joiners, Members{
			self:     nodeconfig.Member{Address: netip.MustParseAddr(address)},
			declared: []nodeconfig.Member{{Address: netip.MustParseAddr("127.0.0.1")}},
			dialOptions: []grpc.DialOption{
				grpc.WithTransportCredentials(insecure.NewCredentials()),
				grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
			},
		})
	}
	return joiners
}

func TestAJoinThatEtcdDropsIsSoonGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := grpc.NewServer()
		etcdserverpb.RegisterClusterServer(server, &droppingCluster{})
		etcdserverpb.RegisterLeaseServer(server, &slowCluster{leases: map[int64]bool{}})
		start := time.Now() // The clock is simulated.
		_, err := serve(t, server)[0].AddLearner(t.Context(), false)
		require.ErrorContains(t, err, "add this node to etcd")
		assert.Less(t, time.Since(start), 10*time.Second)
	})
}

// slowCluster takes a second for each call, and adds every learner that is proposed.
type slowCluster struct {
	etcdserverpb.UnimplementedClusterServer
	etcdserverpb.UnimplementedLeaseServer
	mutex    sync.Mutex
	learners []*etcdserverpb.Member
	leases   map[int64]bool
	isFull   bool
}

func (c *slowCluster) begin() (end func()) {
	time.Sleep(time.Second)
	c.mutex.Lock()
	return c.mutex.Unlock
}

func (c *slowCluster) MemberList(context.Context, *etcdserverpb.MemberListRequest) (*etcdserverpb.MemberListResponse, error) {
	defer c.begin()()
	return &etcdserverpb.MemberListResponse{Members: c.learners}, nil
}

func (c *slowCluster) MemberAdd(_ context.Context, add *etcdserverpb.MemberAddRequest) (*etcdserverpb.MemberAddResponse, error) {
	defer c.begin()()
	c.learners = append(c.learners, &etcdserverpb.Member{PeerURLs: add.PeerURLs, IsLearner: true})
	return &etcdserverpb.MemberAddResponse{Members: c.learners}, nil
}

func (c *slowCluster) LeaseGrant(_ context.Context, lease *etcdserverpb.LeaseGrantRequest) (*etcdserverpb.LeaseGrantResponse, error) {
	defer c.begin()()
	switch {
	case c.isFull:
		return nil, rpctypes.ErrGRPCNoSpace
	case c.leases[lease.ID]:
		return nil, rpctypes.ErrGRPCLeaseExist
	}
	c.leases[lease.ID] = true
	return &etcdserverpb.LeaseGrantResponse{ID: lease.ID}, nil
}

func (c *slowCluster) LeaseRevoke(_ context.Context, end *etcdserverpb.LeaseRevokeRequest) (*etcdserverpb.LeaseRevokeResponse, error) {
	defer c.begin()()
	delete(c.leases, end.ID)
	return &etcdserverpb.LeaseRevokeResponse{}, nil
}

func (c *slowCluster) serve(t *testing.T) []Members {
	server := grpc.NewServer()
	etcdserverpb.RegisterClusterServer(server, c)
	etcdserverpb.RegisterLeaseServer(server, c)
	return serve(t, server)
}

func TestNoSecondLearnerIsProposed(t *testing.T) {
	for lag := time.Duration(0); lag < 6*time.Second; lag += 300 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			cluster := &slowCluster{leases: map[int64]bool{}}
			var joins sync.WaitGroup
			for i, joiner := range cluster.serve(t) {
				joins.Go(func() {
					time.Sleep(time.Duration(i) * lag)
					if _, err := joiner.AddLearner(t.Context(), false); err != nil {
						assert.ErrorContains(t, err, "is joining etcd first")
					}
				})
			}
			joins.Wait()
			assert.Len(t, cluster.learners, 1, "with a lag of %s", lag)
			assert.Empty(t, cluster.leases)
		})
	}
}

func TestAFullEtcdTakesALearner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := (&slowCluster{isFull: true}).serve(t)[0].AddLearner(t.Context(), false)
		require.NoError(t, err)
	})
}
