package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/etcd"
	"github.com/lazuli-k8s/lazuli/internal/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/layout"
)

const (
	keeperPause = 5 * time.Second
	// One failed probe may be an election.
	probesToReport, probesToGiveUp = 2, 12
)

// keeper looks after one member between runs of Pulumi, and writes its heartbeat.
type keeper struct {
	node
	members etcd.Members
	client  kubernetes.Interface

	beat heartbeat.Beat
	// badProbes and missingNode count rounds in a row.
	badProbes, missingNode int
}

func (k *keeper) run(ctx context.Context) error {
	logged := map[string]string{}
	for {
		for _, chore := range []step{{"probe", k.probe}, {"follow the wish", k.followWish}, {"report", k.report}, {"stay registered", k.stayRegistered}} {
			limited, cancel := context.WithTimeout(ctx, 20*time.Second)
			err := chore.run(limited)
			cancel()
			if err != nil && err.Error() != logged[chore.name] {
				slog.Info("will try again", "chore", chore.name, "error", err)
			}
			logged[chore.name] = fmt.Sprint(err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(keeperPause):
		}
	}
}

func (k *keeper) probe(ctx context.Context) error {
	voters, err := k.members.Voters(ctx)
	if err == nil && !isParked() {
		err = apiServer.check(ctx)
	}
	found := heartbeat.Health{Voters: voters}
	if err != nil {
		found.Problem = err.Error()
	}
	if k.badProbes++; found.IsWell() {
		k.badProbes = 0
	}
	if k.badProbes == 0 || k.badProbes >= probesToReport || !k.beat.IsWell() {
		k.beat.Health = found
	}
	return err
}

func (k *keeper) report(ctx context.Context) error {
	lastGood, err := readConfig(lastGoodConfig)
	if err != nil {
		return err
	}
	k.beat.Member, k.beat.Kubernetes = k.machine.Name, k.startedVersion().String()
	k.beat.Machine, k.beat.Settings = lastGood.ControlPlane.Machine, lastGood.ControlPlane.Settings

	records := k.config.ControlPlane.RecordsURL
	metadata, err := k.store.Metadata(ctx, records)
	if err != nil {
		return err
	}
	if changed, err := k.beat.Post(metadata, time.Now(), k.isDeclared); !changed || err != nil {
		return err
	}
	return k.store.SetMetadata(ctx, records, metadata)
}

// stayRegistered brings back a Node that the cloud controller deleted for the VM that this one replaced.
// A kubelet registers only when it starts, and a new Node may get another pod range.
func (k *keeper) stayRegistered(ctx context.Context) error {
	const roundsToAct = 6
	_, err := k.client.CoreV1().Nodes().Get(ctx, k.machine.Name, metav1.GetOptions{})
	if k.missingNode++; !apierrors.IsNotFound(err) || k.beat.RetiredFor != "" || k.beat.Waiting != "" {
		k.missingNode = 0
	}
	if k.missingNode < roundsToAct {
		return nil
	}
	k.missingNode = 0
	slog.Warn("registering again")
	err = os.RemoveAll(layout.CNIConfig)
	if host.Exists("/sys/class/net/" + layout.PodBridge) {
		err = errors.Join(err, host.Do(ctx, "ip", "link", "delete", layout.PodBridge))
	}
	return errors.Join(err, host.Do(ctx, "systemctl", "restart", "containerd", "kubelet"))
}
