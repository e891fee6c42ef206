package join

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
)

func post(ctx context.Context, handler http.Handler, caller string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(body))
	answer := httptest.NewRecorder()
	request.RemoteAddr = caller + ":1"
	handler.ServeHTTP(answer, request)
	return answer
}

func TestEachCallerIsRateLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := Server{}.Handler()
		heard := func(caller string) (requests int) {
			for requests < 1000 && post(t.Context(), handler, caller, nil).Code != http.StatusTooManyRequests {
				requests++
			}
			return requests
		}
		assert.Equal(t, []int{20, 20}, []int{heard("192.0.2.1"), heard("192.0.2.2")})
		time.Sleep(3 * time.Second)
		assert.Equal(t, 3, heard("192.0.2.1"))
	})
}

// FuzzJoin starts from a request that lacks only a trusted signer, so it reaches every parser.
// "go test" runs its seeded mutations; "go test -fuzz" goes on from them.
func FuzzJoin(f *testing.F) {
	key, forger := newKey(f), attempt{
		signer: issue(f, nil, "metadata.azure.com", "http://example.test"),
		tamper: slices.Clone[[]byte],
	}
	publicKey, err := x509.MarshalPKIXPublicKey(key.Public())
	require.NoError(f, err)
	forger.document.Nonce = nonceFor(publicKey)
	forger.document.TimeStamp.CreatedOn = "01/01/20 00:00:00 -0000"
	forger.document.TimeStamp.ExpiresOn = "01/01/68 00:00:00 -0000"
	var seed request
	require.NoError(f, json.Unmarshal(forger.request(f, key), &seed))

	server := Server{
		Trust: &Trust{Roots: x509.NewCertPool()},
		Workers: &azure.Directory{List: func(context.Context) ([]azure.Machine, error) {
			return []azure.Machine{{Address: netip.MustParseAddr("192.0.2.1")}}, nil
		}},
	}
	send := func(tb testing.TB, csr, document []byte) string {
		body, err := json.Marshal(request{csr, document})
		require.NoError(tb, err)
		answer := post(tb.Context(), server.Handler(), "192.0.2.1", body)
		require.Equal(tb, http.StatusForbidden, answer.Code)
		return answer.Body.String()
	}
	require.Contains(f, send(f, seed.CSR, seed.Document), "not trusted")

	random := rand.New(rand.NewPCG(4, 0))
	mutate := func(original []byte) []byte {
		mutant, at := slices.Clone(original), random.IntN(len(original))
		if mutant[at] = byte(random.Uint32()); random.IntN(4) == 0 {
			return mutant[:at]
		}
		return mutant
	}
	for range 1000 {
		f.Add(seed.CSR, mutate(seed.Document))
		f.Add(mutate(seed.CSR), seed.Document)
	}
	f.Fuzz(func(t *testing.T, csr, document []byte) { send(t, csr, document) })
}
