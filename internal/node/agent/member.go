package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/node/tenants"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func (n node) convergeMember(ctx context.Context) error {
	return runSteps(ctx,
		step{"stop putting things back", func(context.Context) error { return n.forgetInstalled() }},
		step{"set the machine up", func(ctx context.Context) error {
			_, err := n.SetUp(ctx) // Linux needs no restart.
			return err
		}},
		sideBySide(step{"download the runtime", n.downloadRuntime}, step{"mount the etcd disk", n.mountEtcdDisk}),
		step{"write files", n.writeFiles},
		step{"start containerd", n.startContainerd},
		sideBySide(step{"download", n.download}, step{"pull images", n.pullImages}),
		step{"pull images that kubeadm names", n.pullKubeadmsImages},
		step{"stop for new keys", n.beginKeys},
		step{"issue certificates", n.issueCertificates},
		step{"restore", n.restore},
		step{"back up before the upgrade", n.backUpIfUpgrading},
		step{"hand over", n.beginVersion},
		step{"start the kubelet", n.startKubelet},
		sideBySide(headStart("copy kube-router's image", n.copyPolicyImageEarly), inTurn("start the control plane",
			step{"start etcd", n.startEtcd},
			step{"let the others join etcd", n.awaitJoins},
			step{"start the API server", n.startAPIServer},
			step{"grant access", n.grantAccessIfWritable},
			// In this order the controller's first pass finds nodes that are ready for their routes.
			step{"start the agent's service", n.startMemberService},
		)),
		sideBySide(step{"start the cloud controller", n.startCloudController},
			headStart("install what every node runs", n.installDaemonsEarly)),
		step{"record what is installed", n.recordInstalled},
	)
}

// ownMember is this machine, as far as its config tells without the metadata service.
func (s system) ownMember(config nodeconfig.Config) (node, error) {
	deps, credentialErr := s.signIn(config.Azure.ClientID)
	hostName, nameErr := os.Hostname()
	self := node{config: config, machine: render.Machine{Name: hostName}, dependencies: deps}
	for _, member := range config.ControlPlane.Members {
		if member.Name == hostName {
			self.machine.Address = member.Address
		}
	}
	return self, errors.Join(credentialErr, nameErr)
}

func (n node) etcdMembers() (etcdCluster, error) {
	declared := n.config.ControlPlane.Members
	self := nodeconfig.Member{Name: n.machine.Name, Address: n.machine.Address}
	if !slices.Contains(declared, self) {
		return nil, fmt.Errorf("this machine, %s at %s, is not among the control-plane nodes %v", self.Name, self.Address,
			declared)
	}
	return n.connectEtcd(self, declared)
}

func (n node) isDeclared(name string) bool {
	return slices.ContainsFunc(n.config.ControlPlane.Members,
		func(member nodeconfig.Member) bool { return member.Name == name })
}

// grantAccessIfWritable leaves it to [settle] while etcd is full. A larger quota helps only once all members have it.
func (n node) grantAccessIfWritable(ctx context.Context) error {
	members, err := n.etcdMembers()
	if err != nil || errors.Is(members.CheckWrite(ctx), etcd.ErrNoSpace) {
		return err
	}
	return n.grantAccess(ctx)
}

func (n node) grantAccess(ctx context.Context) error {
	if err := n.settledRecord().announce(ctx); err != nil {
		return err
	}
	// This phase also binds the administrators' group, which everything after it signs in with.
	if err := n.kubeadmPhase(ctx, "upload-config", "kubeadm"); err != nil {
		return err
	}
	client, err := n.connectAPI()
	if err != nil {
		return err
	}
	err = retry.Poll(ctx, time.Minute, func() error {
		return errors.Join(kube.GrantAccess(ctx, client), kube.PoolLabelPolicy().Apply(ctx, client),
			tenants.Limits{Config: n.config}.Apply(ctx, client))
	})
	return errors.Join(err, n.distrustForExtensions(ctx))
}

func (n node) startMemberService(ctx context.Context) error {
	if err := n.startService(ctx); err != nil {
		return err
	}
	return n.withLog(ctx, retry.Poll(ctx, time.Minute, func() error {
		return n.CheckHealth(ctx, localURL(layout.JoinPort, "/healthz"))
	}), "lazuli-node")
}
