package subscription

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/golang-jwt/jwt/v5"
)

// SignIn gets a token for Resource Manager from Pulumi's provider. The provider signs in anew each time, which fails once
// an OIDC token has expired, so a [Client] keeps the token for as long as it lasts.
type SignIn func() (string, error)

// GetToken makes it an [azcore.TokenCredential].
func (s SignIn) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := s()
	if err != nil {
		return azcore.AccessToken{}, fmt.Errorf("the Azure provider cannot sign in: %w", err)
	}
	if token == "" {
		return azcore.AccessToken{}, errors.New("the Azure provider gave no token")
	}
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err == nil && claims.ExpiresAt != nil {
		return azcore.AccessToken{Token: token, ExpiresOn: claims.ExpiresAt.Time}, nil
	}
	// Entra ID does not promise a token that can be read. Such a one is renewed often, and serves on while that fails.
	now := time.Now()
	return azcore.AccessToken{Token: token, RefreshOn: now.Add(time.Minute), ExpiresOn: now.Add(24 * time.Hour)}, nil
}
