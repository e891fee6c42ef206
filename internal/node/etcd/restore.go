package etcd

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// Restore replaces the cluster's data with a backup's. It raises the generation, which has every
// member stop and later join anew. Once begun it is finished by the next run, whatever that asks for.
type Restore struct {
	Entry
	// Backup is the [restore.Name] of what is asked for, if anything.
	Backup string
	// CameUpOn is what was asked for when this member last came up, or nil if that is not known. Unlike the record and
	// the disk, it shows that the setting has changed.
	CameUpOn *string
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
	if record.isBehind(stamp) {
		if record, etag, err = r.mendRecord(ctx, record, etag, stamp); err != nil {
			return err
		}
	}
	begins := r.Backup != "" && !r.isDone(r.Backup) && !record.restored().Has(r.Backup)
	switch {
	case begins:
		record = &Record{
			Generation: max(pointer.OrEmpty(record).Generation, pointer.OrEmpty(stamp).Generation) + 1,
			Owner:      r.Member,
			Phase:      Restoring,
			Restored:   append(record.restored(), r.Backup),
		}
	case record == nil || record.Phase != Restoring:
		return nil
	case r.isDone(record.Restored[len(record.Restored)-1]):
		record.Phase = Running // This is an earlier version of the record.
		return r.Records.write(ctx, *record, etag)
	case stamp != nil && !record.outdates(stamp) && r.Disk.HasData():
		return nil
	}
	return r.replaceData(ctx, *record, etag, begins)
}

func (r Restore) isDone(backup string) bool { return r.CameUpOn != nil && *r.CameUpOn == backup }

func (r Restore) replaceData(ctx context.Context, record Record, etag string, begins bool) error {
	backup, staged := restore.Backup(record.Restored[len(record.Restored)-1]), r.Disk.DataDir+".staged"
	slog.Info("restoring", "backup", backup, "generation", record.Generation)
	if err := os.RemoveAll(staged); err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	if err := r.Stage(ctx, backup, record.Generation, staged); err != nil {
		return err
	}
	if err := host.WriteFile(filepath.Join(staged, restoredMark), nil, 0o600); err != nil {
		return err
	}
	if begins {
		if err := r.Records.write(ctx, record, etag); err != nil {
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
	if err := r.Disk.writeStamp(r.stampFor(record)); err != nil {
		return err
	}
	return os.Rename(staged, r.Disk.DataDir)
}

// restoredMark is in the data folder, so that it comes and goes with the data, whatever becomes of the record.
const restoredMark = "lazuli-restored"

// IfJustRestored calls correct for data that has come from a backup, until it has succeeded once.
func (d Disk) IfJustRestored(correct func() error) error {
	mark := filepath.Join(d.DataDir, restoredMark)
	if !host.Exists(mark) {
		return nil
	}
	if err := correct(); err != nil {
		return err
	}
	return os.Remove(mark)
}
