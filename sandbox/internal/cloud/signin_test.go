package cloud

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// send posts a form, or with none gets the URL.
func send(t *testing.T, to http.Handler, address, bearer string, form url.Values) (status int, body map[string]any) {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, strings.NewReader(form.Encode()))
	if request.Header.Set("Authorization", "Bearer "+bearer); form != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	answer := httptest.NewRecorder()
	to.ServeHTTP(answer, request)
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &body))
	return answer.Code, body
}

func TestEntraChecksEachClaimAndThePublishedKey(t *testing.T) {
	const issuer, audience = "https://issuer.example/a/", "api://AzureADTokenExchange"
	c := estate(t)
	c.must(http.MethodPut, user+"/federatedIdentityCredentials/shop",
		fmt.Sprintf(`"properties": {"issuer": %q, "subject": "shop", "audiences": [%q]}`, issuer, audience))
	published, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	other, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	entra := Entra{Cloud: c.Cloud, Internet: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{
			issuer + ".well-known/openid-configuration": fmt.Sprintf(`{"issuer": %q, "jwks_uri": %q}`, issuer, issuer+"keys"),
			issuer + "keys": fmt.Sprintf(`{"keys": [{"kid": "1", "kty": "RSA", "e": "AQAB", "n": %q}]}`,
				base64.RawURLEncoding.EncodeToString(published.N.Bytes())),
		}[r.URL.String()])
	})}
	for _, each := range []struct {
		want, issuer, subject, audience string
		key                             *rsa.PrivateKey
		lifetime                        time.Duration
	}{
		{"access_token", issuer, "shop", audience, published, time.Hour},
		{"AADSTS700211", strings.TrimSuffix(issuer, "/"), "shop", audience, published, time.Hour},
		{"AADSTS700213", issuer, "Shop", audience, published, time.Hour},
		{"AADSTS700212", issuer, "shop", issuer, published, time.Hour},
		{"signature is invalid", issuer, "shop", audience, other, time.Hour},
		{"expired", issuer, "shop", audience, published, -time.Hour},
	} {
		token := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
			"iss": each.issuer, "sub": each.subject, "aud": each.audience, "exp": time.Now().Add(each.lifetime).Unix(),
		})
		token.Header["kid"] = "1"
		assertion, err := token.SignedString(each.key)
		require.NoError(t, err)
		_, answer := send(t, entra, "https://"+EntraHost+"/"+TenantID+"/oauth2/v2.0/token", "", url.Values{
			"grant_type": {"client_credentials"}, "scope": {"https://storage.azure.com/.default"},
			"client_id":        {at(c.must(http.MethodGet, user, ""), "properties.clientId").(string)},
			"client_assertion": {assertion}, "client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
		})
		assert.Contains(t, fmt.Sprint(answer), each.want)
	}
}

func TestARegistryTakesTheExchangeAndTheRole(t *testing.T) {
	const id, host = group + "/providers/" + registryType + "/shopimages", "shopimages" + RegistryDomain
	c := estate(t)
	c.RoleDelay = 0
	c.must(http.MethodPut, id, located(`"sku": {"name": "Basic"}`))
	registry := Registries{Cloud: c.Cloud, Images: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "{}")
	})}
	identity := principal{id: at(c.must(http.MethodGet, user, ""), "properties.principalId").(string)}
	pull := func(audience, repository string) int {
		own, _ := c.issueToken(identity, audience)
		_, exchanged := send(t, registry, "https://"+host+"/oauth2/exchange", "",
			url.Values{"grant_type": {"access_token"}, "service": {host}, "access_token": {own}})
		_, granted := send(t, registry, "https://"+host+"/oauth2/token", "", url.Values{
			"grant_type": {"refresh_token"}, "service": {host}, "scope": {"repository:shop:pull"},
			"refresh_token": {fmt.Sprint(exchanged["refresh_token"])},
		})
		status, _ := send(t, registry, "https://"+host+"/v2/"+repository+"/manifests/1", fmt.Sprint(granted["access_token"]), nil)
		return status
	}
	assert.Equal(t, http.StatusUnauthorized, pull(registryAudiences[0], "shop"))
	c.must(http.MethodPut, id+"/providers/Microsoft.Authorization/roleAssignments/00000000-0000-4000-8000-000000000001",
		fmt.Sprintf(`"properties": {"principalId": %q, "principalType": "ServicePrincipal", "roleDefinitionId": %q}`,
			identity.id, subscription+"/providers/"+roleDefinitionType+"/7f951dda-4ed3-4680-a7ca-43fe172d538d"))
	assert.Equal(t, http.StatusOK, pull(registryAudiences[0], "shop"))
	assert.Equal(t, http.StatusUnauthorized, pull(registryAudiences[0], "another"))
	assert.Equal(t, http.StatusUnauthorized, pull(storageAudiences[0], "shop"))
}
