package cloud

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEndpointsAreListedWithoutSigningIn(t *testing.T) {
	c, answer := estate(t), httptest.NewRecorder()
	c.ServeManagement(answer,
		httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metadata/endpoints?api-version=2019-05-01",
			http.NoBody))
	var clouds []struct{ Name, ResourceManager string }
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &clouds), answer.Body.String())
	assert.Equal(t, []struct{ Name, ResourceManager string }{{"AzureCloud", "https://management.azure.com/"}}, clouds)

	_, code := c.call(http.MethodGet, "/metadata/endpoints", "")
	assert.Equal(t, "SandboxUnsupported", code)
}
