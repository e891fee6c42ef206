package azure

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoCallerRepeatsAThrottledCallEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var mutex sync.Mutex
		asked := map[string][]time.Duration{}
		options := clientOptions("Reader")
		options.Transport = transport(func(r *http.Request) (*http.Response, error) {
			mutex.Lock()
			defer mutex.Unlock()
			_, path, _ := strings.Cut(r.URL.Path, "/virtualMachineScaleSets/")
			set, _, _ := strings.Cut(path, "/")
			asked[set] = append(asked[set], time.Since(start))
			response := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}")), Request: r}
			if set == "busy" && time.Since(start) < 40*time.Second {
				response.StatusCode, response.Header = http.StatusTooManyRequests, http.Header{"Retry-After": {"40"}}
			}
			return response, nil
		})
		fleet := &Fleet{group: "nodes"}
		require.NoError(t, fleet.connect("subscription", &fake.TokenCredential{}, options))
		listWithin := func(limit time.Duration, set Set) error {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			_, err := fleet.Instances(ctx, set)
			return err
		}

		require.ErrorIs(t, listWithin(10*time.Second, Set{Name: "busy"}), context.DeadlineExceeded)
		require.NoError(t, listWithin(time.Second, Set{Name: "other"}))
		require.ErrorIs(t, listWithin(10*time.Second, Set{Name: "busy"}), context.DeadlineExceeded)
		require.NoError(t, listWithin(time.Minute, Set{Name: "busy", Zones: []string{"1"}}))
		assert.Equal(t, map[string][]time.Duration{"busy": {0, 40 * time.Second}, "other": {10 * time.Second}}, asked)
	})
}
