package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

func (n node) etcdEntry(members etcdCluster) etcd.Entry {
	return etcd.Entry{
		Cluster:  n.config.Cluster.Name,
		Member:   n.machine.Name,
		Peers:    members,
		Patience: 10 * time.Minute,
		MayFound: n.machine.Name == n.config.ControlPlane.Members[0].Name,
		Disk:     etcd.Disk{Mount: n.Path(layout.EtcdMount), DataDir: n.Path(layout.EtcdDataDir)},
		Records:  etcd.RecordStore{Blobs: n.store, URL: n.config.ControlPlane.RecordsURL + "/" + layout.RecordBlob},
	}
}

func (n node) startEtcd(ctx context.Context) error {
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	entry := n.etcdEntry(members)
	if err := n.stopIfOutdated(ctx, entry); err != nil {
		return err
	}
	// A restart has the kubelet forget that it was backing off from this pod, whose trouble may be over.
	if n.manifest(etcdPod) != nil && n.lastWords(ctx, etcdPod) != nil {
		if err := n.Restart(ctx, "kubelet"); err != nil {
			return err
		}
	}
	if err := n.runEtcd(ctx, entry, members); !errors.Is(err, errBrokenData) {
		return err
	}
	slog.Warn("etcd cannot start on its data, and takes the other members'", "log", n.logExcerpt(etcdPod))
	entry.DataIsBroken = true
	if err := n.stopStaticPods(ctx, etcdPod); err != nil {
		return err
	}
	if err := n.Restart(ctx, "kubelet"); err != nil {
		return err
	}
	return n.runEtcd(ctx, entry, members)
}

var (
	etcdPod       = staticPod{name: "etcd"}
	errBrokenData = errors.New("etcd finds its data damaged")
	fatalLogEntry = regexp.MustCompile(`"level":"(fatal|panic)"|\bpanic: |fatal error: `)
	// What etcd, its log and its database say of damage, and what the system says of trouble that new data would share.
	damage = regexp.MustCompile(
		`invalid database|checksum|crc mismatch|freepages|bbolt|\b(wal|walpb|snap|proto): |out of range|unexpected (EOF|fault)`)
	systemTrouble = regexp.MustCompile(`no space left|input/output error|read-only file system|permission denied|` +
		`too many open files|cannot allocate memory|out of memory|already locked`)
)

// tellsOfDamage is false in doubt, since the member's data is then set aside.
func tellsOfDamage(lastWords []byte) bool {
	return damage.Match(lastWords) && !systemTrouble.Match(lastWords)
}

func (n node) runEtcd(ctx context.Context, entry etcd.Entry, members etcdCluster) error {
	stamp, err := entry.Prepare(ctx)
	if err != nil {
		return err
	}
	if err := n.writeKubeadmConfig(stamp.JoinedPeers); err != nil {
		return err
	}
	// A member that ran until this config came is rolled back instead.
	mayRejoin := !entry.DataIsBroken && entry.Disk.HasData() && members.CheckSelf(ctx) != nil
	pod := etcdPod
	pod.ranOnFormerConfig = n.changes && entry.Disk.HasData()
	pod.check = func(ctx context.Context) error {
		if err := n.checkEtcdDisk(); err != nil {
			return retry.Stop(err)
		}
		if mayRejoin && tellsOfDamage(n.lastWords(ctx, pod)) && members.Standing(ctx) == etcd.Listed {
			return retry.Stop(errBrokenData)
		}
		if stamp.JoinedPeers != "" {
			// Without a quorum of the others this member may be what makes one.
			if err := members.Promote(ctx); err != nil && members.CheckSelf(ctx) != nil {
				return err
			}
		}
		return members.CheckSelf(ctx)
	}
	if err := n.runStaticPods(ctx, func() error { return n.kubeadmPhase(ctx, "etcd", "local") }, pod); err != nil {
		return err
	}
	// No API server runs yet, and no other member joins before the next line.
	if err := entry.Disk.IfJustRestored(func() error { return n.forgetAttachments(ctx, members) }); err != nil {
		return stepError{"correct the restored attachments", err}
	}
	return entry.Finish(ctx, stamp)
}

// awaitJoins holds a new machine's API server back while others are joining. Once one has written to etcd, a learner
// gets a snapshot in place of the log, and then waits seven seconds for an answer that the snapshot has swallowed.
func (n node) awaitJoins(ctx context.Context) error {
	// In a restore the others wait for this one's gate.
	if host.Exists(n.Path(lastGoodConfig)) || n.manifest(apiServer) != nil || n.config.ControlPlane.Backups.RestoreFrom != "" {
		return nil
	}
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	// etcd takes the next learner five seconds after the last.
	const longestTurn = 10 * time.Second
	for wanted := 2; wanted <= len(n.config.ControlPlane.Members) && err == nil; wanted++ {
		err = retry.Poll(ctx, longestTurn, func() error {
			voters, err := members.Voters(ctx)
			if err == nil && len(voters) < wanted {
				err = fmt.Errorf("etcd has %d of its %d members", len(voters), len(n.config.ControlPlane.Members))
			}
			return err
		})
	}
	return ctx.Err() // One that is late joins all the same.
}

// lastWords is a stopped pod's log from its fatal entry on, or nil.
func (s system) lastWords(ctx context.Context, pod staticPod) []byte {
	if s.checkStopped(ctx, pod) != nil {
		return nil
	}
	log, _ := os.ReadFile(s.newestLog(pod)) // With no log it has not started yet.
	if at := fatalLogEntry.FindIndex(log); at != nil {
		return log[at[0]:]
	}
	return nil
}
