package operate

import (
	"context"
	"crypto/x509/pkix"
	"fmt"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/certificate/csr"
	"k8s.io/client-go/util/keyutil"

	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// Guest is a person who gets a certificate of their own.
type Guest struct {
	Name     string
	Groups   []string
	Lifetime time.Duration
}

// Check refuses a guest who would have rights that nobody has bound.
func (g Guest) Check() error {
	const shortest, longest = 10 * time.Minute, 30 * 24 * time.Hour
	if g.Lifetime < shortest || g.Lifetime > longest {
		return fmt.Errorf("--for %s: give 10m to 30d; the certificate cannot be revoked, so shorter is better",
			scalar.BriefDuration(g.Lifetime))
	}
	reserved := []string{"system:", "kubeadm:", "kube-", "lazuli"}
	for _, name := range append([]string{g.Name}, g.Groups...) {
		if name == "" || slices.ContainsFunc(reserved, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return fmt.Errorf("%q: give --as and each --group a name that starts with none of %s", name,
				strings.Join(reserved, ", "))
		}
	}
	return nil
}

// Kubeconfig has the cluster of an administrator's kubeconfig sign a new key for the guest.
func (g Guest) Kubeconfig(ctx context.Context, administrators []byte) (content []byte, expires time.Time, err error) {
	config, err := clientcmd.Load(administrators)
	if err != nil {
		return nil, expires, err
	}
	access, err := clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
	if err != nil {
		return nil, expires, err
	}
	client, err := kubernetes.NewForConfig(access)
	if err != nil {
		return nil, expires, err
	}
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, expires, err
	}
	certificate, err := g.certify(ctx, client, key)
	if err != nil {
		return nil, expires, fmt.Errorf("have the API sign a certificate: %w", err)
	}
	chain, err := certutil.ParseCertsPEM(certificate)
	if err != nil {
		return nil, expires, err
	}
	user := g.Name + "@" + config.CurrentContext
	config.AuthInfos = map[string]*api.AuthInfo{user: {ClientCertificateData: certificate, ClientKeyData: key}}
	config.Contexts[config.CurrentContext].AuthInfo = user
	content, err = clientcmd.Write(*config)
	return content, chain[0].NotAfter, err
}

func (g Guest) certify(ctx context.Context, client kubernetes.Interface, keyPEM []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	request, err := certutil.MakeCSR(key, &pkix.Name{CommonName: g.Name, Organization: g.Groups}, nil, nil)
	if err != nil {
		return nil, err
	}
	requests := client.CertificatesV1().CertificateSigningRequests()
	made, err := requests.Create(ctx, &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "lazuli-kubeconfig-"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:           request,
			SignerName:        certificatesv1.KubeAPIServerClientSignerName,
			ExpirationSeconds: csr.DurationToExpirationSeconds(g.Lifetime),
			Usages:            []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	made.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{
		Type:   certificatesv1.CertificateApproved,
		Status: corev1.ConditionTrue,
		Reason: "LazuliKubeconfig",
	}}
	if _, err := requests.UpdateApproval(ctx, made.Name, made, metav1.UpdateOptions{}); err != nil {
		return nil, err
	}
	return csr.WaitForCertificate(ctx, client, made.Name, made.UID)
}
