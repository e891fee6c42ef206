package main

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"net"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/join"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// live joins with the agent's own client, registers with the certificate that it gets, and then keeps its Node alive.
func (i instance) live(ctx context.Context, config nodeconfig.Config) error {
	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	key, keyErr := pki.ParseKey(keyPEM)
	roots, rootsErr := certutil.NewPoolFromBytes([]byte(config.Cluster.CA))
	if err := errors.Join(keyErr, rootsErr); err != nil {
		return err
	}
	endpoint := func(port int) string { return fmt.Sprintf("https://%s:%d", naming.APIHost(config.Cluster.Name), port) }
	certificate, err := join.Client{
		URL:       endpoint(layout.JoinPort),
		ClusterCA: roots,
		From:      &net.TCPAddr{IP: i.Address.AsSlice()},
		Attest: func(ctx context.Context, nonce string) ([]byte, error) {
			document, err := askMetadata[struct{ Signature []byte }](ctx,
				"/metadata/attested/document?hollow="+i.VMID+"&nonce="+nonce+"&")
			return document.Signature, err
		},
	}.Join(ctx, key)
	if err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(&rest.Config{
		Host: endpoint(layout.APIPort),
		TLSClientConfig: rest.TLSClientConfig{
			CAData:   []byte(config.Cluster.CA),
			CertData: certificate,
			KeyData:  keyPEM,
		},
	})
	if err != nil {
		return err
	}
	if err := i.register(ctx, client, key); err != nil {
		return err
	}
	leases := client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	lease, err := leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: i.Name}},
		metav1.CreateOptions{})
	if err != nil {
		return err
	}
	// A kubelet does this every ten seconds, which a thousand could not on two cores.
	retry.Forever(ctx, "renew the lease", 30*time.Second, func(ctx context.Context) error {
		lease.Spec.RenewTime = new(metav1.NowMicro())
		renewed, err := leases.Update(ctx, lease, metav1.UpdateOptions{})
		if err == nil {
			lease = renewed
		}
		return err
	})
	return nil
}

// register makes a Node about as large as a busy one. With no label for its system, it gets no DaemonSet's pod.
func (i instance) register(ctx context.Context, client kubernetes.Interface, key crypto.Signer) error {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: i.Name},
		Spec: corev1.NodeSpec{
			ProviderID: naming.ProviderID(i.ID),
			Taints: []corev1.Taint{{
				Key:    kube.UninitializedTaint,
				Value:  "true",
				Effect: corev1.TaintEffectNoSchedule,
			}},
		},
		Status: corev1.NodeStatus{
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: i.Address.String()}},
			Conditions: []corev1.NodeCondition{{
				Type:              corev1.NodeReady,
				Status:            corev1.ConditionTrue,
				LastHeartbeatTime: metav1.Now(),
			}, {
				Type:   kube.PodsReachable,
				Status: corev1.ConditionTrue,
			}},
		},
	}
	for image := range 50 {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{
			Names: []string{fmt.Sprintf("registry.example/team/service@sha256:%064d", image)},
		})
	}
	request, err := certutil.MakeCSR(key, new(pki.NodeSubject(i.Name)), []string{i.Name}, []net.IP{i.Address.AsSlice()})
	if err != nil {
		return err
	}
	err = retry.Patiently(ctx, 5*time.Minute, func() error {
		_, err := client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	_, err = client.CertificatesV1().CertificateSigningRequests().Create(ctx, &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "csr-"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    request,
			SignerName: certificatesv1.KubeletServingSignerName,
			Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth},
		},
	}, metav1.CreateOptions{})
	return err
}
