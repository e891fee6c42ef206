package etcd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// ErrNoQuorum says that no member can give a current snapshot.
var ErrNoQuorum = errors.New("no etcd member has a quorum")

// Snapshot saves the data of a member that has a quorum, this one if it can, and checks the file's structure.
func (m Members) Snapshot(ctx context.Context, path string) error {
	tool := snapshot.NewV3(zap.NewNop())
	for _, member := range slices.Concat([]nodeconfig.Member{m.self}, m.declared) {
		if m.check(ctx, member.Address) != nil {
			continue
		}
		_, err := tool.Save(ctx, m.clientConfig(member.Address), path)
		if err == nil {
			_, err = tool.Status(path)
		}
		return err
	}
	return ErrNoQuorum
}

// Unpack makes a data folder of a snapshot, for a new cluster of this member alone.
//
// Clients remember revisions. Each generation starts far above any of the one before, and with its
// history marked as compacted, so that every watch lists afresh.
func (m Members) Unpack(snapshotPath string, generation int, dir string) error {
	const revisionsPerGeneration = 1e12
	tool, peerURL := snapshot.NewV3(zap.NewNop()), endpoint(m.self.Address, layout.EtcdPeerPort)
	status, err := tool.Status(snapshotPath)
	if err != nil {
		return err
	}
	return tool.Restore(snapshot.RestoreConfig{
		SnapshotPath:        snapshotPath,
		OutputDataDir:       dir,
		Name:                m.self.Name,
		PeerURLs:            []string{peerURL},
		InitialCluster:      m.self.Name + "=" + peerURL,
		InitialClusterToken: fmt.Sprint("lazuli-generation-", generation),
		RevisionBump:        uint64(max(1, int64(generation)*revisionsPerGeneration-status.Revision)),
		MarkCompacted:       true,
	})
}

// CheckStopped fails while any member listens for peers, with or without a quorum.
func (m Members) CheckStopped(ctx context.Context) error {
	dialer := net.Dialer{Timeout: 2 * time.Second}
	for _, member := range m.declared {
		if connection, err := dialer.DialContext(ctx, "tcp",
			netip.AddrPortFrom(member.Address, layout.EtcdPeerPort).String()); err == nil {
			connection.Close()
			return fmt.Errorf("etcd on %s has not stopped; see journalctl -u lazuli-node on it, or delete its VM",
				member.Name)
		}
	}
	return ctx.Err()
}
