package agent

import (
	"context"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/join"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
)

// join gets a worker's kubelet a certificate if it has none that is current. The kubelet renews it from then on.
func (n node) join(ctx context.Context) error {
	if pki.IsCurrent(n.Path(layout.KubeletCredential)) {
		return nil
	}
	keyPath := n.Path(layout.StateDir + "/join.key")
	keyPEM, _, err := keyutil.LoadOrGenerateKeyFile(keyPath)
	if err != nil {
		return err
	}
	key, err := pki.ParseKey(keyPEM)
	if err != nil {
		return err
	}
	client := join.Client{
		URL:    fmt.Sprintf("https://%s:%d", naming.APIHost(n.config.Cluster.Name), layout.JoinPort),
		Attest: metadata().Attest,
	}
	if client.ClusterCA, err = certutil.NewPoolFromBytes([]byte(n.config.Cluster.CA)); err != nil {
		return err
	}
	certificate, err := client.Join(ctx, key)
	if err != nil {
		return err
	}
	if err := n.installForKubelet(layout.KubeletCredential, append(certificate, keyPEM...)); err != nil {
		return err
	}
	return os.Remove(keyPath)
}

// installForKubelet puts a credential behind one of the kubelet's links.
func (s system) installForKubelet(link string, credential []byte) error {
	current := s.Path(link)
	path := strings.TrimSuffix(current, "current.pem") + "first.pem"
	if err := host.WriteFile(path, credential, 0o600); err != nil {
		return err
	}
	return host.Link(path, current)
}

var (
	kubeadmUsers  = []string{"admin", "super-admin", "controller-manager", "scheduler"}
	kubeadmLeaves = []string{
		"apiserver", "apiserver-etcd-client", "apiserver-kubelet-client", "front-proxy-client",
		"etcd/server", "etcd/peer", "etcd/healthcheck-client",
	}
)

func kubeconfigOf(user string) string { return "/etc/kubernetes/" + user + ".conf" }

// issueCertificates installs the CAs on a member and issues whichever of its leaves are missing.
func (n node) issueCertificates(ctx context.Context) error {
	if err := n.installKeys(ctx); err != nil {
		return err
	}
	// kubeadm keeps a certificate that exists, whatever names it has.
	err := n.marks().Once("api-names", fmt.Sprint(n.config.ControlPlane.SANs), func() error {
		return errors.Join(os.RemoveAll(n.Path(layout.PKIDir+"/apiserver.crt")),
			os.RemoveAll(n.Path(layout.PKIDir+"/apiserver.key")))
	})
	if err != nil {
		return err
	}
	if err := n.kubeadmPhase(ctx, "certs", "all"); err != nil {
		return err
	}
	for _, user := range kubeadmUsers {
		if err := n.kubeadmPhase(ctx, "kubeconfig", user); err != nil {
			return err
		}
	}

	authority, err := n.clusterAuthority()
	if err != nil {
		return err
	}
	keep := func(path string) bool { return pki.IsCurrent(n.Path(path)) && authority.HasSigned(n.Path(path)) }
	// The kubelet would ask the controller manager, whose leader may still sign with the former CA.
	if host.Exists(n.Path(layout.KubeletServing)) && !keep(layout.KubeletServing) {
		credential, err := authority.IssueKubeletServer(n.machine.Name, n.machine.Address)
		if err == nil {
			err = n.installForKubelet(layout.KubeletServing, credential)
		}
		if err != nil {
			return err
		}
	}
	return n.issueClients(keep)
}

// issueClients issues the certificates that kubeadm does not, except for those that are to be kept.
func (n node) issueClients(keep func(path string) bool) error {
	authority, err := n.clusterAuthority()
	if err != nil {
		return err
	}
	for path, subject := range map[string]pkix.Name{
		layout.KubeletCredential:         pki.NodeSubject(n.machine.Name),
		layout.CloudControllerCredential: {CommonName: kube.CloudControllerUser},
		layout.AgentCredential:           {CommonName: "lazuli:node", Organization: []string{"kubeadm:cluster-admins"}},
	} {
		if keep(path) {
			continue
		}
		credential, err := authority.IssueClient(subject)
		switch {
		case err != nil:
		case path == layout.KubeletCredential:
			err = n.installForKubelet(path, credential)
		default:
			err = host.WriteFile(n.Path(path), credential, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n node) clusterAuthority() (pki.Authority, error) {
	return pki.LoadAuthority(n.Path(layout.PKIDir+"/ca"), n.certificateLifetime())
}

func (n node) certificateLifetime() time.Duration {
	return time.Duration(n.config.ControlPlane.CertificateSeconds) * time.Second
}
