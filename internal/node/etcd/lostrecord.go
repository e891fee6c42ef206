package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// mendRecord writes a lost or stale record again, if this member has the data to tell it from.
func (r Restore) mendRecord(ctx context.Context, found *Record, etag string, stamp *Stamp) (*Record, string, error) {
	hasData, restored := stamp != nil && r.Disk.HasData(), slices.Clone(pointer.OrEmpty(stamp).Restored)
	if r.Backup != "" && r.CameUpOn == nil && !restored.Has(r.Backup) &&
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
