package operate

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// numberedTokens last an hour.
type numberedTokens struct{ issued int }

func (n *numberedTokens) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	n.issued++
	return azcore.AccessToken{Token: fmt.Sprint(n.issued), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func TestATokenIsSharedUntilItIsOldOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := shareTokens(&numberedTokens{})
		get := func(scope, claims string) string {
			token, err := shared.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{scope}, Claims: claims})
			require.NoError(t, err)
			return token.Token
		}
		assert.Equal(t, []string{"1", "1", "2", "3", "3"}, []string{get("a", ""), get("a", ""), get("b", ""), get("a", "more"), get("a", "")})
		time.Sleep(56 * time.Minute)
		assert.Equal(t, "4", get("a", ""))
	})
}
