package agent

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// stoppedAPIManifest is where the API server's manifest waits while the member is out of service.
const stoppedAPIManifest = layout.StateDir + "/parked-kube-apiserver.yaml"

func (s system) isOutOfService() bool {
	return host.Exists(s.Path(stoppedAPIManifest)) && !host.Exists(s.manifestPath(apiServer))
}

// handOver leaves the clients to the other members, and fails until they have gone. An API server
// uses its own member's etcd alone, and only one that is stopped in good order warns the load balancers.
func (s system) handOver(ctx context.Context, members etcdCluster) error {
	if voters, err := members.Voters(ctx); err != nil || len(voters) == 1 {
		return err
	}
	if err := members.Abdicate(ctx); err != nil {
		return err
	}
	if err := os.Rename(s.manifestPath(apiServer), s.Path(stoppedAPIManifest)); err != nil &&
		!errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.checkStopped(ctx, apiServer)
}

// followTarget takes the member out of service while the program wants another VM for it, and otherwise keeps it in.
func (u *upkeep) followTarget(ctx context.Context) error {
	content, _, err := u.store.Read(ctx, u.config.ControlPlane.RecordsURL+"/"+heartbeat.TargetBlob(u.machine.Name))
	if errors.Is(err, azure.ErrNoBlob) {
		return nil // A changed blob is deleted first.
	}
	if err != nil {
		return err
	}
	target, err := heartbeat.DecodeTarget(content)
	if err != nil {
		return err
	}
	lock := u.taskLock(bootscript.Apply)
	if free, err := lock.TryLock(); !free {
		return err
	}
	defer lock.Close()
	lastGood, err := u.readLastGood()
	if err != nil {
		return err
	}

	u.beat.RetiredFor, u.beat.Waiting = "", ""
	if string(target) == lastGood.ControlPlane.Machine {
		return u.resume(ctx)
	}
	if err := u.retire(ctx, target); err != nil {
		u.beat.Waiting = err.Error()
		return err
	}
	u.beat.RetiredFor = string(target)
	return nil
}

// retire fails until the member has left service.
func (u *upkeep) retire(ctx context.Context, target heartbeat.Target) error {
	// A surplus member leaves etcd before its VM goes, and has its turn checked then.
	if target != heartbeat.NoMachine {
		if err := u.members.CheckOthers(ctx); err != nil {
			return errors.Join(err, u.resume(ctx))
		}
	}
	// A kubelet that has long lost its API server cannot be drained, and a new VM may be the cure.
	if broken := u.beat.Problem != "" && u.badProbes >= probesToGiveUp; !broken && !u.isOutOfService() {
		if err := kube.Evacuate(ctx, u.client, u.machine.Name); err != nil {
			return err
		}
	}
	return u.handOver(ctx, u.members)
}

func (u *upkeep) resume(ctx context.Context) error {
	if u.isOutOfService() {
		slog.Info("returning to service")
		return os.Rename(u.Path(stoppedAPIManifest), u.manifestPath(apiServer))
	}
	return kube.Reopen(ctx, u.client, u.machine.Name)
}
