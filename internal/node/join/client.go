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
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Client is a worker's side of the join.
type Client struct {
	// URL is the join service's, without a path.
	URL       string
	ClusterCA *x509.CertPool
	// From is the address to call from, or nil for the machine's own.
	From net.Addr
	// Attest returns this machine's attested document.
	Attest func(ctx context.Context, nonce string) ([]byte, error)
}

// Join has key certified, and waits for a control plane that is not up yet, as on a first update.
func (c Client) Join(ctx context.Context, key crypto.Signer) (certificate []byte, err error) {
	if err := retry.Poll(ctx, 30*time.Minute, func() error { return c.reach(ctx) }); err != nil {
		return nil, err
	}
	err = retry.Patiently(ctx, 8*time.Minute, func() (err error) {
		certificate, err = c.Certificate(ctx, key)
		return err
	})
	return certificate, err
}

// reach fails soon unless the join service is up. A load balancer with no backend drops connections, and TCP would
// retry ever more slowly.
func (c Client) reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	connection, err := c.dial(ctx, "tcp", strings.TrimPrefix(c.URL, "https://"))
	if err != nil {
		return fmt.Errorf("the control plane does not answer at %s", c.URL)
	}
	return connection.Close()
}

func (c Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{LocalAddr: c.From}).DialContext(ctx, network, address)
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
	client := http.Client{
		Timeout: time.Minute,
		Transport: &http.Transport{
			TLSClientConfig:   &tls.Config{RootCAs: c.ClusterCA, MinVersion: tls.VersionTLS13},
			DisableKeepAlives: true,
			DialContext:       c.dial,
		},
	}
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
