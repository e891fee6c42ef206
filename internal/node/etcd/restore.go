package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// Restore replaces the cluster's data with a backup's. It raises the generation, which has every
// member stop and later join anew. Once begun it is finished by the next run, whatever that asks for.
type Restore struct {
	Entry
	// Backup is the one that is asked for, if any.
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
	begins := r.Backup != "" && !r.isDone(r.Backup) && !slices.Contains(record.restored(), r.Backup)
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

// mendRecord writes a lost or stale record again, if this member has the data to tell it from.
func (r Restore) mendRecord(ctx context.Context, found *Record, etag string, stamp *Stamp) (*Record, string, error) {
	hasData, restored := stamp != nil && r.Disk.HasData(), slices.Clone(pointer.OrEmpty(stamp).Restored)
	if r.Backup != "" && r.CameUpOn == nil && !slices.Contains(restored, r.Backup) &&
		(hasData || r.Peers.Standing(ctx) != NoAnswer) {
		return nil, "", fmt.Errorf("the cluster's record is lost, so Lazuli cannot tell whether backup %s has been "+
			"restored before; undelete %s, or run pulumi up once without etcd.restoreFrom", r.Backup, r.Records.URL)
	}
	if !hasData {
		return found, etag, nil
	}
	if last := *pointer.OrEmpty(r.CameUpOn); last != "" && !slices.Contains(restored, last) {
		restored = append(restored, last)
	}
	slog.Warn("writing the cluster's record again", "generation", stamp.Generation)
	mended := Record{Generation: stamp.Generation, Owner: r.Member, Phase: Running, Restored: restored}
	if err := r.Records.write(ctx, mended, etag); err != nil {
		return nil, "", err
	}
	return r.Records.read(ctx)
}

func (r Restore) replaceData(ctx context.Context, record Record, etag string, begins bool) error {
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

// Agreement is how a member's disk and the cluster's record stand to each other.
type Agreement int

// The kinds of [Agreement].
const (
	Agree Agreement = iota
	// DiskOutdated means that a restore has left the member's data behind.
	DiskOutdated
	// RecordLost means that the record is missing, or is from before a restore.
	RecordLost
)

// Compare reads both. With an error it returns [Agree], on which nothing acts.
func (e Entry) Compare(ctx context.Context) (Agreement, error) {
	// The record is written first, so reading it last never finds it behind by a race.
	stamp, stampErr := e.Disk.readStamp()
	record, _, err := e.Records.read(ctx)
	switch err = errors.Join(err, stampErr); {
	case err != nil || stamp == nil:
	case record.outdates(stamp):
		return DiskOutdated, nil
	case record.isBehind(stamp):
		return RecordLost, nil
	}
	return Agree, err
}
