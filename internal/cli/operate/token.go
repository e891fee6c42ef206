package operate

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// sharedTokens lets all clients use one token. Azure's CLI would be started for each.
type sharedTokens struct {
	source azcore.TokenCredential

	mutex   sync.Mutex
	byScope map[string]azcore.AccessToken
}

func shareTokens(source azcore.TokenCredential) *sharedTokens {
	return &sharedTokens{source: source, byScope: map[string]azcore.AccessToken{}}
}

func (s *sharedTokens) GetToken(ctx context.Context, request policy.TokenRequestOptions) (azcore.AccessToken, error) {
	// This is when a client asks for a new one.
	const renewBefore = 5 * time.Minute
	s.mutex.Lock()
	defer s.mutex.Unlock()
	scope := request.TenantID + " " + strings.Join(request.Scopes, " ")
	// Claims come from a refusal of the token that is kept.
	if kept := s.byScope[scope]; request.Claims == "" && time.Until(kept.ExpiresOn) > renewBefore {
		return kept, nil
	}
	token, err := s.source.GetToken(ctx, request)
	s.byScope[scope] = token
	return token, err
}
