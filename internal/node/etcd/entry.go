package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Peers is what a member needs of the others in order to enter.
type Peers interface {
	// Standing asks the other members about this one.
	Standing(ctx context.Context) Standing
	// AddLearner announces this member with no data, and returns etcd's initial-cluster list.
	// With displace, it takes the place of another learner instead of waiting for it.
	AddLearner(ctx context.Context, displace bool) (string, error)
}

// Standing is what the other members say of this one.
type Standing int

// The kinds of [Standing].
const (
	// NoAnswer means that no other member with a quorum answered.
	NoAnswer Standing = iota
	Listed
	NotListed
)

// Entry brings one member to the point where etcd can start.
type Entry struct {
	Cluster, Member string
	Disk            Disk
	Records         RecordStore
	Peers           Peers
	// MayFound lets this member found the cluster if the record shows that none ever has. It is the
	// first member's: gates run again in order, and must not wait for a founder later in line.
	MayFound bool
	// DataIsBroken has the member join anew, if the others have a quorum without it.
	DataIsBroken bool
	// Patience is how long the founder, or another member's join, may take.
	Patience time.Duration
}

// Prepare founds, joins or resumes, as the disk and the record say, and returns the disk's stamp.
func (e Entry) Prepare(ctx context.Context) (stamp Stamp, err error) {
	start := time.Now()
	err = retry.Poll(ctx, e.Patience, func() (err error) {
		// A learner that is stuck would block all joins. It has no vote, and joins again when it can.
		stamp, err = e.try(ctx, time.Since(start) > e.Patience*3/4)
		return err
	})
	return stamp, err
}

func (e Entry) ownStamp() (*Stamp, error) {
	stamp, err := e.Disk.readStamp()
	if err == nil && stamp != nil && (stamp.Cluster != e.Cluster || stamp.Member != e.Member) {
		err = fmt.Errorf("the etcd disk belongs to %s of cluster %s; attach this node's own", stamp.Member,
			stamp.Cluster)
	}
	return stamp, err
}

func (e Entry) try(ctx context.Context, displace bool) (Stamp, error) {
	stamp, err := e.ownStamp()
	if err != nil {
		return Stamp{}, retry.Stop(err)
	}
	// A founder writes the record before it answers, so asking in this order never finds etcd without one.
	standing := e.Peers.Standing(ctx)
	record, _, err := e.Records.read(ctx)
	if err != nil {
		return Stamp{}, err
	}
	if e.Disk.HasData() && !record.outdates(stamp) {
		if stamp == nil {
			return Stamp{}, retry.Stop(
				errors.New("the etcd disk holds data that Lazuli did not write; attach a blank one"))
		}
		if standing == NoAnswer || (standing == Listed && !e.DataIsBroken) {
			return *stamp, nil
		}
		slog.Info("this node joins etcd anew", "broken", e.DataIsBroken)
	}

	switch {
	case record == nil && standing != NoAnswer:
		return Stamp{}, retry.Stop(fmt.Errorf("etcd is running but its record is gone; undelete %s", e.Records.URL))
	case record == nil && !e.MayFound:
		return Stamp{}, errors.New("the first control-plane node has not founded etcd yet")
	case record == nil:
		record = &Record{Generation: 1, Owner: e.Member, Phase: Founding}
		if err := e.Records.write(ctx, *record, ""); err != nil {
			return Stamp{}, err
		}
	}

	fresh := e.stampFor(*record)
	switch {
	case record.Phase == Founding && record.Owner == e.Member && standing != NoAnswer:
		return Stamp{}, retry.Stop(fmt.Errorf("etcd is running but its record is stale; restore the newest version of %s",
			e.Records.URL))
	case record.Phase == Founding && record.Owner == e.Member:
		slog.Info("founding etcd")
	case record.Phase != Running:
		return Stamp{}, fmt.Errorf("%s has not finished %s etcd", record.Owner, record.Phase)
	case standing == NoAnswer:
		return Stamp{}, errors.New(
			"this node has no etcd data, and no quorum of the others answers; Lazuli never founds a second cluster. " +
				"If their disks are lost too, set etcd.restoreFrom.backup, " +
				"with a higher attempt if it has been restored before")
	default:
		if fresh.JoinedPeers, err = e.Peers.AddLearner(ctx, displace); err != nil {
			return Stamp{}, err
		}
		slog.Info("joining etcd as a learner")
	}
	if err := e.Disk.setDataAside(); err != nil {
		return Stamp{}, err
	}
	return fresh, e.Disk.writeStamp(fresh)
}

func (e Entry) stampFor(record Record) Stamp {
	return Stamp{Generation: record.Generation, Cluster: e.Cluster, Member: e.Member, Restored: record.Restored}
}

// Finish lets the other members join, once the owner's etcd is healthy.
func (e Entry) Finish(ctx context.Context, stamp Stamp) error {
	if stamp.JoinedPeers != "" {
		return nil
	}
	record, etag, err := e.Records.read(ctx)
	if err != nil || record == nil || record.Phase == Running || record.Owner != e.Member {
		return err
	}
	record.Phase = Running
	return e.Records.write(ctx, *record, etag)
}
