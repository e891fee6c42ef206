package azure

import (
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// throttling has every caller wait for the Retry-After that one was given. The SDK waits only within a single call,
// and a controller, a repair and a join may each ask about the same scale set.
type throttling struct {
	mutex sync.Mutex
	// retryAt is by method and path.
	retryAt map[string]time.Time
}

func (t *throttling) Do(request *policy.Request) (*http.Response, error) {
	raw := request.Raw()
	call := raw.Method + " " + raw.URL.Path
	select {
	case <-raw.Context().Done():
		return nil, raw.Context().Err()
	case <-time.After(t.remaining(call)):
	}
	response, err := request.Next()
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // With none, the SDK's own pauses apply.
		t.hold(call, time.Duration(seconds)*time.Second)
	}
	return response, err
}

func (t *throttling) remaining(call string) time.Duration {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return time.Until(t.retryAt[call])
}

func (t *throttling) hold(call string, pause time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	maps.DeleteFunc(t.retryAt, func(_ string, at time.Time) bool { return time.Now().After(at) })
	t.retryAt[call] = time.Now().Add(pause)
}
