package join

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Trust decides whether a certificate is that of Azure's metadata service.
type Trust struct {
	// Roots are the public CAs; nil means the machine's own.
	Roots *x509.CertPool
	// Fetch downloads an intermediate certificate. Azure encloses none and changes them without notice.
	Fetch func(ctx context.Context, url string) ([]byte, error)

	mutex   sync.Mutex
	issuers map[string]*x509.Certificate
}

// The caller chooses the issuer URL, so only these domains are fetched from.
var issuerDomains = []string{"microsoft.com", "digicert.com"}

func within(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }

func (t *Trust) check(ctx context.Context, signer *x509.Certificate, enclosed []*x509.Certificate) error {
	const signerDomain, maxFetches = "metadata.azure.com", 3
	if !slices.ContainsFunc(signer.DNSNames, func(name string) bool { return within(name, signerDomain) }) {
		return fmt.Errorf("the document's signer is %q, not %s", signer.DNSNames, signerDomain)
	}
	options := x509.VerifyOptions{
		Roots:         t.Roots,
		Intermediates: x509.NewCertPool(),
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	for _, certificate := range enclosed {
		options.Intermediates.AddCert(certificate)
	}
	for top, fetches := signer, 0; ; fetches++ {
		_, err := signer.Verify(options)
		if err == nil {
			return nil
		}
		if fetches == maxFetches || len(top.IssuingCertificateURL) == 0 {
			return fmt.Errorf("the document's signer is not trusted: %w", err)
		}
		if top, err = t.anyIssuer(ctx, top.IssuingCertificateURL); err != nil {
			return fmt.Errorf("the document's signer is not trusted: %w", err)
		}
		options.Intermediates.AddCert(top)
	}
}

// anyIssuer asks all the places that a certificate names at once, since Microsoft's first host has refused clients before.
func (t *Trust) anyIssuer(ctx context.Context, addresses []string) (_ *x509.Certificate, failures error) {
	const mostAddresses, mostKept = 3, 64
	addresses = addresses[:min(len(addresses), mostAddresses)]
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, address := range addresses {
		if known := t.issuers[address]; known != nil {
			return known, nil
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	type answer struct {
		address string
		issuer  *x509.Certificate
		err     error
	}
	answers := make(chan answer, len(addresses))
	for _, address := range addresses {
		go func() {
			issuer, err := t.fetchIssuer(ctx, address)
			answers <- answer{address, issuer, err}
		}()
	}
	for range addresses {
		next := <-answers
		if next.err == nil {
			if t.issuers == nil || len(t.issuers) >= mostKept {
				t.issuers = map[string]*x509.Certificate{}
			}
			t.issuers[next.address] = next.issuer
			return next.issuer, nil
		}
		failures = errors.Join(failures, next.err)
	}
	return nil, failures
}

func (t *Trust) fetchIssuer(ctx context.Context, address string) (*x509.Certificate, error) {
	parsed, err := url.Parse(address)
	if err != nil || !slices.ContainsFunc(issuerDomains, func(domain string) bool {
		return within(parsed.Host, domain)
	}) {
		return nil, fmt.Errorf("its issuer is at %q, which is not a host of Azure's CAs", address)
	}
	der, err := t.Fetch(ctx, address)
	if err != nil {
		return nil, err
	}
	issuer, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return issuer, nil
}
