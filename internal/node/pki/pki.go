// Package pki issues the certificates that kubeadm does not.
package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Authority signs leaf certificates.
type Authority struct {
	pair     tls.Certificate
	Lifetime time.Duration
}

// LoadAuthority reads base.crt and base.key.
func LoadAuthority(base string, lifetime time.Duration) (Authority, error) {
	pair, err := tls.LoadX509KeyPair(base+".crt", base+".key")
	return Authority{pair, lifetime}, err
}

// NodeSubject is who a kubelet is to the API server.
func NodeSubject(node string) pkix.Name {
	return pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}
}

// SignClient returns a client certificate for key, in PEM.
func (a Authority) SignClient(subject pkix.Name, key crypto.PublicKey) ([]byte, error) {
	return a.sign(&x509.Certificate{Subject: subject, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, key)
}

// IssueClient returns a new client certificate followed by its key, in PEM.
func (a Authority) IssueClient(subject pkix.Name) ([]byte, error) {
	return a.issue(&x509.Certificate{Subject: subject, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
}

// IssueServer returns a new serving certificate for a host name.
func (a Authority) IssueServer(host string) (*tls.Certificate, error) {
	credential, err := a.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "lazuli-node"},
		DNSNames:    []string{host},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(credential, credential)
	return &pair, err
}

// IssueKubeletServer returns a new serving certificate as a kubelet would ask for it, followed by its key, in PEM.
func (a Authority) IssueKubeletServer(node string, address netip.Addr) ([]byte, error) {
	return a.issue(&x509.Certificate{
		Subject:     NodeSubject(node),
		DNSNames:    []string{node},
		IPAddresses: []net.IP{address.AsSlice()},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
}

// HasSigned reports whether the file starts with a certificate of this CA's.
func (a Authority) HasSigned(path string) bool {
	chain, err := certutil.CertsFromFile(path)
	return err == nil && chain[0].CheckSignatureFrom(a.pair.Leaf) == nil
}

func (a Authority) issue(template *x509.Certificate) ([]byte, error) {
	// RSA, like kubeadm's: Azure does not say that its health probes take anything else.
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	certificate, err := a.sign(template, key.Public())
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return append(certificate, keyPEM...), err
}

func (a Authority) sign(template *x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	const clockSkew = 5 * time.Minute
	template.NotBefore, template.NotAfter = time.Now().Add(-clockSkew), time.Now().Add(a.Lifetime)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, a.pair.Leaf, key, a.pair.PrivateKey)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}

// IsCurrent reports whether the file holds a certificate that has not expired, and its key.
func IsCurrent(credentialPath string) bool {
	credential, err := os.ReadFile(credentialPath)
	if err != nil {
		return false
	}
	pair, err := tls.X509KeyPair(credential, credential)
	return err == nil && time.Now().Before(pair.Leaf.NotAfter)
}

// ParseKey reads a private key in PEM.
func ParseKey(keyPEM []byte) (crypto.Signer, error) {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, fmt.Errorf("a %T cannot sign", key)
	}
	return signer, nil
}

// publicKeyPEM returns the public half of a private key.
func publicKeyPEM(keyPEM []byte) ([]byte, error) {
	key, err := ParseKey(keyPEM)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}
