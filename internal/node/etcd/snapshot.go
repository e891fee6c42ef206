package etcd

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.etcd.io/etcd/server/v3/storage/schema"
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
	err = tool.Restore(snapshot.RestoreConfig{
		SnapshotPath:        snapshotPath,
		OutputDataDir:       dir,
		Name:                m.self.Name,
		PeerURLs:            []string{peerURL},
		InitialCluster:      m.self.Name + "=" + peerURL,
		InitialClusterToken: fmt.Sprint("lazuli-generation-", generation),
		RevisionBump:        uint64(max(1, int64(generation)*revisionsPerGeneration-status.Revision)),
		MarkCompacted:       true,
	})
	if err != nil {
		return err
	}
	return clearAlarms(Disk{DataDir: dir})
}

// clearAlarms removes those that were raised when the backup was made, by members that no longer exist.
func clearAlarms(disk Disk) error {
	database, err := bbolt.Open(disk.databasePath(), 0o600, nil)
	if err != nil {
		return err
	}
	return errors.Join(database.Update(func(tx *bbolt.Tx) error {
		if tx.Bucket(schema.Alarm.Name()) == nil {
			return nil
		}
		return tx.DeleteBucket(schema.Alarm.Name()) // etcd makes it again.
	}), database.Close())
}

func (d Disk) databasePath() string { return filepath.Join(d.DataDir, "member", "snap", "db") }

// CheckStopped fails unless each member's machine says that nothing listens for peers, or is gone. Silence proves
// nothing: members that are cut off from this one may have a quorum of their own.
func (m Members) CheckStopped(ctx context.Context, exists func(nodeconfig.Member) (bool, error)) error {
	dialer := net.Dialer{Timeout: 2 * time.Second}
	for _, member := range m.declared {
		connection, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(member.Address, layout.EtcdPeerPort).String())
		if err == nil {
			connection.Close()
		}
		if err := judgeStopped(member, err, exists); err != nil {
			return err
		}
	}
	return nil
}

func judgeStopped(member nodeconfig.Member, dialErr error, exists func(nodeconfig.Member) (bool, error)) error {
	if dialErr == nil {
		return fmt.Errorf("etcd on %s has not stopped; see journalctl -u lazuli-node on it, or delete its VM", member.Name)
	}
	if errors.Is(dialErr, syscall.ECONNREFUSED) {
		return nil
	}
	if found, err := exists(member); err != nil || !found {
		return err
	}
	return fmt.Errorf("%s does not answer, and may still run etcd; mend the control plane's network, or delete its VM",
		member.Name)
}

// CopyData makes a snapshot of a stopped member's database, which may lack the last writes, and checks its structure.
func (d Disk) CopyData(path string) error {
	database, err := os.Open(d.databasePath())
	if err != nil {
		return err
	}
	defer database.Close()
	copied, err := os.Create(path)
	if err != nil {
		return err
	}
	// A snapshot is the database and then its checksum.
	sum := sha256.New()
	_, copyErr := io.Copy(io.MultiWriter(copied, sum), database)
	_, sumErr := copied.Write(sum.Sum(nil))
	if err := errors.Join(copyErr, sumErr, copied.Close()); err != nil {
		return err
	}
	_, err = snapshot.NewV3(zap.NewNop()).Status(path)
	return err
}
