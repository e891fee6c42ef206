package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"

	"github.com/lazuli-k8s/lazuli/internal/etcd"
	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/nodeconfig"
	"github.com/lazuli-k8s/lazuli/internal/pki"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// renewalBegun exists from before the first new certificate until all that read them have restarted.
const renewalBegun = layout.StateDir + "/renewing"

// leafExpiries lists when a member's certificates expire, soonest first. The kubelet looks after its own.
func leafExpiries() (expiries []time.Time, err error) {
	var leaves [][]byte
	for _, path := range []string{
		layout.PKIDir + "/apiserver.crt", layout.PKIDir + "/apiserver-etcd-client.crt", layout.PKIDir + "/apiserver-kubelet-client.crt",
		layout.PKIDir + "/front-proxy-client.crt", layout.PKIDir + "/etcd/server.crt", layout.PKIDir + "/etcd/peer.crt",
		layout.PKIDir + "/etcd/healthcheck-client.crt", layout.CloudControllerCredential, layout.AgentCredential,
	} {
		leaf, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		leaves = append(leaves, leaf)
	}
	for _, user := range kubeadmUsers {
		kubeconfig, err := clientcmd.LoadFromFile("/etc/kubernetes/" + user + ".conf")
		if err != nil {
			return nil, err
		}
		for _, credentials := range kubeconfig.AuthInfos {
			leaves = append(leaves, credentials.ClientCertificateData)
		}
	}
	for _, leaf := range leaves {
		chain, err := certutil.ParseCertsPEM(leaf)
		if err != nil {
			return nil, err
		}
		expiries = append(expiries, chain[0].NotAfter)
	}
	slices.SortFunc(expiries, time.Time.Compare)
	return expiries, nil
}

type urgency int

const (
	notDue urgency = iota
	// due waits for its turn.
	due
	// overdue waits for nothing, since soon nothing could answer.
	overdue
)

// urgencyOf is also due for a certificate that outlasts the lifetime, which has then been cut.
func urgencyOf(leastLeft, mostLeft, lifetime time.Duration) urgency {
	switch {
	case leastLeft < lifetime/10:
		return overdue
	case leastLeft < lifetime*2/3 || mostLeft > lifetime+time.Minute:
		return due
	}
	return notDue
}

// renewIfDue needs no API, no other member and no part of Azure when it is overdue.
func (n node) renewIfDue(ctx context.Context, members etcd.Members) error {
	expiries, err := leafExpiries()
	if err != nil {
		return err
	}
	need := urgencyOf(time.Until(expiries[0]), time.Until(expiries[len(expiries)-1]), n.config.ControlPlane.CertificateLifetime())
	switch {
	case need == overdue || host.Exists(renewalBegun) || !pki.IsCurrent(layout.KubeletCredential):
		return n.renew(ctx)
	case need == notDue:
		return nil
	}
	for _, name := range []nodeconfig.Task{nodeconfig.Apply, nodeconfig.Settle, nodeconfig.Roll} {
		lock := taskLock(name)
		if free, err := lock.TryLock(); !free {
			return err
		}
		defer lock.Close()
	}
	return members.InTurn(ctx, func() error {
		if err := members.CheckOthers(ctx); err != nil {
			return err
		}
		if err := n.renew(ctx); err != nil {
			return err
		}
		// The next member must not stop before the load balancers have noticed that this one is back.
		defer time.Sleep(10 * time.Second)
		return retry.Poll(ctx, 5*time.Minute, func() error { return apiServer.check(ctx) })
	})
}

// renew restarts all but etcd, which reads its certificates for each connection. The API server does
// too, but has one of its own in memory that only a restart renews.
func (n node) renew(ctx context.Context) error {
	slog.Info("renewing the certificates")
	if err := host.WriteFile(renewalBegun, nil, 0o644); err != nil {
		return err
	}
	err := errors.Join(
		host.Do(ctx, layout.BinDir+"/kubeadm", "certs", "renew", "all", "--config", layout.KubeadmConfig),
		n.issueClients(func(path string) bool { return path == layout.KubeletCredential && pki.IsCurrent(path) }),
		// The kubelet takes up a new certificate, and forgets earlier restarts, for which it would delay these.
		system.Restart(ctx, "kubelet"),
	)
	if err != nil {
		return err
	}
	var stopping []string
	for _, pod := range kubernetesPods {
		processes := host.Processes(pod.name)
		stopping, err = append(stopping, processes...), errors.Join(err, host.Terminate(processes))
	}
	if err != nil {
		return err
	}
	err = retry.Poll(ctx, 2*time.Minute, func() error {
		if i := slices.IndexFunc(stopping, host.Exists); i >= 0 {
			return fmt.Errorf("%s is still running", stopping[i])
		}
		return nil
	})
	return errors.Join(err, os.Remove(renewalBegun))
}
