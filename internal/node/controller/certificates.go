package controller

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
)

// review approves a kubelet's serving certificate if it names only that kubelet's own machine.
func (c Controller) review(ctx context.Context, csr *certificatesv1.CertificateSigningRequest) error {
	node, fromNode := strings.CutPrefix(csr.Spec.Username, "system:node:")
	if csr.Spec.SignerName != certificatesv1.KubeletServingSignerName || !fromNode || len(csr.Status.Conditions) > 0 {
		return nil
	}
	machine, err := c.Machine(ctx, node)
	if err != nil {
		return err
	}
	verdict := certificatesv1.CertificateSigningRequestCondition{
		Type:    certificatesv1.CertificateApproved,
		Status:  corev1.ConditionTrue,
		Reason:  "LazuliReview",
		Message: "It names only its own machine",
	}
	if err := checkServingRequest(csr.Spec.Request, machine); err != nil {
		verdict.Type, verdict.Message = certificatesv1.CertificateDenied, err.Error()
	}
	slog.Info("reviewed a serving certificate", "node", node, "verdict", verdict.Type, "reason", verdict.Message)
	csr = csr.DeepCopy()
	csr.Status.Conditions = append(csr.Status.Conditions, verdict)
	_, err = c.Client.CertificatesV1().CertificateSigningRequests().UpdateApproval(ctx, csr.Name, csr,
		metav1.UpdateOptions{})
	return err
}

// checkServingRequest leaves key usages and other kinds of name to the signer, which is strict about them.
func checkServingRequest(requestPEM []byte, machine azure.Machine) error {
	block, _ := pem.Decode(requestPEM)
	if block == nil {
		return errors.New("the request is not PEM")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return err
	}
	if request.Subject.String() != pki.NodeSubject(machine.Name).String() {
		return fmt.Errorf("the subject %q is not this node", request.Subject)
	}
	for _, name := range request.DNSNames {
		if name != machine.Name {
			return fmt.Errorf("the name %q is not this node's", name)
		}
	}
	for _, address := range request.IPAddresses {
		if address.String() != machine.Address.String() {
			return fmt.Errorf("the address %s is not this node's", address)
		}
	}
	return nil
}
