package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

func (n node) restore(ctx context.Context) error {
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	return etcd.Restore{
		Entry:  n.etcdEntry(members),
		Backup: n.config.ControlPlane.Backups.RestoreFrom,
		Stage: func(ctx context.Context, name string, generation int, dir string) error {
			return n.withScratchFile(func(path string) error {
				if err := n.fetchBackup(ctx, name, path); err != nil {
					return err
				}
				return members.Unpack(path, generation, dir)
			})
		},
		// The other members see the new generation and stop by themselves.
		AwaitStopped: func(ctx context.Context) error {
			if err := n.stopControlPlane(ctx); err != nil {
				return err
			}
			return retry.Poll(ctx, 3*time.Minute, func() error { return members.CheckStopped(ctx) })
		},
	}.Run(ctx)
}

func (n node) fetchBackup(ctx context.Context, name, path string) error {
	archive, archiveErr := n.archive()
	file, err := os.Create(path)
	if err := errors.Join(archiveErr, err); err != nil {
		return err
	}
	written, err := archive.Get(ctx, name, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if wanted := kubernetesVersion(n.config); version.CheckUpgrade(written, wanted) != nil {
		return fmt.Errorf("backup %s is of Kubernetes %s, which %s cannot take over; use another", name, written, wanted)
	}
	return nil
}

// stopIfOutdated takes a member down once a restore has begun. Only its gate brings it back.
func (s system) stopIfOutdated(ctx context.Context, entry etcd.Entry) error {
	if outdated, err := entry.IsOutdated(ctx); !outdated {
		return err
	}
	if s.manifest(etcdPod) != nil {
		slog.Warn("stopping for a restore")
	}
	return s.stopControlPlane(ctx)
}
