package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// RegistryUser goes with a [RegistryPassword].
const RegistryUser = "00000000-0000-0000-0000-000000000000"

// RegistryPassword exchanges an identity's token for one that a container registry takes for three hours.
func RegistryPassword(ctx context.Context, identity azcore.TokenCredential, tenantID, host string) (string, error) {
	// Unlike one for Resource Manager, this token is of no use elsewhere.
	token, err := identity.GetToken(ctx, policy.TokenRequestOptions{
		Scopes: []string{"https://containerregistry.azure.net/.default"},
	})
	if err != nil {
		return "", err
	}
	form := url.Values{"grant_type": {"access_token"}, "service": {host}, "tenant": {tenantID}, "access_token": {token.Token}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+host+"/oauth2/exchange",
		strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 500)) // The status is worth reporting without it.
		return "", fmt.Errorf("%s answered %s: %s", request.URL, response.Status, reason)
	}
	var answer struct {
		Token string `json:"refresh_token"`
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Token, err
}
