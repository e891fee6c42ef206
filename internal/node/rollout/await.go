package rollout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const (
	bootPatience = 20 * time.Minute
	// A worker that has not registered by then is asked why.
	quietPeriod = 40 * time.Second
)

// await waits until a pool's workers are usable or others have taken their place, and fails as soon as one says that it
// cannot boot.
func (r Roller) await(ctx context.Context, goal *setGoal, workers []worker) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if err := r.askUnregistered(ctx, goal, workers); err != nil {
			stop(err)
		}
	}()
	listed := time.Now()
	return retry.Poll(ctx, bootPatience, func() error {
		if time.Since(listed) > quietPeriod {
			listed = time.Now()
			now, err := r.workers(ctx, goal.set)
			if err != nil || !slices.EqualFunc(now, workers, func(a, b worker) bool { return a.VMID == b.VMID }) {
				return err
			}
		}
		for _, awaited := range workers {
			if err := r.check(awaited.Machine); err != nil {
				return err
			}
		}
		return nil
	})
}

// awaitPodNetwork is for one that the user brings. A worker counts as usable without it, but must have it before it takes
// the place of one that does.
func (r Roller) awaitPodNetwork(ctx context.Context, successors, leaving []worker) error {
	isReady := func(node *corev1.Node) bool {
		return kube.Condition(node, corev1.NodeReady).Status == corev1.ConditionTrue
	}
	if r.Network != nodeconfig.NoNetwork || !slices.ContainsFunc(r.nodesOf(leaving), isReady) {
		return nil
	}
	return retry.Poll(ctx, bootPatience, func() error {
		if unready := slices.DeleteFunc(r.nodesOf(successors), isReady); len(unready) > 0 {
			return fmt.Errorf("the new worker %s is not Ready, so no former one is drained; see whether your pod network "+
				"runs on it", unready[0].Name)
		}
		return nil
	})
}

// awaitDiskSpace waits while more workers than tolerated have a full disk. Such a one stays Ready, but takes no pods.
func (r Roller) awaitDiskSpace(ctx context.Context, workers []worker, tolerated int) error {
	// A kubelet that has freed space reports that only five minutes later.
	return retry.Poll(ctx, 10*time.Minute, func() error {
		full := slices.DeleteFunc(r.nodesOf(workers), func(node *corev1.Node) bool {
			return kube.Condition(node, corev1.NodeDiskPressure).Status != corev1.ConditionTrue
		})
		if len(full) > max(tolerated, 0) {
			return fmt.Errorf("worker %s is short of disk space, and takes no pods; raise its osDisk.sizeGB", full[0].Name)
		}
		return nil
	})
}

// askUnregistered runs the boot script again on workers that have not registered, one at a time.
// That waits for a run in progress, repeats a failed one, and is the only way to hear from a
// machine that may write to neither Azure nor the cluster.
func (r Roller) askUnregistered(ctx context.Context, goal *setGoal, workers []worker) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(quietPeriod):
		}
		i := slices.IndexFunc(workers, func(candidate worker) bool {
			return errors.Is(r.check(candidate.Machine), kube.ErrUnregistered)
		})
		if i < 0 {
			return nil
		}
		if err := r.rerunBootScript(ctx, goal, workers[i].Machine); err != nil {
			return err
		}
		workers = append(slices.Clone(workers[i+1:]), workers[:i+1]...) // The others' turn comes first.
	}
}

func (r Roller) rerunBootScript(ctx context.Context, goal *setGoal, unregistered azure.Machine) error {
	slog.Info("asking a worker why it has not registered", "node", unregistered.Name)
	output, err := r.Fleet.RunScript(ctx, unregistered, goal.bootScript)
	if err != nil {
		// Its guest agent may not be up yet.
		slog.Info("the worker did not answer", "node", unregistered.Name, "error", err)
		return nil
	}
	if !strings.Contains(output, " failed at step ") {
		return nil
	}
	if _, report, found := strings.Cut(output, "[stderr]"); found {
		output = report
	}
	return fmt.Errorf("a worker cannot boot: %s", strings.TrimSpace(output))
}
