package join

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/smallstep/pkcs7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
)

type signer struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

// issue makes a CA or, given a host, a leaf. Without a parent it signs itself.
func issue(t testing.TB, parent *signer, host, issuerURL string) *signer {
	t.Helper()
	made := &signer{key: newKey(t), certificate: &x509.Certificate{
		Subject:               pkix.Name{CommonName: rand.Text()},
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  host == "",
		BasicConstraintsValid: true,
	}}
	if host != "" {
		made.certificate.DNSNames, made.certificate.IssuingCertificateURL = []string{host}, []string{issuerURL}
	}
	if parent == nil {
		parent = made
	}
	der, err := x509.CreateCertificate(rand.Reader, made.certificate, parent.certificate, made.key.Public(), parent.key)
	require.NoError(t, err)
	made.certificate, err = x509.ParseCertificate(der)
	require.NoError(t, err)
	return made
}

func clusterAuthority(t *testing.T) pki.Authority {
	t.Helper()
	ca, base := issue(t, nil, "", ""), filepath.Join(t.TempDir(), "ca")
	certificate, certificateErr := certutil.EncodeCertificates(ca.certificate)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(ca.key)
	require.NoError(t, errors.Join(certificateErr, keyErr, os.WriteFile(base+".crt", certificate, 0o600),
		os.WriteFile(base+".key", key, 0o600)))
	authority, err := pki.LoadAuthority(base, time.Hour)
	require.NoError(t, err)
	return authority
}

// attempt is a join that succeeds unless a test changes it.
type attempt struct {
	document document
	signer   *signer
	tamper   func(signed []byte) []byte
	body     []byte
	nameErr  error
}

func TestJoin(t *testing.T) {
	const issuerURL, layout = "http://www.microsoft.com/pkiops/issuer.crt", "01/02/06 15:04:05 -0000"
	root := issue(t, nil, "", "")
	intermediate := issue(t, root, "", "")
	roots := x509.NewCertPool()
	roots.AddCert(root.certificate)
	stamp := func(offset time.Duration) string { return time.Now().UTC().Add(offset).Format(layout) }

	for refusal, change := range map[string]func(*attempt){
		"": func(*attempt) {},
		"signature is wrong": func(a *attempt) {
			a.tamper = func(signed []byte) []byte { return bytes.Replace(signed, []byte("vm-1"), []byte("vm-2"), 1) }
		},
		"not PKCS #7":                 func(a *attempt) { a.tamper = func([]byte) []byte { return []byte("hello") } },
		"signer is not trusted: x509": func(a *attempt) { a.signer = issue(t, nil, "metadata.azure.com", issuerURL) },
		"not metadata.azure.com": func(a *attempt) {
			a.signer = issue(t, intermediate, "notmetadata.azure.com", issuerURL)
		},
		"not a host of Azure's CAs": func(a *attempt) {
			a.signer = issue(t, intermediate, "metadata.azure.com", "http://example.test/a")
		},
		"made for another key":          func(a *attempt) { a.document.Nonce = "0000000000" },
		"stale":                         func(a *attempt) { a.document.TimeStamp.ExpiresOn = stamp(-time.Hour) },
		"another subscription":          func(a *attempt) { a.document.SubscriptionID = "theirs" },
		"no such instance":              func(a *attempt) { a.document.VMID = "vm-9" },
		"not that of the attested VM":   func(a *attempt) { a.document.VMID = "vm-2" },
		"a live node is already named":  func(a *attempt) { a.nameErr = errors.New("a live node is already named one") },
		"the request is malformed":      func(a *attempt) { a.body = []byte("{") },
		"certificate request is malfor": func(a *attempt) { a.body = []byte("{}") },
		"request body too large": func(a *attempt) {
			a.body = append([]byte(`{"csr":"`), bytes.Repeat([]byte("A"), maxBody)...)
		},
	} {
		t.Run(refusal, func(t *testing.T) {
			key := newKey(t)
			publicKey, err := x509.MarshalPKIXPublicKey(key.Public())
			require.NoError(t, err)
			a := attempt{
				signer: issue(t, intermediate, "westeurope.metadata.azure.com", issuerURL),
				tamper: func(signed []byte) []byte { return signed },
			}
			a.document.VMID, a.document.SubscriptionID, a.document.Nonce = "vm-1", "ours", nonceFor(publicKey)
			a.document.TimeStamp.CreatedOn, a.document.TimeStamp.ExpiresOn = stamp(-2*time.Hour), stamp(time.Hour)
			change(&a)

			handler := Server{
				SubscriptionID: "OURS", Authority: clusterAuthority(t),
				Trust: &Trust{
					Roots: roots,
					Fetch: func(context.Context, string) ([]byte, error) { return intermediate.certificate.Raw, nil },
				},
				ClaimName: func(context.Context, azure.Machine) error { return a.nameErr },
				Workers: &azure.Directory{List: func(context.Context) ([]azure.Machine, error) {
					return []azure.Machine{
						{Name: "one", VMID: "vm-1", Address: netip.MustParseAddr("192.0.2.1")},
						{Name: "two", VMID: "vm-2", Address: netip.MustParseAddr("192.0.2.2")},
					}, nil
				}},
			}.Handler()
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer,
				httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, bytes.NewReader(a.request(t, key))))

			if refusal != "" {
				assert.Equal(t, http.StatusForbidden, answer.Code)
				assert.Contains(t, answer.Body.String(), refusal)
				return
			}
			block, _ := pem.Decode(answer.Body.Bytes())
			require.NotNil(t, block, answer.Body.String())
			certificate, err := x509.ParseCertificate(block.Bytes)
			require.NoError(t, err)
			assert.Equal(t, "CN=system:node:one,O=system:nodes", certificate.Subject.String(),
				"the name that was asked for must not count")
			assert.True(t, key.PublicKey.Equal(certificate.PublicKey))
		})
	}
}

func (a attempt) request(t testing.TB, key *ecdsa.PrivateKey) []byte {
	t.Helper()
	if a.body != nil {
		return a.body
	}
	content, err := json.Marshal(a.document)
	require.NoError(t, err)
	signed, err := pkcs7.NewSignedData(content)
	require.NoError(t, err)
	signed.SetDigestAlgorithm(pkcs7.OIDDigestAlgorithmSHA256)
	require.NoError(t, signed.AddSigner(a.signer.certificate, a.signer.key, pkcs7.SignerInfoConfig{}))
	signature, err := signed.Finish()
	require.NoError(t, err)
	csr, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{
		Subject: pkix.Name{Organization: []string{"system:masters"}},
	}, key)
	require.NoError(t, err)
	body, err := json.Marshal(request{CSR: csr, Document: a.tamper(signature)})
	require.NoError(t, err)
	return body
}
