package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func (n node) restore(ctx context.Context) error {
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	cameUpOn, err := n.lastRestoreFrom(ctx)
	if err != nil {
		return err
	}
	return etcd.Restore{
		Entry:    n.etcdEntry(members),
		Backup:   n.config.ControlPlane.Backups.RestoreFrom,
		CameUpOn: cameUpOn,
		Stage: func(ctx context.Context, name string, generation int, dir string) error {
			return n.withScratchFile(func(path string) error {
				if err := n.fetchBackup(ctx, name, path); err != nil {
					return err
				}
				return members.Unpack(path, generation, dir)
			})
		},
		// The other members see the new generation and stop by themselves.
		AwaitStopped: func(ctx context.Context) error {
			fleet, err := azure.NewFleet(n.config, n.credential)
			if err := errors.Join(err, n.stopAtOnce(ctx)); err != nil {
				return err
			}
			exists := func(member nodeconfig.Member) (bool, error) { return fleet.HasMember(ctx, member) }
			return retry.Every(ctx, 2*time.Second, 3*time.Minute, func() error { return members.CheckStopped(ctx, exists) })
		},
	}.Run(ctx)
}

// lastRestoreFrom is that of the config that this member last came up on. Its heartbeat outlives its VM.
func (n node) lastRestoreFrom(ctx context.Context) (*string, error) {
	lastGood, err := n.readLastGood()
	if err == nil {
		return &lastGood.ControlPlane.Backups.RestoreFrom, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	beats, err := n.readBeats(ctx)
	if own, hasRun := beats[n.machine.Name]; hasRun {
		return &own.RestoreFrom, err
	}
	return nil, err
}

func (n node) fetchBackup(ctx context.Context, name, path string) error {
	archive, archiveErr := n.archive()
	file, err := os.Create(path)
	if err := errors.Join(archiveErr, err); err != nil {
		return err
	}
	written, err := archive.Get(ctx, name, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if wanted := kubernetesVersion(n.config); version.CheckUpgrade(written, wanted) != nil {
		return fmt.Errorf("backup %s is of Kubernetes %s, which %s cannot take over; use another", name, written, wanted)
	}
	return nil
}

// stopIfOutdated takes a member down once a restore has begun. Only its gate brings it back.
func (s system) stopIfOutdated(ctx context.Context, entry etcd.Entry) error {
	if agreement, err := entry.Compare(ctx); agreement != etcd.DiskOutdated {
		return err
	}
	if s.manifest(etcdPod) != nil {
		slog.Warn("stopping for a restore")
	}
	return s.stopAtOnce(ctx)
}

// stopAtOnce is for a member whose data a restore replaces. All stop, so its API server need not warn the load balancers,
// and no write that it took meanwhile would last.
func (s system) stopAtOnce(ctx context.Context) error {
	containers, _ := s.StaticContainers(ctx, apiServer.name) // Whatever is not killed stops in good order.
	if err := errors.Join(s.forgetInstalled(), os.RemoveAll(s.manifestPath(apiServer))); err != nil {
		return err
	}
	for _, id := range containers {
		if err := s.KillContainer(ctx, id); err != nil {
			slog.Warn("waiting for the API server to stop by itself", "error", err)
		}
	}
	return s.stopControlPlane(ctx)
}

func (c *cluster) removeOrphans(ctx context.Context, n node) error {
	if n.config.ControlPlane.Backups.RestoreFrom == "" {
		return nil
	}
	fleet, err := azure.NewFleet(n.config, n.credential)
	if err != nil {
		return err
	}
	return retry.Patiently(ctx, 5*time.Minute, func() error {
		return fleet.RemoveOrphans(ctx, func() (uids []string, err error) {
			services, err := c.client.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
			for _, service := range pointer.OrEmpty(services).Items {
				// With its finalizer, the cloud controller is still removing a former load balancer.
				if service.Spec.Type == corev1.ServiceTypeLoadBalancer || len(service.Finalizers) > 0 {
					uids = append(uids, string(service.UID))
				}
			}
			return uids, err
		})
	})
}
