package rollout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// extensionPatience is as long as Azure lets one run.
const extensionPatience = 90 * time.Minute

// checkExtensions names the first worker on which one of the pool's own extensions has failed.
func (g *setGoal) checkExtensions(workers []worker) error {
	for _, each := range workers {
		for _, name := range g.wanted.Extensions {
			if message, failed := each.FailedExtensions[name]; failed {
				return fmt.Errorf("extension %s failed on worker %s: %s", name, each.Name, host.Tail(message, 8, 600))
			}
		}
	}
	return nil
}

// provisionedWorkers lists a set's workers once their extensions have run. A node may be Ready well before.
func (r Roller) provisionedWorkers(ctx context.Context, goal *setGoal) (workers []worker, err error) {
	err = retry.Every(ctx, 10*time.Second, extensionPatience, func() (err error) {
		if workers, err = r.workers(ctx, goal.set); err != nil {
			return retry.Stop(err)
		}
		i := slices.IndexFunc(workers, func(each worker) bool { return each.Creating })
		if i >= 0 && len(goal.wanted.Extensions) > 0 {
			return fmt.Errorf("the extensions of worker %s are still running", workers[i].Name)
		}
		return nil
	})
	return workers, err
}

// grow takes a new worker away again if an extension fails on it. So it serves no pods, and the next rollout tries anew.
func (r Roller) grow(ctx context.Context, goal *setGoal, before []worker, capacity int) error {
	slog.Info("growing", "set", goal.set.Name, "to", capacity)
	growErr := r.growOnALastingImage(ctx, goal, capacity)
	if len(goal.wanted.Extensions) == 0 {
		return growErr
	}
	after, err := r.provisionedWorkers(ctx, goal)
	failed := slices.DeleteFunc(after, func(each worker) bool {
		return goal.checkExtensions([]worker{each}) == nil ||
			slices.ContainsFunc(before, func(earlier worker) bool { return earlier.VMID == each.VMID })
	})
	if len(failed) == 0 {
		return errors.Join(growErr, err)
	}
	return errors.Join(goal.checkExtensions(failed), r.remove(ctx, failed, nil, goal.drainTimeout()))
}
