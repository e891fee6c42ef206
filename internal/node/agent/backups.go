package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/node/backup"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/internal/node/volumes"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

func (n node) archive() (backup.Archive, error) {
	keys, err := os.ReadFile(n.Path(layout.BackupKeys))
	if len(keys) == 0 {
		err = cmp.Or(err, errors.New(layout.BackupKeys+" is empty; run pulumi up"))
	}
	return backup.Archive{
		Blobs: n.store,
		URL:   n.config.ControlPlane.Backups.URL,
		Keys:  slices.Collect(slices.Chunk(keys, pki.KeyBytes)),
	}, err
}

// withScratchFile lends a path for a snapshot on the system disk, where it does not compete with etcd's writes.
func (s system) withScratchFile(use func(path string) error) error {
	dir := s.Path(layout.StateDir + "/scratch")
	lock := s.taskLock("scratch")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	defer os.RemoveAll(dir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return use(filepath.Join(dir, "snapshot.db"))
}

// dataVersion is the newest Kubernetes that any member has started on etcd's data.
func (n node) dataVersion(ctx context.Context) (newest version.Version, err error) {
	beats, err := n.readBeats(ctx)
	for _, beat := range beats {
		if started, _ := version.Parse(beat.Kubernetes); started.Compare(newest) > 0 {
			newest = started
		}
	}
	return newest, err
}

func (n node) backUp(
	ctx context.Context, snapshot func(ctx context.Context, path string) error, of version.Version,
) (begun time.Time, err error) {
	archive, err := n.archive()
	if err != nil {
		return begun, err
	}
	err = n.withScratchFile(func(path string) error {
		begun = time.Now()
		if err := snapshot(ctx, path); err != nil {
			return err
		}
		if err := archive.Put(ctx, naming.Backup(begun), path, of); err != nil {
			return err
		}
		// The backup is of use without the list, whose lack a restore's preview tells of.
		manifest, err := volumes.NamedIn(path, n.keyPrefix())
		if err == nil {
			err = archive.PutManifest(ctx, naming.Backup(begun), manifest)
		}
		if err != nil {
			slog.Warn("the backup's volumes are not listed", "error", err)
		}
		return nil
	})
	if err == nil {
		slog.Info("backed up", "backup", naming.Backup(begun), "kubernetes", of)
	}
	return begun, err
}

func (n node) backUpAsIs(ctx context.Context, members etcdCluster) (begun time.Time, err error) {
	of, err := n.dataVersion(ctx)
	if err != nil {
		return begun, err
	}
	if own := n.startedVersion(); own.Compare(of) > 0 {
		of = own
	}
	return n.backUp(ctx, members.Snapshot, of)
}

// backUpNow is behind lazuli backup.
func (s system) backUpNow(ctx context.Context) error {
	config, err := s.readConfig(layout.Config)
	if err != nil || config.ControlPlane == nil {
		return cmp.Or(err, errors.New("only a control-plane node can back etcd up"))
	}
	self, selfErr := s.ownMember(config)
	members, membersErr := self.etcdMembers()
	if err := cmp.Or(selfErr, membersErr); err != nil {
		return err
	}
	// A scheduled backup may have taken this second's name.
	return retry.Patiently(ctx, 10*time.Second, func() error {
		begun, err := self.backUpAsIs(ctx, members)
		if err == nil {
			fmt.Println(naming.Backup(begun))
		}
		return err
	})
}

// backUpIfUpgrading acts on the first member that an upgrade reaches.
func (n node) backUpIfUpgrading(ctx context.Context) error {
	running, err := n.dataVersion(ctx)
	// Heartbeats can be lost, and this member knows what it has run.
	if own := n.startedVersion(); running == (version.Version{}) && n.manifest(etcdPod) != nil {
		running = own
	}
	if err != nil || running == (version.Version{}) || running.Compare(kubernetesVersion(n.config)) >= 0 {
		return err
	}
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	save := func(snapshot func(context.Context, string) error) error {
		return retry.Patiently(ctx, time.Minute, func() error {
			_, err := n.backUp(ctx, snapshot, running)
			return err
		})
	}
	if err := save(members.Snapshot); !errors.Is(err, etcd.ErrNoQuorum) {
		return err
	}
	// This update may be what brings the quorum back, as when it also replaces the only member's VM.
	disk := n.etcdEntry(members).Disk
	if !disk.HasData() {
		return fmt.Errorf("no backup can be made before the upgrade: %w; set kubernetesVersion back to %s, and repair "+
			"the control plane first", etcd.ErrNoQuorum, running)
	}
	slog.Warn("etcd has no quorum, so the backup is of this node's disk")
	if err := n.stopControlPlane(ctx); err != nil {
		return err
	}
	return save(func(_ context.Context, path string) error { return disk.CopyData(path) })
}
