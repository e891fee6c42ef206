package plugin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

// Management calls the sandbox's Resource Manager as the deployer.
type Management struct {
	options  policy.ClientOptions
	pipeline runtime.Pipeline
}

// NewManagement retries what the real provider does, as often, but with shorter pauses.
func NewManagement(h home.Home) Management {
	retried := []int{408, 429, 500, 502, 503, 504}
	options := policy.ClientOptions{
		Transport: h.Client(),
		Retry: policy.RetryOptions{
			MaxRetries: 3,
			RetryDelay: 200 * time.Millisecond,
			ShouldRetry: func(response *http.Response, err error) bool {
				if err != nil {
					return !errors.Is(err, home.ErrNotRunning)
				}
				return slices.Contains(retried, response.StatusCode) ||
					(response.StatusCode == http.StatusConflict &&
						hasCode(runtime.NewResponseError(response), "AnotherOperationInProgress"))
			},
		},
	}
	return Management{options, runtime.NewPipeline("sandbox", "v0", runtime.PipelineOptions{}, &options)}
}

// Call makes a call and waits for its end. accepted reports that Azure took it on, even if it then failed.
func (m Management) Call(
	ctx context.Context, method, pathAndQuery string, body map[string]any,
) (result map[string]any, accepted bool, err error) {
	return m.send(ctx, method, "https://"+cloud.ManagementHost+pathAndQuery, body)
}

func (m Management) send(ctx context.Context, method, url string, body object) (result object, accepted bool, err error) {
	request, err := runtime.NewRequest(ctx, method, url)
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(request, body)
	}
	if err != nil {
		return nil, false, err
	}
	response, err := m.pipeline.Do(request)
	if err != nil {
		return nil, false, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return nil, false, describe(runtime.NewResponseError(response))
	}
	if response.Header.Get("Azure-AsyncOperation") == "" {
		return result, true, runtime.UnmarshalAsJSON(response, &result)
	}
	poller, err := runtime.NewPoller[object](response, m.pipeline, nil)
	if err == nil {
		result, err = poller.PollUntilDone(ctx, nil)
	}
	return result, true, describe(err)
}

// refusal reads as the real provider's errors do.
type refusal struct {
	status        int
	code, message string
}

func (r refusal) Error() string {
	return fmt.Sprintf("Status=%d Code=%q Message=%q", r.status, r.code, r.message)
}

func describe(err error) error {
	failed, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	var body struct{ Error cloud.Error }
	_ = runtime.UnmarshalAsJSON(failed.RawResponse, &body) // The blob service answers in XML; its code says enough.
	if strings.HasPrefix(failed.RawResponse.Header.Get("Content-Type"), "text/plain") {
		text, _ := runtime.Payload(failed.RawResponse) // It has been read already.
		body.Error.Message = strings.TrimSpace(string(text))
	}
	return refusal{failed.StatusCode, failed.ErrorCode, body.Error.Message}
}

func hasCode(err error, code string) bool {
	refused, ok := errors.AsType[refusal](describe(err))
	return ok && refused.code == code
}

func isNotFound(err error) bool {
	refused, ok := errors.AsType[refusal](describe(err))
	return ok && refused.status == http.StatusNotFound
}
