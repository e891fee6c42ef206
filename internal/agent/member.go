package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/etcd"
	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/kube"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/release"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// lastGoodConfig is the newest config that this member came up on.
const lastGoodConfig = layout.StateDir + "/last-good.json"

// applyMember converges a control-plane member, and returns it to its last good config if the new
// one does not come up.
func (n node) applyMember(ctx context.Context) error {
	lastGood, err := readConfig(lastGoodConfig)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	changing := err == nil && !reflect.DeepEqual(lastGood, n.config)
	if changing {
		err := runSteps(ctx,
			step{"check the version", func(context.Context) error { return release.CheckUpgrade(version(lastGood), version(n.config)) }},
			step{"check the other members", n.awaitSafeMoment},
		)
		if err != nil {
			return err
		}
	}
	err = n.convergeMember(ctx)
	if err == nil {
		return writeConfig(lastGoodConfig, n.config)
	}
	// A newer minor version may have changed what is stored, so there is no way back from it.
	if failed, ok := errors.AsType[stepError](err); ok && changing && version(lastGood).Minor == version(n.config).Minor {
		slog.Warn("rolling back", "error", err)
		n.config = lastGood
		outcome := "the member is back on its previous config"
		if err := n.convergeMember(ctx); err != nil {
			outcome = "the rollback failed too: " + err.Error()
		}
		return stepError{failed.step, fmt.Errorf("%w\n%s", failed.err, outcome)}
	}
	return err
}

func version(config nodeconfig.Config) release.Version {
	parsed, _ := release.ParseVersion(config.Cluster.KubernetesVersion) // The library has checked it.
	return parsed
}

func (n node) convergeMember(ctx context.Context) error {
	return runSteps(ctx,
		step{"check the machine", n.checkMachine},
		step{"download", n.download},
		step{"mount the etcd disk", mountEtcdDisk},
		step{"write files", n.writeFiles},
		step{"start containerd", n.startContainerd},
		step{"pull images", n.pullImages},
		step{"issue certificates", n.issueCertificates},
		step{"start etcd", n.startEtcd},
		step{"start the API server", n.startAPIServer},
		// A kubelet must not be newer than its API server, so an upgrade restarts it only now.
		step{"start the kubelet", n.startKubelet},
		step{"grant access", grantAccess},
		step{"start the cloud controller", n.startCloudController},
		step{"start the agent's service", n.startService},
	)
}

func (n node) etcdMembers() (etcd.Members, error) {
	declared := n.config.ControlPlane.Members
	self := nodeconfig.Member{Name: n.machine.Name, Address: n.machine.Address}
	if !slices.Contains(declared, self) {
		return etcd.Members{}, fmt.Errorf("this machine, %s at %s, is not among the config's members %v", self.Name, self.Address, declared)
	}
	return etcd.NewMembers(self, declared)
}

// awaitSafeMoment holds a healthy member back while another is down. A broken one may always go ahead.
func (n node) awaitSafeMoment(ctx context.Context) error {
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	return retry.Poll(ctx, 2*time.Minute, func() error {
		if members.CheckSelf(ctx) != nil {
			return nil //nolint:nilerr // There is nothing left to disturb.
		}
		return members.CheckOthers(ctx)
	})
}

func mountEtcdDisk(ctx context.Context) error {
	device, err := host.FindDisk(ctx, layout.EtcdLUN)
	if err != nil {
		return err
	}
	if err := host.FormatIfBlank(ctx, device, "lazuli-etcd"); err != nil {
		return err
	}
	return host.Mount(ctx, device, layout.EtcdMount)
}

func (n node) startEtcd(ctx context.Context) error {
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	entry := etcd.Entry{
		Cluster: n.config.Cluster.Name, Member: n.machine.Name, Peers: members, Patience: 10 * time.Minute,
		MayFound: n.machine.Name == n.config.ControlPlane.Members[0].Name,
		Disk:     etcd.Disk{Mount: layout.EtcdMount, DataDir: layout.EtcdDataDir},
		Records:  etcd.RecordStore{Blobs: n.store, URL: n.config.ControlPlane.RecordURL},
	}
	// Started first, so that a learner holds up the other members' joins no longer than it must.
	if host.Do(ctx, "systemctl", "is-active", "--quiet", "kubelet") != nil {
		if err := n.startKubelet(ctx); err != nil {
			return err
		}
	}
	stamp, err := entry.Prepare(ctx)
	if err != nil {
		return err
	}
	if err := n.writeKubeadmConfig(stamp.JoinedPeers); err != nil {
		return err
	}
	err = runStaticPods(ctx, func() error { return kubeadmPhase(ctx, "etcd", "local") }, staticPod{"etcd", func() error {
		if stamp.JoinedPeers != "" {
			if err := members.Promote(ctx); err != nil {
				return err
			}
		}
		return members.CheckSelf(ctx)
	}})
	if err != nil {
		return err
	}
	return entry.Finish(ctx, stamp)
}

func grantAccess(ctx context.Context) error {
	// This phase also binds the administrators' group, which everything after it signs in with.
	if err := kubeadmPhase(ctx, "upload-config", "kubeadm"); err != nil {
		return err
	}
	client, err := kube.Connect()
	if err != nil {
		return err
	}
	return retry.Poll(ctx, time.Minute, func() error { return kube.GrantAccess(ctx, client) })
}

func (n node) startService(ctx context.Context) error {
	config, err := nodeconfig.Encode(n.config)
	if err != nil {
		return err
	}
	if err := n.ensureService(ctx, "lazuli-node", string(config)); err != nil {
		return err
	}
	return withJournal(ctx, retry.Poll(ctx, time.Minute, localProbe(ctx, layout.JoinPort, "/healthz")), "lazuli-node")
}
