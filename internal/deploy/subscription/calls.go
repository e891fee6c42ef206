package subscription

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Client calls one subscription as the deployer.
type Client struct {
	Endpoint, ID string
	pipeline     runtime.Pipeline
}

// Connect calls nothing yet. A transport that is nil stands for the usual one.
func Connect(id string, signIn SignIn, transport policy.Transporter) (Client, error) {
	client, err := arm.NewClient("lazuli", "v1.0.0", signIn, &arm.ClientOptions{
		DisableRPRegistration: true,
		ClientOptions: policy.ClientOptions{
			Transport: transport,
			// These pauses add up to three and a half minutes, as those of Pulumi's provider do.
			Retry: policy.RetryOptions{
				ShouldRetry:   retry.IsTransient,
				MaxRetries:    7,
				RetryDelay:    time.Second,
				MaxRetryDelay: 90 * time.Second,
				TryTimeout:    2 * time.Minute,
			},
			PerCallPolicies: []policy.Policy{onlyResourceManager{}},
		},
	})
	if err != nil {
		return Client{}, err
	}
	return Client{Endpoint: client.Endpoint(), ID: id, pipeline: client.Pipeline()}, nil
}

// onlyResourceManager keeps the token from any other host that an answer links to.
type onlyResourceManager struct{}

func (onlyResourceManager) Do(request *policy.Request) (*http.Response, error) {
	if address := request.Raw().URL; address.Hostname() != "management.azure.com" {
		return nil, errors.New(address.Host + " is not Resource Manager")
	}
	return request.Next()
}

// Refusal is an error that Resource Manager has answered with. Unlike the SDK's, it prints as one line.
type Refusal struct {
	Status        int
	Code, Message string
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("Azure answered %d %s: %s", r.Status, r.Code, r.Message)
	if r.Status == http.StatusUnauthorized {
		text += "; if the Azure provider's token has expired, run the command again"
	}
	return text
}

func asRefusal(err error) error {
	failed, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	var body struct{ Error struct{ Message string } }
	_ = runtime.UnmarshalAsJSON(failed.RawResponse, &body) // The status and the code say enough without it.
	return &Refusal{Status: failed.StatusCode, Code: failed.ErrorCode, Message: body.Error.Message}
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == http.StatusNotFound
}

// send returns only a response that means success. The pipeline has read and closed its body.
func (c Client) send(ctx context.Context, method, address string) (*http.Response, error) {
	request, err := runtime.NewRequest(ctx, method, address)
	if err != nil {
		return nil, err
	}
	response, err := c.pipeline.Do(request)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		return nil, asRefusal(runtime.NewResponseError(response))
	}
	return response, err
}

func (c Client) get(ctx context.Context, address string, answer any) error {
	response, err := c.send(ctx, http.MethodGet, address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return runtime.UnmarshalAsJSON(response, answer)
}

// list reads every page. The path is below the subscription.
func list[T any](ctx context.Context, c Client, path string) (all []T, err error) {
	type page struct {
		Value    []T
		NextLink string
	}
	pager := runtime.NewPager(runtime.PagingHandler[page]{
		More: func(last page) bool { return last.NextLink != "" },
		Fetcher: func(ctx context.Context, last *page) (next page, err error) {
			address := c.Endpoint + "/subscriptions/" + c.ID + path
			if last != nil {
				if address, err = runtime.EncodeQueryParams(last.NextLink); err != nil {
					return next, err
				}
			}
			err = c.get(ctx, address, &next)
			return next, err
		},
	})
	for pager.More() {
		next, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, next.Value...)
	}
	return all, nil
}

// delete waits until the resource is gone, which it may be already.
func (c Client) delete(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	response, err := c.send(ctx, http.MethodDelete, address)
	if isNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	poller, err := runtime.NewPoller[struct{}](response, c.pipeline, nil)
	if err == nil {
		// This applies where Azure names no pause.
		_, err = poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: 5 * time.Second})
	}
	return asRefusal(err)
}
