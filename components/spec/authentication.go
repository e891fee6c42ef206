package spec

import (
	"crypto/x509"
	"net/url"
	"slices"
	"strings"
)

// Authentication says how people sign in. The administrator's certificate always works.
type Authentication struct {
	// JWT lists the trusted issuers. The output userKubeconfig signs in with the first.
	JWT []JWT `json:"jwt"`
}

// JWT is an OpenID Connect issuer, such as Entra ID.
type JWT struct {
	// IssuerURL must equal the tokens' iss claim. Required.
	IssuerURL string `json:"issuerURL"`
	// Audiences are those that a token may be for. The first is the client ID that people sign in with. Required.
	Audiences []string `json:"audiences"`
	// UsernameClaim holds the user's name. Default: sub.
	UsernameClaim string `json:"usernameClaim"`
	// GroupsClaim holds the user's groups.
	GroupsClaim string `json:"groupsClaim"`
	// Prefix starts users' and groups' names, so that the issuer cannot name one of the cluster's own. Default: oidc:.
	Prefix string `json:"prefix"`
	// CertificateAuthority is a certificate in PEM, for an issuer that no public CA vouches for.
	CertificateAuthority string `json:"certificateAuthority"`
}

func (a *Authentication) resolve(at place) {
	const mostIssuers = 64
	at = at.key("jwt")
	if len(a.JWT) > mostIssuers {
		at.refuse("", "list at most 64 issuers")
	}
	a.JWT = slices.Clone(a.JWT)
	for i := range a.JWT {
		issuer := &a.JWT[i]
		issuer.resolve(at.index(i))
		if slices.ContainsFunc(a.JWT[:i], func(earlier JWT) bool { return earlier.IssuerURL == issuer.IssuerURL }) {
			at.index(i).key("issuerURL").refuse(issuer.IssuerURL, "list each issuer once")
		}
	}
}

func (j *JWT) resolve(at place) {
	if parsed, err := url.Parse(j.IssuerURL); err == nil && parsed.User != nil {
		at.key("issuerURL").refuse("", "every node can read this URL; remove the credentials from it")
	} else if err != nil || parsed.Scheme != "https" || parsed.Host == "" || strings.ContainsAny(j.IssuerURL, "?# ") {
		at.key("issuerURL").refuse(j.IssuerURL,
			"give an https URL with no query, such as https://login.microsoftonline.com/TENANT/v2.0")
	}
	if len(j.Audiences) == 0 {
		at.key("audiences").refuse("", "list the client ID that the tokens are for")
	}
	for i, audience := range j.Audiences {
		if audience == "" || slices.Contains(j.Audiences[:i], audience) {
			at.key("audiences").index(i).refuse(audience, "list each audience once, and none that is empty")
		}
	}
	defaultTo(&j.UsernameClaim, "sub")
	defaultTo(&j.Prefix, "oidc:")
	if slices.ContainsFunc([]string{"system:", "kubeadm:", "lazuli:", "lazuli-", "kube-", "kubernetes-"},
		func(own string) bool {
			return strings.HasPrefix(own, j.Prefix) || strings.HasPrefix(j.Prefix, own)
		}) {
		at.key("prefix").refuse(j.Prefix,
			"with this the issuer could name the cluster's own users or groups; use one such as oidc:")
	}
	if strings.Contains(j.CertificateAuthority, "PRIVATE KEY") {
		at.key("certificateAuthority").refuse("", "this holds a private key; give the certificate alone")
	} else if j.CertificateAuthority != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(j.CertificateAuthority)) {
		at.key("certificateAuthority").refuse(j.CertificateAuthority, "give the certificate itself, in PEM")
	}
}
