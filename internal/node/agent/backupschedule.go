package agent

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// backupSchedule makes the scheduled backups while its member leads etcd, so they need no API server.
type backupSchedule struct {
	node
	members etcdCluster
	client  kubernetes.Interface
	due     time.Time

	mutex           sync.Mutex
	newest, problem string
}

func (b *backupSchedule) status() (newest, problem string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.newest, b.problem
}

func (b *backupSchedule) note(newest, problem string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.newest, b.problem = max(b.newest, newest), problem
}

func (b *backupSchedule) runOnce(ctx context.Context) error {
	if time.Now().Before(b.due) {
		return nil
	}
	if !b.members.Leads(ctx) {
		b.note("", "")
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	err := b.backUpIfDue(limited)
	if err == nil {
		return nil
	}
	b.due = time.Now().Add(30 * time.Second)
	b.note("", err.Error())
	return errors.Join(err, b.warn(limited, err))
}

func (b *backupSchedule) backUpIfDue(ctx context.Context) error {
	schedule := b.config.ControlPlane.Backups
	every := time.Duration(schedule.EverySeconds) * time.Second
	restored := restore.Backup(schedule.RestoreFrom)
	archive, err := b.archive()
	if err != nil {
		return err
	}
	// A list needs an answer soon, or an outage would be reported late.
	listing, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	names, err := archive.List(listing, time.Now())
	if err != nil {
		return err
	}
	if len(names) > 0 {
		newest := names[len(names)-1]
		begun, _ := naming.BackupTime(newest) // The list has only such names.
		// The backup that was restored lacks what the restore has corrected, so it does not count.
		if b.due = begun.Add(every); time.Now().Before(b.due) && newest != restored {
			b.note(newest, "")
			return nil
		}
	}
	begun, err := b.backUpAsIs(ctx, b.members)
	if err != nil {
		return err
	}
	b.due = begun.Add(every)
	b.note(naming.Backup(begun), "")
	return archive.Prune(ctx, begun, time.Duration(schedule.KeepSeconds)*time.Second, restored)
}

// warn uses an Event, because the heartbeat is lost too when the state store is away.
func (b *backupSchedule) warn(ctx context.Context, failure error) error {
	return kube.Warn(ctx, b.client, b.machine.Name, "BackupFailed", "etcd was not backed up: "+failure.Error())
}
