package cloud

import (
	"context"
	"net/http"
	"time"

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

func (c *Cloud) poll(w http.ResponseWriter, id string, wantResult bool) (reply, error) {
	running := c.operations[id]
	if running == nil {
		return reply{}, notFound(id)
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
		return reply{status: http.StatusOK, body: document{"status": "Failed", "error": asError(running.err)}}, nil //nolint:nilerr // The poll itself succeeds.
	case wantResult:
		return reply{status: http.StatusOK, body: running.result}, nil
	}
	return reply{status: http.StatusOK, body: document{"status": "Succeeded"}}, nil
}
