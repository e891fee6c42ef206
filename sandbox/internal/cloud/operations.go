package cloud

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/google/uuid"
)

// operation is long-running work on the resource with the ID target.
type operation struct {
	target string
	began  time.Time
	done   bool
	result any
	err    error
}

const operationsPath = subscription + "/providers/Microsoft.Compute/locations/sandbox/operations/"

func (c *Cloud) start(target string, work func(context.Context) (any, error)) string {
	id, running := uuid.NewString(), &operation{target: target, began: time.Now()}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.operations[id] = running
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Hour)
		defer cancel()
		result, err := work(ctx)
		c.mutex.Lock()
		defer c.mutex.Unlock()
		running.done, running.result, running.err = true, result, err
	}()
	return id
}

// mayPoll wants the provider's action on some whole group, since an operation's URL names no resource.
func (c *Cloud) mayPoll(caller principal, running *operation) error {
	action := "Microsoft.Compute/locations/operations/read"
	if strings.Contains(strings.ToLower(running.target), "/providers/microsoft.network/") {
		action = "Microsoft.Network/locations/operations/read"
	}
	refusal := c.authorize(caller, action, subscription)
	for _, assignment := range all[armauthorization.RoleAssignment](c, subscription) {
		if scope := *assignment.Properties.Scope; refusal != nil && strings.Count(scope, "/") == 4 &&
			c.authorize(caller, action, scope) == nil {
			return nil
		}
	}
	return refusal
}

func (c *Cloud) poll(w http.ResponseWriter, caller principal, id string, wantResult bool) (reply, error) {
	running := c.operations[id]
	if running == nil {
		return reply{}, notFound(id)
	}
	if err := c.mayPoll(caller, running); err != nil {
		return reply{}, err
	}
	// A poller that follows this stays within Compute's allowance.
	if w.Header().Set("Retry-After", "5"); time.Since(running.began) < 3*time.Second {
		w.Header().Set("Retry-After", "1")
	}
	switch {
	case !running.done && wantResult:
		return reply{status: http.StatusAccepted}, nil
	case !running.done:
		return reply{status: http.StatusOK, body: document{"status": "InProgress"}}, nil
	case running.err != nil:
		//nolint:nilerr // The poll itself succeeds.
		return reply{
			status: http.StatusOK,
			body:   document{"status": "Failed", "error": asError(running.err)},
		}, nil
	case wantResult:
		return reply{status: http.StatusOK, body: running.result}, nil
	}
	return reply{status: http.StatusOK, body: document{"status": "Succeeded"}}, nil
}
