package agent

import (
	"context"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/metrics"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// spaceKeeper defragments etcd at a slow pace, and at once while it is full.
type spaceKeeper struct {
	members etcdCluster
	quota   int64
	due     time.Time
}

func (k *spaceKeeper) runOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	routine := time.Now().After(k.due)
	acted, err := k.members.Reclaim(ctx, k.quota, routine)
	if acted {
		k.due = time.Now().Add(10 * time.Minute)
	} else if routine {
		k.due = time.Now().Add(time.Minute)
	}
	return err
}

// awaitWritable gives the leader's [spaceKeeper] the time to make room.
func (n node) awaitWritable(ctx context.Context) error {
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	return retry.Poll(ctx, 3*time.Minute, func() error { return members.CheckWrite(ctx) })
}

func (u *upkeep) measureEtcd(ctx context.Context) error {
	ifNearlyFull := func(used, total int64) int {
		if percent := int(used * 100 / total); percent >= heartbeat.NearlyFull {
			return percent
		}
		return 0
	}
	disk, err := u.Space(layout.EtcdMount)
	if err != nil {
		return err
	}
	u.beat.DiskPercent = ifNearlyFull(disk.Total-disk.Free, disk.Total)
	metrics.EtcdDisk.Set(float64(disk.Total))
	metrics.EtcdDiskFree.Set(float64(disk.Free))
	if len(u.beat.Voters) == 0 {
		return nil
	}
	usage, err := u.members.Usage(ctx)
	if err != nil {
		return err
	}
	quota := render.EtcdQuota(u.config)
	u.beat.QuotaPercent = ifNearlyFull(usage.Size, quota)
	metrics.EtcdSize.Set(float64(usage.Size))
	metrics.EtcdQuota.Set(float64(quota))
	return nil
}
