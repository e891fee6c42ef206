package retry

import (
	"errors"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// IsTransient reports whether a call to Azure is worth repeating. It is what Azure's SDK repeats by itself, and what
// Pulumi's provider adds: a write that has met another.
func IsTransient(response *http.Response, err error) bool {
	if err != nil {
		return true
	}
	if response.StatusCode == http.StatusConflict {
		refusal, ok := errors.AsType[*azcore.ResponseError](runtime.NewResponseError(response))
		return ok && refusal.ErrorCode == "AnotherOperationInProgress"
	}
	return runtime.HasStatusCode(response, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
}
