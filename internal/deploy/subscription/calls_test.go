package subscription_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

const setID = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/set"

// azure answers in place of the network. The status hangUp stands for a broken connection.
type azure http.HandlerFunc

const hangUp = 999

func (a azure) Do(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if a(recorder, request); recorder.Code == hangUp {
		return nil, io.ErrUnexpectedEOF
	}
	response := recorder.Result()
	response.Request = request
	return response, nil
}

func connect(t *testing.T, answer azure) subscription.Client {
	client, err := subscription.Connect("s", func() (string, error) { return "token", nil }, answer)
	require.NoError(t, err)
	return client
}

func TestFaultsAreOutlastedAndRefusalsAreNot(t *testing.T) {
	for _, c := range []struct {
		status      int
		code        string
		isTransient bool
	}{
		{hangUp, "", true}, {408, "", true}, {429, "", true}, {502, "", true}, {409, "AnotherOperationInProgress", true},
		{409, "OperationNotAllowed", false}, {403, "ResourceNotFound", false},
	} {
		synctest.Test(t, func(t *testing.T) {
			over := time.Now().Add(2 * time.Minute)
			err := connect(t, func(w http.ResponseWriter, _ *http.Request) {
				if time.Now().Before(over) {
					w.WriteHeader(c.status)
					fmt.Fprintf(w, `{"error": {"code": %q, "message": "why"}}`, c.code)
				}
			}).DeleteScaleSet(t.Context(), setID)
			if c.isTransient {
				assert.NoError(t, err, c)
			} else {
				assert.Equal(t, &subscription.Refusal{Status: c.status, Code: c.code, Message: "why"}, err)
			}
		})
	}
}

func TestADeletionIsFollowedToItsEnd(t *testing.T) {
	for end, want := range map[string]error{
		`{"status": "Succeeded"}`: nil,
		`{"status": "Failed", "error": {"code": "InUse", "message": "why"}}`: &subscription.Refusal{Status: 200, Code: "InUse", Message: "why"},
	} {
		synctest.Test(t, func(t *testing.T) {
			over := time.Now().Add(time.Minute)
			assert.Equal(t, want, connect(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Method == http.MethodDelete:
					w.Header().Set("Azure-AsyncOperation", "https://management.azure.com/operation")
					w.WriteHeader(http.StatusAccepted)
				case time.Now().Before(over):
					fmt.Fprint(w, `{"status": "InProgress"}`)
				default:
					fmt.Fprint(w, end)
				}
			}).DeleteScaleSet(t.Context(), setID))
			assert.False(t, time.Now().Before(over))
		})
	}
}

func TestALinkToAnotherHostIsNotFollowed(t *testing.T) {
	_, err := connect(t, func(w http.ResponseWriter, r *http.Request) {
		require.Equal(t, "management.azure.com", r.Host)
		fmt.Fprint(w, `{"nextLink": "https://example.invalid/more"}`)
	}).ScaleSets(t.Context(), "g")
	assert.ErrorContains(t, err, "is not Resource Manager")
}

func TestATokenIsKeptUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var signIns int
		var expired error
		client, err := subscription.Connect("s", func() (string, error) {
			if signIns++; expired != nil {
				return "", expired
			}
			return jwt.NewWithClaims(jwt.SigningMethodHS256,
				jwt.RegisteredClaims{ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}).SignedString([]byte("key"))
		}, azure(func(http.ResponseWriter, *http.Request) {}))
		require.NoError(t, err)
		after := func(pause time.Duration) error {
			time.Sleep(pause)
			return client.DeleteScaleSet(t.Context(), setID)
		}
		require.NoError(t, errors.Join(after(0), after(50*time.Minute)))
		assert.Equal(t, 1, signIns)
		require.NoError(t, after(11*time.Minute))
		assert.Equal(t, 2, signIns)

		expired = errors.New("AADSTS700024")
		assert.NoError(t, after(59*time.Minute), "a renewal that fails must not end a token early")
		assert.ErrorIs(t, after(2*time.Minute), expired)
	})
}
