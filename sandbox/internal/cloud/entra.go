package cloud

import (
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/golang-jwt/jwt/v5"
)

// EntraHost is where workloads sign in.
const EntraHost = "login.microsoftonline.com"

const federationType = "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials"

func defineFederations() {
	define(federationType, rules[armmsi.FederatedIdentityCredential]{
		name:   regexp.MustCompile(`^[a-zA-Z0-9][\w-]{2,119}$`),
		global: true,
		admit:  admitFederation,
	})
}

func admitFederation(c *change, _, credential *armmsi.FederatedIdentityCredential) error {
	const most = 20
	given := ensure(&credential.Properties)
	others := slices.DeleteFunc(all[armmsi.FederatedIdentityCredential](c.Cloud, parentID(*credential.ID)),
		func(other *armmsi.FederatedIdentityCredential) bool { return sameID(other.ID, credential.ID) })
	if !strings.HasPrefix(value(given.Issuer), "https://") || value(given.Subject) == "" || len(given.Audiences) != 1 {
		return invalid("BadRequest", "A federated credential needs an HTTPS issuer, a subject and exactly one audience.")
	}
	if len(others) >= most {
		return invalid("BadRequest", "An identity has at most %d federated credentials.", most)
	}
	for _, other := range others {
		if *other.Properties.Issuer == *given.Issuer && *other.Properties.Subject == *given.Subject {
			return invalid("BadRequest", "The issuer and subject combination already exists for this identity.")
		}
	}
	return nil
}

// Entra exchanges other issuers' tokens for those of managed identities.
type Entra struct {
	Cloud *Cloud
	// Internet serves what issuers publish, to a caller who has not signed in.
	Internet http.Handler
}

func (e Entra) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const tenant = "https://" + EntraHost + "/" + TenantID
	var answer document
	var err error
	switch "https://" + EntraHost + r.URL.Path {
	case tenant + "/v2.0/.well-known/openid-configuration":
		answer = document{
			"issuer":                 tenant + "/v2.0",
			"authorization_endpoint": tenant + "/oauth2/v2.0/authorize",
			"token_endpoint":         tenant + "/oauth2/v2.0/token",
		}
	case tenant + "/oauth2/v2.0/token":
		answer, err = e.exchange(r)
	case "https://" + EntraHost + "/common/discovery/instance":
		answer = document{"tenant_discovery_endpoint": tenant + "/v2.0/.well-known/openid-configuration"}
	default:
		err = invalid("AADSTS90002", "Tenant not found.")
	}
	if err != nil {
		refusal := asError(err)
		description := refusal.Code + ": " + refusal.Message
		writeJSON(w, refusal.Status, document{"error": "invalid_client", "error_description": description})
		return
	}
	writeJSON(w, http.StatusOK, answer)
}

func (e Entra) exchange(r *http.Request) (document, error) {
	scopes := strings.Fields(r.PostFormValue("scope"))
	scope := slices.IndexFunc(scopes, func(scope string) bool { return strings.HasSuffix(scope, "/.default") })
	if r.PostFormValue("grant_type") != "client_credentials" || scope < 0 ||
		r.PostFormValue("client_assertion_type") != "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" {
		return nil, unsupported("sign-ins other than with a client assertion, for a scope that ends in /.default")
	}
	var principalID string
	var claims jwt.RegisteredClaims
	var unmatched error
	_, err := jwt.ParseWithClaims(r.PostFormValue("client_assertion"), &claims, func(token *jwt.Token) (any, error) {
		if principalID, unmatched = e.Cloud.federated(r.PostFormValue("client_id"), claims); unmatched != nil {
			return nil, unmatched
		}
		return e.publishedKey(r, claims.Issuer, fmt.Sprint(token.Header["kid"]))
	}, jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired())
	if unmatched != nil {
		return nil, unmatched
	}
	if err != nil {
		return nil, refuse(http.StatusUnauthorized, "AADSTS700027", "The client assertion is not valid: %v.", err)
	}
	e.Cloud.mutex.Lock()
	defer e.Cloud.mutex.Unlock()
	token, expires := e.Cloud.issueToken(principal{id: principalID}, strings.TrimSuffix(scopes[scope], "/.default"))
	return document{"token_type": "Bearer", "access_token": token, "expires_in": int(time.Until(expires).Seconds())}, nil
}

// federated returns the principal ID of an identity that trusts these claims. Each must match to the letter.
func (c *Cloud) federated(clientID string, claims jwt.RegisteredClaims) (string, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	identities := all[armmsi.Identity](c, subscription)
	i := slices.IndexFunc(identities, func(identity *armmsi.Identity) bool { return *identity.Properties.ClientID == clientID })
	if i < 0 {
		return "", invalid("AADSTS700016", "No application has the identifier '%s'.", clientID)
	}
	type trust = *armmsi.FederatedIdentityCredential
	trusts := all[armmsi.FederatedIdentityCredential](c, *identities[i].ID)
	for _, check := range []struct {
		code, claim string
		differs     func(trust) bool
	}{
		{"AADSTS700211", "issuer", func(t trust) bool { return *t.Properties.Issuer != claims.Issuer }},
		{"AADSTS700213", "subject", func(t trust) bool { return *t.Properties.Subject != claims.Subject }},
		{"AADSTS700212", "audience", func(t trust) bool {
			return !slices.Equal(values(t.Properties.Audiences...), claims.Audience)
		}},
	} {
		if trusts = slices.DeleteFunc(trusts, check.differs); len(trusts) == 0 {
			return "", refuse(http.StatusUnauthorized, check.code,
				"No matching federated identity record found for the presented assertion's %s.", check.claim)
		}
	}
	return *identities[i].Properties.PrincipalID, nil
}

func (e Entra) publishedKey(r *http.Request, issuer, id string) (*rsa.PublicKey, error) {
	fetch := func(url string, document any) error {
		request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		answer := httptest.NewRecorder()
		if e.Internet.ServeHTTP(answer, request); answer.Code != http.StatusOK || request.URL.Scheme != "https" {
			return fmt.Errorf("%s answered %d", url, answer.Code)
		}
		return json.Unmarshal(answer.Body.Bytes(), document)
	}
	var discovery struct {
		Issuer string
		Keys   string `json:"jwks_uri"`
	}
	var set struct {
		Keys []struct{ Kid, Kty, N, E string }
	}
	if err := fetch(strings.TrimSuffix(issuer, "/")+"/.well-known/openid-configuration", &discovery); err != nil {
		return nil, err
	}
	if discovery.Issuer != issuer {
		return nil, fmt.Errorf("the discovery document is that of %q", discovery.Issuer)
	}
	if err := fetch(discovery.Keys, &set); err != nil {
		return nil, err
	}
	number := func(text string) *big.Int {
		content, _ := base64.RawURLEncoding.DecodeString(text) // A wrong key verifies nothing.
		return new(big.Int).SetBytes(content)
	}
	for _, key := range set.Keys {
		if key.Kid == id && key.Kty == "RSA" {
			return &rsa.PublicKey{N: number(key.N), E: int(number(key.E).Int64())}, nil
		}
	}
	return nil, fmt.Errorf("the issuer publishes no RSA key with the ID %s", id)
}
