package etcd

import (
	"context"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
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

func TestAJoinThatEtcdDropsIsSoonGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener, server := bufconn.Listen(1<<16), grpc.NewServer()
		etcdserverpb.RegisterClusterServer(server, &droppingCluster{})
		go func() { _ = server.Serve(listener) }() // The join fails in another way if this does.
		defer server.Stop()
		members := Members{
			self:     nodeconfig.Member{Address: netip.MustParseAddr("127.0.0.2")},
			declared: []nodeconfig.Member{{Address: netip.MustParseAddr("127.0.0.1")}},
			dialOptions: []grpc.DialOption{
				grpc.WithTransportCredentials(insecure.NewCredentials()),
				grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
			},
		}
		start := time.Now() // The clock is simulated.
		_, err := members.AddLearner(t.Context(), false)
		require.ErrorContains(t, err, "add this node to etcd")
		assert.Less(t, time.Since(start), 10*time.Second)
	})
}
