package plugin

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, text string) (parsed object) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &parsed))
	return parsed
}

func TestInputsAreNestedAsAzureWantsThem(t *testing.T) {
	inputs := parse(t, `{"location": "a", "probes": [{"name": "p", "port": 80}]}`)
	body, err := nest(inputs, azureTypes["network:LoadBalancer"].model)
	require.NoError(t, err)
	assert.Equal(t,
		parse(t, `{"location": "a", "properties": {"probes": [{"name": "p", "properties": {"port": 80}}]}}`), body)
	assert.Equal(t, inputs, toPulumi(body))

	_, err = nest(parse(t, `{"probes": [{"prot": 80}]}`), azureTypes["network:LoadBalancer"].model)
	assert.ErrorContains(t, err, `no property "prot"`)
}

func TestARefreshFoldsOnlyWhatChanged(t *testing.T) {
	assert.Equal(t, parse(t, `{"sku": {"capacity": 7}, "customData": "unread", "tags": {"new": "b"}}`), fold(
		parse(t, `{"sku": {"capacity": 3}, "customData": "unread", "tags": {"old": "a"}}`),
		parse(t, `{"sku": {"capacity": 3, "tier": "Standard"}, "etag": "1", "tags": {"old": "a"}}`),
		parse(t, `{"sku": {"capacity": 7, "tier": "Standard"}, "etag": "2", "tags": {"new": "b"}}`),
	))
}
