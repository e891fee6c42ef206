package azure

import (
	"context"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) Do(r *http.Request) (*http.Response, error) { return t(r) }

func TestAForbiddenCallWaitsForItsRoleAndThenNamesIt(t *testing.T) {
	for roleWorksAfter, refusal := range map[time.Duration]string{
		10 * time.Minute: "",
		time.Hour:        "lacks the role Reader on store.test/nodes/a; Azure said: no",
	} {
		synctest.Test(t, func(t *testing.T) {
			start, calls := time.Now(), 0
			options := clientOptions("Reader")
			options.Transport = transport(func(r *http.Request) (*http.Response, error) {
				calls++
				status := http.StatusForbidden
				if time.Since(start) >= roleWorksAfter {
					status = http.StatusOK
				}
				return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader("no")), Request: r}, nil
			})
			request, err := runtime.NewRequest(t.Context(), http.MethodGet, "https://store.test/nodes/a")
			require.NoError(t, err)
			response, err := runtime.NewPipeline("test", "v0", runtime.PipelineOptions{}, &options).Do(request)
			if refusal == "" {
				require.NoError(t, err)
				require.NoError(t, response.Body.Close())
			} else {
				require.ErrorContains(t, err, refusal)
			}
			assert.Less(t, calls, 70, "it must back off")
		})
	}
}

func TestTheDirectorySharesItsListings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lists, workers := 0, []Machine{{Name: "a", Address: netip.MustParseAddr("10.0.0.1")}}
		directory := Directory{List: func(context.Context) ([]Machine, error) { lists++; return workers, nil }}
		find := func(name string) error {
			_, err := directory.Find(t.Context(), func(m Machine) bool { return m.Name == name })
			return err
		}
		for range 100 {
			require.NoError(t, find("a"))
			require.ErrorIs(t, find("b"), errNoMachine)
		}
		assert.Equal(t, 1, lists)

		workers = []Machine{{Name: "b", Address: netip.MustParseAddr("10.0.0.2")}}
		time.Sleep(6 * time.Second)
		require.NoError(t, find("b"))
		require.ErrorIs(t, find("a"), errNoMachine)
	})
}
