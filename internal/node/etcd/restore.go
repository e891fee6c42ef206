package etcd

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
)

// Restore replaces the cluster's data with a backup's. It raises the generation, which has every
// member stop and later join anew. Once begun it is finished by the next run, whatever that asks for.
type Restore struct {
	Entry
	// Backup is the one that is asked for, if any.
	Backup string
	// Stage checks a backup and makes this generation's data of it in dir. It changes nothing else.
	Stage func(ctx context.Context, backup string, generation int, dir string) error
	// AwaitStopped returns once no member runs etcd.
	AwaitStopped func(context.Context) error
}

// Run leaves the restored data on the first member's disk, from which [Entry.Prepare] resumes. On the others it does
// nothing.
func (r Restore) Run(ctx context.Context) error {
	if !r.MayFound {
		return nil
	}
	record, etag, err := r.Records.read(ctx)
	stamp, stampErr := r.ownStamp()
	if err := errors.Join(err, stampErr); err != nil {
		return err
	}
	if record == nil {
		record = &Record{}
	}
	begins := r.Backup != "" && !slices.Contains(record.Restored, r.Backup)
	switch {
	case begins:
		if stamp != nil {
			record.Generation = max(record.Generation, stamp.Generation)
		}
		record = &Record{
			Generation: record.Generation + 1,
			Owner:      r.Member,
			Phase:      Restoring,
			Restored:   append(record.Restored, r.Backup),
		}
	case record.Phase != Restoring || (stamp != nil && !record.outdates(stamp) && r.Disk.HasData()):
		return nil
	}

	backup, staged := record.Restored[len(record.Restored)-1], r.Disk.DataDir+".staged"
	slog.Info("restoring", "backup", backup, "generation", record.Generation)
	if err := os.RemoveAll(staged); err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	if err := r.Stage(ctx, backup, record.Generation, staged); err != nil {
		return err
	}
	if begins {
		if err := r.Records.write(ctx, *record, etag); err != nil {
			return err
		}
	}
	if err := r.AwaitStopped(ctx); err != nil {
		return err
	}
	// In this order, data never lies under the stamp of another generation.
	if err := r.Disk.setDataAside(); err != nil {
		return err
	}
	if err := r.Disk.writeStamp(Stamp{
		Generation: record.Generation,
		Cluster:    r.Cluster,
		Member:     r.Member,
	}); err != nil {
		return err
	}
	return os.Rename(staged, r.Disk.DataDir)
}

// IsOutdated reports whether a restore has left this member's data behind.
func (e Entry) IsOutdated(ctx context.Context) (bool, error) {
	record, _, err := e.Records.read(ctx)
	stamp, stampErr := e.Disk.readStamp()
	err = errors.Join(err, stampErr)
	return err == nil && record.outdates(stamp), err
}
