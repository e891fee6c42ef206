package site

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"strings"
	"sync"
	"time"

	"github.com/smallstep/pkcs7"
)

// As on Azure, the attested document's signer comes without its two issuers. Each certificate names two places to
// fetch its own from, and the first refuses.
const (
	refusingIssuers = "http://www.microsoft.com/pkiops/certs/"
	servedIssuers   = "http://caissuers.microsoft.com/pkiops/certs/"
)

func issuerFile(issuer *x509.Certificate) string {
	return strings.ReplaceAll(issuer.Subject.CommonName, " ", "-") + ".crt"
}

// Authority stands in for the public CAs. Only one sandbox's machines trust it.
type Authority struct {
	root, privateRoot, attester *tls.Certificate
	// issuers are the intermediate certificates, by their URLs.
	issuers map[string][]byte
	key     *rsa.PrivateKey
	servers sync.Map
}

// NewAuthority makes a new root.
func NewAuthority() (a *Authority, err error) {
	a = &Authority{issuers: map[string][]byte{}}
	if a.root, err = newCA("Lazuli sandbox root", nil); err != nil {
		return nil, err
	}
	if a.privateRoot, err = newCA("Lazuli sandbox private root", nil); err != nil {
		return nil, err
	}
	issuer := a.root
	for _, name := range []string{"Lazuli sandbox cross-signed root", "Lazuli sandbox issuer"} {
		if issuer, err = newCA(name, issuer); err != nil {
			return nil, err
		}
		a.issuers[servedIssuers+issuerFile(issuer.Leaf)] = issuer.Leaf.Raw
	}
	if a.key, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
		return nil, err
	}
	a.attester, err = a.leaf("metadata.azure.com", issuer)
	return a, err
}

func newCA(name string, parent *tls.Certificate) (*tls.Certificate, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	return sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, key, parent)
}

func (a *Authority) leaf(host string, issuer *tls.Certificate) (*tls.Certificate, error) {
	return sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: host},
		DNSNames:    []string{host},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, a.key, issuer)
}

func sign(template *x509.Certificate, key *rsa.PrivateKey, issuer *tls.Certificate) (*tls.Certificate, error) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.IssuingCertificateURL = []string{refusingIssuers + issuerFile(issuer.Leaf), servedIssuers + issuerFile(issuer.Leaf)}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// RootPEM is what the machines trust.
func (a *Authority) RootPEM() []byte { return toPEM(a.root) }

// privateDomain has the hosts of a company with a CA of its own.
const privateDomain = ".private.test"

// PrivateRootPEM vouches for those, and nothing trusts it unless it is told to.
func (a *Authority) PrivateRootPEM() []byte { return toPEM(a.privateRoot) }

func toPEM(certificate *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Leaf.Raw})
}

// ServerCertificate vouches for whichever host a machine asks for.
func (a *Authority) ServerCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	issue, _ := a.servers.LoadOrStore(hello.ServerName, sync.OnceValues(func() (*tls.Certificate, error) {
		if strings.HasSuffix(hello.ServerName, privateDomain) {
			return a.leaf(hello.ServerName, a.privateRoot)
		}
		return a.leaf(hello.ServerName, a.root)
	}))
	return issue.(func() (*tls.Certificate, error))()
}

// Attest signs a document as the metadata service does.
func (a *Authority) Attest(content []byte) ([]byte, error) {
	signed, err := pkcs7.NewSignedData(content)
	if err != nil {
		return nil, err
	}
	signed.SetDigestAlgorithm(pkcs7.OIDDigestAlgorithmSHA256)
	if err := signed.SignWithoutAttr(a.attester.Leaf, a.key, pkcs7.SignerInfoConfig{}); err != nil {
		return nil, err
	}
	// Azure names the signature's algorithm where the digest's belongs.
	data := signed.GetSignedData()
	data.DigestAlgorithmIdentifiers[0].Algorithm = pkcs7.OIDEncryptionAlgorithmRSASHA256
	data.SignerInfos[0].DigestAlgorithm.Algorithm = pkcs7.OIDEncryptionAlgorithmRSASHA256
	return signed.Finish()
}
