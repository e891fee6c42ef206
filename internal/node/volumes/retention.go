package volumes

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Retention says when the data of a deleted volume or snapshot may go.
type Retention struct {
	// Keep is the least time that it stays.
	Keep time.Duration
	// Backups, if set, names those that it must also outlast.
	Backups func(context.Context) ([]string, error)
}

// check returns a test for deleted disks, which lists the backups once at most.
func (r Retention) check(ctx context.Context) (hasExpired func(disk.Disk) (bool, error)) {
	backups := sync.OnceValues(func() ([]string, error) { return r.Backups(ctx) })
	return func(target disk.Disk) (bool, error) {
		deleted, _ := target.Deleted()
		if isOld := time.Since(deleted) >= r.Keep; !isOld || r.Backups == nil {
			return isOld, nil
		}
		names, err := backups()
		// Going by times takes no record that could be lost. A backup is named before its snapshot is taken, and a
		// volume leaves etcd just after it is tagged.
		const slack = 5 * time.Minute
		return err == nil && !slices.ContainsFunc(names, func(name string) bool {
			begun, _ := naming.BackupTime(name)
			return begun.After(target.Properties.TimeCreated.Add(-slack)) && begun.Before(deleted.Add(slack))
		}), err
	}
}
