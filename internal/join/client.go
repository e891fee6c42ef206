package join

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Client is a worker's side of the join.
type Client struct {
	// URL is the join service's, without a path.
	URL       string
	ClusterCA *x509.CertPool
	// Attest returns this machine's attested document.
	Attest func(ctx context.Context, nonce string) ([]byte, error)
}

// Certificate makes one attempt to have key certified, and returns the certificate in PEM.
// Retry with the same key: Azure may answer with a cached document for a while.
func (c Client) Certificate(ctx context.Context, key crypto.Signer) ([]byte, error) {
	publicKey, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	var proof request
	if proof.CSR, err = x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key); err != nil {
		return nil, err
	}
	if proof.Document, err = c.Attest(ctx, nonceFor(publicKey)); err != nil {
		return nil, err
	}
	body, err := json.Marshal(proof)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: c.ClusterCA, MinVersion: tls.VersionTLS13}, DisableKeepAlives: true,
	}}
	response, err := client.Do(post)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the control plane answered %s: %s", response.Status, bytes.TrimSpace(reply))
	}
	return reply, err
}
