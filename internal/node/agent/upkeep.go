package agent

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/metrics"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const (
	upkeepPause = 5 * time.Second
	// One failed probe may be an election.
	probesToReport, probesToGiveUp = 2, 12
)

// upkeep looks after one member between runs of Pulumi, and writes its heartbeat.
type upkeep struct {
	node
	members etcdCluster
	client  kubernetes.Interface

	backups  *backupSchedule
	services *serviceWatch
	workers  *workerWatch
	volumes  *volumeWatch
	// tunnel is the report of the peers' publisher.
	tunnel atomic.Pointer[heartbeat.Tunnel]
	faults *memberFaults

	beat heartbeat.Beat
	// badProbes counts rounds in a row.
	badProbes    int
	registration registration
	tokens       podTokens
}

// runOnce is one round. No duty may hold up the others for long.
func (u *upkeep) runOnce(ctx context.Context) (err error) {
	for _, duty := range []step{
		{"probe", u.probe},
		{"stop for a restore", u.stopForRestore},
		{"follow the target", u.followTarget},
		{"look for cordoned nodes", u.findCordoned},
		{"measure etcd", u.measureEtcd},
		{"look at the keys", u.readKeys},
		{"report", u.report},
		{"look after the Node", u.followNode},
	} {
		limited, cancel := context.WithTimeout(ctx, 20*time.Second)
		if failure := duty.run(limited); failure != nil {
			err = errors.Join(err, stepError{duty.name, failure})
		}
		cancel()
	}
	return err
}

func (u *upkeep) stopForRestore(ctx context.Context) error {
	lock := u.taskLock(bootscript.Apply)
	entry := u.etcdEntry(u.members)
	// The lock is not held while the state store may be slow, or nothing else would get it.
	agreement, err := entry.Compare(ctx)
	if err == nil {
		// Only the first member's gate writes it again.
		u.beat.RecordLost = agreement == etcd.RecordLost && entry.MayFound
	}
	if agreement != etcd.DiskOutdated {
		return err
	}
	if free, err := lock.TryLock(); !free {
		return err
	}
	defer lock.Close()
	return u.stopIfOutdated(ctx, entry)
}

func (u *upkeep) probe(ctx context.Context) error {
	voters, err := u.members.Voters(ctx)
	if err == nil {
		err = u.members.CheckWrite(ctx)
	}
	// A full disk is the cause of whatever else fails.
	err = cmp.Or(u.checkEtcdDisk(), err)
	if err == nil && !u.isOutOfService() {
		err = u.checkPod(ctx, apiServer)
	}
	found := heartbeat.Health{Voters: voters}
	if err != nil {
		found.Problem = err.Error()
	}
	if u.badProbes++; found.IsWell() {
		u.badProbes = 0
	}
	if u.badProbes == 0 || u.badProbes >= probesToReport || !u.beat.IsWell() {
		u.beat.Health = found
	}
	return err
}

// findCordoned is the leader's duty alone, since the heartbeats have little room.
func (u *upkeep) findCordoned(ctx context.Context) error {
	if u.beat.Cordoned = ""; u.beat.Problem != "" || u.isOutOfService() || !u.members.Leads(ctx) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	names, err := kube.Cordoned(ctx, u.client)
	u.beat.Cordoned = heartbeat.ShortList(names)
	return err
}

func (u *upkeep) readKeys(ctx context.Context) error {
	begun, _, begunErr := readState[nodeconfig.Keys](u.system, begunKeysFile)
	secretsKey, _, secretsErr := readState[nodeconfig.Rotation](u.system, secretsKeyFile)
	lastGood, err := u.readLastGood()
	if err := errors.Join(begunErr, secretsErr, err); err != nil {
		return err
	}
	// The others must not use a key that a rollback here could still take away.
	if cameUpOn := lastGood.ControlPlane.Keys.Secrets; secretsKey.To != cameUpOn {
		secretsKey = nodeconfig.Rotation{To: cameUpOn}
	}
	u.beat.KeysSettled = u.beat.KeysSettled && u.beat.Keys == begun
	if u.beat.Keys, u.beat.SecretsKey = begun, secretsKey; begun == (nodeconfig.Keys{}) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	settled, err := kube.SettledKeys(ctx, u.client)
	if err == nil {
		u.beat.KeysSettled = settled == begun
	}
	return err
}

func (u *upkeep) report(ctx context.Context) error {
	lastGood, err := u.readLastGood()
	if err != nil {
		return err
	}
	u.beat.Member, u.beat.Kubernetes = u.machine.Name, u.startedVersion().String()
	u.beat.Machine, u.beat.Settings = lastGood.ControlPlane.Machine, lastGood.ControlPlane.Settings
	u.beat.Etcd, u.beat.RestoreFrom = lastGood.ControlPlane.EtcdTag, lastGood.ControlPlane.Backups.RestoreFrom
	u.beat.PodNetwork, u.beat.PodCIDR = lastGood.Cluster.PodNetwork, lastGood.Cluster.PodCIDR.String()
	u.beat.Tunnel = *pointer.OrEmpty(u.tunnel.Load())
	u.beat.Backup, u.beat.BackupProblem = u.backups.status()
	u.beat.ServiceProblem, u.beat.BackupSeconds = u.services.status(), u.config.ControlPlane.Backups.EverySeconds
	u.beat.Fault = cmp.Or(u.faults.own.status(), u.faults.network.status())
	u.beat.ObjectFault = cmp.Or(u.faults.objects.status(), u.faults.image.status())
	u.beat.WorkerFault = u.faults.workers.status()
	workers := u.workers.status()
	u.beat.Shortfall, u.beat.Repairs = workers.Shortfall, workers.Repairs
	u.beat.RepairsDue, u.beat.Removals = workers.RepairsDue, workers.Removals
	u.beat.VolumeProblem, u.beat.KeptDisks = u.volumes.status()
	if expiries, err := u.leafExpiries(); err == nil {
		u.beat.Expires = expiries[0]
	}

	metrics.Observe(u.beat)
	records := u.config.ControlPlane.RecordsURL
	metadata, err := u.store.Metadata(ctx, records)
	if err != nil {
		return err
	}
	if changed, err := u.beat.Post(metadata, time.Now(), u.isDeclared); !changed || err != nil {
		return err
	}
	return u.store.SetMetadata(ctx, records, metadata)
}

func (n node) readBeats(ctx context.Context) (map[string]heartbeat.Beat, error) {
	metadata, err := n.store.Metadata(ctx, n.config.ControlPlane.RecordsURL)
	if err != nil {
		return nil, err
	}
	return heartbeat.Decode(metadata)
}

func (u *upkeep) followNode(ctx context.Context) error {
	own, err := u.client.CoreV1().Nodes().Get(ctx, u.machine.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		own, err = nil, nil
	}
	needed := err == nil && u.beat.RetiredFor+u.beat.Waiting == "" && u.needsRegistering(own)
	return errors.Join(u.registration.mend(ctx, u.system, needed), u.tokens.renew(ctx, u.system, u.client, own))
}
