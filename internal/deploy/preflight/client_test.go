package preflight

import (
	"strconv"
	"testing"
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// numberedTokens is a provider whose tokens count the calls.
type numberedTokens struct {
	pulumi.MockResourceMonitor
	calls int
}

func (n *numberedTokens) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	n.calls++
	return resource.PropertyMap{"token": resource.NewProperty(strconv.Itoa(n.calls))}, nil
}

func TestATokenIsUsedForAMinute(t *testing.T) {
	ctx, err := pulumi.NewContext(t.Context(), pulumi.RunInfo{Project: "project", Stack: "stack", Mocks: &numberedTokens{}})
	require.NoError(t, err)
	checks := &Checker{Run: ctx, Caller: &authorization.GetClientConfigResult{}}
	var tokens []string
	for _, passed := range []time.Duration{50 * time.Second, 20 * time.Second, 0} {
		client, err := checks.Client()
		require.NoError(t, err)
		tokens = append(tokens, client.Token)
		last := checks.token.Load()
		last.received = last.received.Add(-passed)
	}
	assert.Equal(t, []string{"1", "1", "2"}, tokens)
}
