package spec

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// Proxy is the HTTP proxy through which nodes and the control plane reach the internet. Your own pods are not told of it.
type Proxy struct {
	// URL is its scheme, host and port, such as http://proxy.corp:3128. It takes no password.
	URL string `json:"url"`
	// NoProxy has further host names, domains such as .corp, addresses and CIDRs to reach directly. The cluster's own,
	// and all private CIDRs, are added to them.
	NoProxy []string `json:"noProxy"`
}

var proxyPattern = regexp.MustCompile(`^https?://[A-Za-z0-9.-]+(:\d{1,5})?/?$`)

func (p Proxy) check(at place) {
	switch {
	case strings.Contains(p.URL, "@"):
		at.key("url").refuse("", "every node's boot data would have this password; have the proxy admit the nodes by address")
	case p.URL == "" && len(p.NoProxy) == 0:
	case !proxyPattern.MatchString(p.URL):
		at.key("url").refuse(p.URL, "give a scheme, a host and a port, such as http://proxy.corp:3128")
	}
	for i, entry := range p.NoProxy {
		if _, err := netip.ParsePrefix(entry); err != nil && !isDomain(strings.TrimPrefix(strings.ToLower(entry), ".")) {
			at.key("noProxy").index(i).refuse(entry, "give one host name, domain, address or range, such as .corp")
		}
	}
}

func checkTrustedCAs(at place, bundles []string) {
	const mostBytes = 32 << 10 // They share the 64 KB of a machine's custom data.
	if size := len(strings.Join(bundles, "")); size > mostBytes {
		at.refuse(fmt.Sprint(size, " bytes"), "give at most 32 KB, and only your own root CAs")
	}
	for i, bundle := range bundles {
		// The value stays out of the message, since it may be a key.
		if bundle == scalar.Secret {
			at.index(i).refuse(bundle, "give certificates in PEM")
		} else if !hasOnlyCertificates(bundle) {
			at.index(i).refuse("", "give certificates in PEM, from -----BEGIN CERTIFICATE----- on, and no key")
		}
	}
}

func hasOnlyCertificates(bundle string) bool {
	var found int
	for block, rest := pem.Decode([]byte(bundle)); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err != nil || block.Type != "CERTIFICATE" {
			return false
		}
		found++
	}
	return found > 0 && found == strings.Count(bundle, "-----BEGIN")
}

// ValidatePool checks that a resolved pool can take these settings.
func (c Common) ValidatePool(name string, pool NodePool) error {
	_, err := resolved(pool, "nodePools", func(pool *NodePool, at place) { c.checkPool(at.key(name), *pool) })
	return err
}

func (c Common) checkPool(at place, pool NodePool) {
	if pool.OS == Windows && (c.Proxy.URL != "" || len(c.TrustedCAs) > 0) {
		at.key("os").refuse(string(pool.OS), "Windows pools take neither proxy nor trustedCAs; remove those, or use linux")
	}
}
