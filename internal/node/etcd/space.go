package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// ErrNoSpace says that the alarm NOSPACE is raised.
var ErrNoSpace = errors.New("etcd refuses writes, since its database has reached its quota (NOSPACE); " +
	"raise etcd.quotaGB, or delete objects")

func (m Members) withOwn(ctx context.Context, use func(context.Context, session) error) error {
	local, err := m.connect(ctx, m.self.Address)
	if err != nil {
		return err
	}
	defer local.Close()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return use(ctx, local)
}

// CheckWrite fails unless a write through this member succeeds. Under an alarm etcd has a quorum and still refuses.
func (m Members) CheckWrite(ctx context.Context) error {
	return m.withOwn(ctx, func(ctx context.Context, local session) error {
		_, err := local.Put(ctx, "/lazuli/health", "")
		switch {
		case errors.Is(err, rpctypes.ErrNoSpace):
			return ErrNoSpace
		case err != nil:
			return fmt.Errorf("etcd takes no write: %w", err)
		}
		return nil
	})
}

// Usage is the size of a member's database, and the part of it that a defragmentation would keep, in bytes.
type Usage struct{ Size, InUse int64 }

// Usage measures this member's.
func (m Members) Usage(ctx context.Context) (usage Usage, err error) {
	err = m.withOwn(ctx, func(ctx context.Context, local session) error {
		status, err := local.Status(ctx, local.Endpoints()[0])
		if err == nil {
			usage = Usage{status.DbSize, status.DbSizeInUse}
		}
		return err
	})
	return usage, err
}

// database is one voter's.
type database struct {
	Usage
	endpoint string
	quota    int64
	leads    bool
}

// paysToDefragment weighs the space against the seconds in which the member does not answer.
func (d database) paysToDefragment() bool {
	free := d.Size - d.InUse
	return (free >= 100<<20 && free >= d.Size/2) || (d.Size >= d.quota*8/10 && free >= d.quota/10)
}

func (d database) isFull() bool { return d.Size >= d.quota*95/100 }

// nextToDefragment is a follower's if any pays, or else the leader's, or else nil.
func nextToDefragment(databases []database) (next *database) {
	for _, each := range databases {
		if each.paysToDefragment() && (next == nil || next.leads) {
			next = &each
		}
	}
	return next
}

// Reclaim takes one step towards a database that is no larger than need be, and clears NOSPACE once all have room.
// Unless routine is set it acts only under that alarm.
//
// Only etcd's leader acts, and only while all voters are up. So members take turns with no lock, which would be a write.
func (m Members) Reclaim(ctx context.Context, quota int64, routine bool) (acted bool, err error) {
	if !m.Leads(ctx) {
		return false, nil
	}
	alarmed := errors.Is(m.CheckWrite(ctx), ErrNoSpace)
	if !alarmed && !routine {
		return false, nil
	}
	// A large database takes longer than the limit that withVoters sets.
	err = m.withVoters(ctx, func(_ context.Context, local session, voters []voter) error {
		if alarmed {
			if err := local.compact(ctx); err != nil {
				return err
			}
		}
		databases, err := m.measure(ctx, local, voters, quota)
		if err != nil {
			return err
		}
		next := nextToDefragment(databases)
		switch acted = next != nil; {
		case acted && next.leads && len(databases) > 1:
			return m.Abdicate(ctx) // The next leader sees to this one.
		case acted:
			slog.Info("defragmenting etcd", "member", next.endpoint, "size", next.Size, "inUse", next.InUse)
			_, err = local.Defragment(ctx, next.endpoint)
		case alarmed && !slices.ContainsFunc(databases, database.isFull):
			err = local.clearNoSpace(ctx)
		}
		return err
	})
	return acted, err
}

func (m Members) measure(ctx context.Context, local session, voters []voter, quota int64) (all []database, err error) {
	for _, each := range voters {
		if err := each.checkUp(); err != nil {
			return nil, err
		}
		address := endpoint(addressOf(each.Member), layout.EtcdClientPort)
		status, err := local.Status(ctx, address)
		if err != nil {
			return nil, err
		}
		// etcd 3.5 does not tell its quota.
		all = append(all, database{
			Usage{status.DbSize, status.DbSizeInUse}, address, cmp.Or(status.DbSizeQuota, quota), m.isSelf(each.Member),
		})
	}
	return all, nil
}

// compact drops the history. The API server does that with a write of its own, and so not under the alarm.
func (s session) compact(ctx context.Context) error {
	status, err := s.Status(ctx, s.Endpoints()[0])
	if err == nil {
		_, err = s.Compact(ctx, status.Header.Revision, clientv3.WithCompactPhysical())
	}
	if errors.Is(err, rpctypes.ErrCompacted) {
		return nil
	}
	return err
}

func (s session) clearNoSpace(ctx context.Context) error {
	listed, err := s.AlarmList(ctx)
	if err != nil {
		return err
	}
	slog.Info("clearing etcd's alarm NOSPACE")
	for _, alarm := range listed.Alarms {
		if alarm.Alarm == etcdserverpb.AlarmType_NOSPACE {
			_, disarmErr := s.AlarmDisarm(ctx, (*clientv3.AlarmMember)(alarm))
			err = errors.Join(err, disarmErr)
		}
	}
	return err
}
