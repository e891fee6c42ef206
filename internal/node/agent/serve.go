package agent

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	certutil "k8s.io/client-go/util/cert"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/controller"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/imagecopy"
	"github.com/lazuli-k8s/lazuli/internal/node/join"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/metrics"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/node/tenants"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// serve runs on every node until it is stopped.
func (s system) serve(ctx context.Context) error {
	config, err := s.readConfig(layout.Config)
	if err != nil {
		return err
	}
	// By then a program that was just downloaded is on the disk, and so can be dropped from memory.
	time.AfterFunc(45*time.Second, func() {
		if err := host.ShedPages(); err != nil {
			slog.Warn("cannot give memory back", "error", err)
		}
	})
	if config.ControlPlane == nil {
		return s.serveWorker(ctx, config)
	}
	self, selfErr := s.ownMember(config)
	client, clientErr := self.connectAPI()
	if err := errors.Join(selfErr, clientErr); err != nil {
		return err
	}
	authority, authorityErr := self.clusterAuthority()
	members, membersErr := self.etcdMembers()
	fleet, fleetErr := azure.NewFleet(config, self.credential)
	// Not the CAs of the settings: whoever holds one of those could pass for Azure, and so for any worker.
	publicCAs, publicErr := certutil.NewPool(s.Path(layout.PublicCAs))
	if err := errors.Join(authorityErr, membersErr, fleetErr, publicErr); err != nil {
		return err
	}
	workers := &azure.Directory{List: fleet.Workers}

	joins := join.Server{
		SubscriptionID: config.Azure.SubscriptionID,
		Workers:        workers,
		Authority:      authority,
		Trust: &join.Trust{
			Roots: publicCAs,
			Fetch: host.Installer{Mirrors: config.Mirrors, Patience: 5 * time.Second}.Read,
		},
		ClaimName: func(ctx context.Context, worker azure.Machine) error {
			return kube.ClaimName(ctx, client, worker.Name, worker.Address)
		},
	}
	pools := &workerWatch{fleet: fleet, client: client, network: config.Cluster.PodNetwork,
		records:  setRecords(client, self.store, config),
		checkAPI: func(ctx context.Context) error { return cmp.Or(members.CheckWrite(ctx), self.checkPod(ctx, apiServer)) },
	}
	disks := &volumeWatch{node: self, client: client}
	peers := self.newPublisher(client, workers)
	found := new(memberFaults)
	leader := controller.Controller{
		Client:   client,
		Location: config.Azure.Location,
		Network:  config.Cluster.PodNetwork,
		AlsoLead: func(ctx context.Context, nodes kube.Nodes) {
			go peers.Lead(ctx, nodes)
			go disks.lead(ctx)
			go workerFaults{client: client, config: config, faults: &found.workers}.lead(ctx, nodes)
			go retry.Forever(ctx, "keep tenants' DaemonSets on workers", keepingPause, func(ctx context.Context) error {
				return tenants.Limits{Config: config}.ReviewDaemons(ctx, client)
			})
			pools.lead(ctx, nodes)
		},
		Machine: func(ctx context.Context, name string) (azure.Machine, error) {
			for _, member := range config.ControlPlane.Members {
				if member.Name == name {
					return fleet.Member(ctx, member)
				}
			}
			return workers.Find(ctx, func(worker azure.Machine) bool { return worker.Name == name })
		},
	}

	group, ctx := errgroup.WithContext(ctx)
	backups := &backupSchedule{node: self, members: members, client: client}
	// A new cluster has no DNS yet, and settle tests Services itself.
	services := &serviceWatch{due: time.Now().Add(time.Minute), leads: members.Leads, probe: func(ctx context.Context) error {
		return serviceProbe(client, config).RunAndLeave(ctx, 20*time.Second)
	}}
	care := &upkeep{node: self, members: members, client: client, backups: backups, services: services, workers: pools,
		volumes: disks, faults: found,
	}
	peers.Report = care.tunnel.Store
	group.Go(func() error { return leader.Run(ctx, self.machine.Name) })
	go retry.Forever(ctx, "put back what is installed", keepingPause, (&nodeKeeper{node: self, faults: &found.own}).runOnce)
	objects := &objectKeeper{node: self, members: members, api: client, faults: &found.objects}
	go retry.Forever(ctx, "put back the cluster's objects", keepingPause, objects.runOnce)
	go keepPodNetwork(ctx, config, client, self.machine.Name, &found.network)
	go self.keepPolicyImage(ctx, members, &found.image)
	space := &spaceKeeper{members: members, quota: render.EtcdQuota(config)}
	for _, duty := range []step{
		{"look after the control-plane node", care.runOnce},
		{"test Services", services.runOnce},
		{"back etcd up", backups.runOnce},
		{"reclaim etcd's space", space.runOnce},
		{"serve metrics", self.serveMetrics},
		{"renew certificates", func(ctx context.Context) error { return self.renewIfDue(ctx, members) }},
		{"change the key for Secrets", func(ctx context.Context) error { return self.advanceSecretsKey(ctx, members, client) }},
		{"answer a deletion notice", func(ctx context.Context) error { return self.answerDeletion(ctx, fleet) }},
	} {
		go retry.Forever(ctx, duty.name, upkeepPause, duty.run)
	}
	handler := http.NewServeMux()
	handler.Handle("/", joins.Handler())
	handler.HandleFunc("POST "+render.RefusalPath, refuse)
	handler.Handle(tenants.Path, tenants.Handler())
	handler.Handle("GET "+imagecopy.Path, self.policyImage())
	group.Go(func() error { return listen(ctx, handler, authority, naming.APIHost(config.Cluster.Name)) })
	return group.Wait()
}

func (n node) serveMetrics(ctx context.Context) error {
	address := "127.0.0.1"
	if n.config.ControlPlane.Metrics {
		address = "0.0.0.0"
	}
	return metrics.Serve(ctx, fmt.Sprintf("%s:%d", address, layout.AgentMetricsPort))
}

func listen(ctx context.Context, handler http.Handler, authority pki.Authority, hostName string) error {
	var mutex sync.Mutex
	var serving *tls.Certificate
	server := http.Server{
		Addr:           fmt.Sprintf(":%d", layout.JoinPort),
		Handler:        handler,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   2 * time.Minute,
		MaxHeaderBytes: 8 << 10,
		// TLS 1.2 is for Azure's health probes.
		TLSConfig: &tls.Config{
			MinVersion: tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (_ *tls.Certificate, err error) {
				mutex.Lock()
				defer mutex.Unlock()
				if serving == nil || time.Until(serving.Leaf.NotAfter) < authority.Lifetime/2 {
					serving, err = authority.IssueServer(hostName)
				}
				return serving, err
			},
		},
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.ListenAndServeTLS("", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
