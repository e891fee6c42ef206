package agent

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/etcd"
	"github.com/lazuli-k8s/lazuli/internal/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/nodeconfig"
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

	archivist *archivist

	beat heartbeat.Beat
	// badProbes counts rounds in a row.
	badProbes    int
	registration registration
}

// tend is one round. No chore may hold up the others for long.
func (k *keeper) tend(ctx context.Context) (err error) {
	for _, chore := range []step{
		{"probe", k.probe}, {"stop for a restore", k.stopForRestore}, {"follow the wish", k.followWish}, {"report", k.report}, {"stay registered", k.stayRegistered},
	} {
		limited, cancel := context.WithTimeout(ctx, 20*time.Second)
		if failure := chore.run(limited); failure != nil {
			err = errors.Join(err, stepError{chore.name, failure})
		}
		cancel()
	}
	return err
}

func (k *keeper) stopForRestore(ctx context.Context) error {
	lock := taskLock(nodeconfig.Apply)
	entry := k.etcdEntry(k.members)
	// The lock is not held while the state store may be slow, or nothing else would get it.
	if outdated, err := entry.IsOutdated(ctx); !outdated {
		return err
	}
	if free, err := lock.TryLock(); !free {
		return err
	}
	defer lock.Close()
	return stopIfOutdated(ctx, entry)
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
	k.beat.Etcd, k.beat.RestoreFrom = lastGood.ControlPlane.EtcdTag, lastGood.ControlPlane.Backups.RestoreFrom
	k.beat.Backup, k.beat.BackupProblem = k.archivist.status()
	if expiries, err := leafExpiries(); err == nil {
		k.beat.Expires = expiries[0]
	}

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

func (k *keeper) stayRegistered(ctx context.Context) error {
	own, err := k.client.CoreV1().Nodes().Get(ctx, k.machine.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		own, err = nil, nil
	}
	return k.registration.mend(ctx, err == nil && k.beat.RetiredFor+k.beat.Waiting == "" && isAstray(own))
}
