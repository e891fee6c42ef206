package azure

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// rolePatience outlasts the ten minutes that a new role assignment may take to work.
const rolePatience = 12 * time.Minute

// Identity signs in as one of the machine's user-assigned identities, and in no other way.
func Identity(clientID string) (azcore.TokenCredential, error) {
	return azidentity.NewManagedIdentityCredential(
		&azidentity.ManagedIdentityCredentialOptions{ID: azidentity.ClientID(clientID)})
}

func clientOptions(role string) policy.ClientOptions {
	return policy.ClientOptions{
		PerCallPolicies: []policy.Policy{awaitRole{role, rolePatience}},
		Telemetry:       policy.TelemetryOptions{ApplicationID: "lazuli-node"},
		Retry: policy.RetryOptions{
			MaxRetries:    6,
			MaxRetryDelay: 5 * time.Minute,
			TryTimeout:    2 * time.Minute,
		},
	}
}

// awaitRole repeats a request that Azure forbids, and in the end names the role that would allow it.
type awaitRole struct {
	role     string
	patience time.Duration
}

func (a awaitRole) Do(request *policy.Request) (response *http.Response, err error) {
	ctx := request.Raw().Context()
	var refusal []byte
	err = retry.Patiently(ctx, a.patience, func() (err error) {
		refusal = nil
		if err := request.RewindBody(); err != nil {
			return retry.Stop(err)
		}
		if response, err = request.Clone(
			ctx).Next(); err != nil { //nolint:bodyclose // The caller closes the one that is returned.
			return retry.Stop(err)
		}
		if response.StatusCode != http.StatusForbidden {
			return nil
		}
		defer response.Body.Close()
		refusal, err = io.ReadAll(io.LimitReader(response.Body, 600))
		url := request.Raw().URL
		return errors.Join(fmt.Errorf("this machine's identity lacks the role %s on %s", a.role, url.Host+url.Path), err)
	})
	if err != nil && len(refusal) > 0 {
		return nil, fmt.Errorf("%w; Azure said: %s", err, refusal)
	}
	return response, err
}
