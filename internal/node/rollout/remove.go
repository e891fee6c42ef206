package rollout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// remove deletes nothing unless every drain succeeds, and reopens the nodes that it cannot delete.
func (r Roller) remove(ctx context.Context, workers, current []worker, drainTimeout time.Duration) error {
	names, instanceIDs := namesOf(workers), map[string][]string{}
	for _, leaving := range workers {
		instanceIDs[leaving.Set] = append(instanceIDs[leaving.Set], leaving.InstanceID)
	}
	staying := slices.DeleteFunc(r.nodesOf(current), func(node *corev1.Node) bool {
		return slices.Contains(names, node.Name)
	})
	if err := r.awaitRoutes(ctx, staying); err != nil {
		return err
	}
	if err := r.drain(ctx, workers, staying, drainTimeout); err != nil {
		return err
	}
	var releases sync.WaitGroup
	for _, leaving := range workers {
		releases.Go(func() {
			kube.ReleaseVolumes(ctx, r.Client, leaving.Name, func(ctx context.Context) error {
				return r.Fleet.PowerOff(ctx, leaving.Machine)
			})
		})
	}
	releases.Wait()
	for set, ids := range instanceIDs {
		slog.Info("deleting instances", "set", set, "instances", ids)
		if err := r.Fleet.Delete(ctx, set, ids); err != nil {
			for _, name := range names {
				err = errors.Join(err, kube.Reopen(context.WithoutCancel(ctx), r.Client, name))
			}
			return err
		}
	}
	for _, name := range names {
		if err := r.forget(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (r Roller) forget(ctx context.Context, node string) error {
	return retry.Poll(ctx, time.Minute, func() error {
		return kube.IgnoreNotFound(r.Client.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
	})
}

// deleteEmpty asks Azure once more, since a set takes its workers with it.
func (r Roller) deleteEmpty(ctx context.Context, set azure.Set) error {
	machines, err := r.Fleet.Instances(ctx, set)
	if err != nil {
		return err
	}
	if len(machines) > 0 {
		return fmt.Errorf("scale set %s has got the worker %s since its drain, and stays", set.Name, machines[0].Name)
	}
	slog.Info("deleting an empty scale set", "set", set.Name)
	if err := r.Fleet.DeleteSet(ctx, set.Name); err != nil {
		return err
	}
	return r.Records.forget(ctx, set.Name)
}
