package oidc_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/deploy/oidc"
)

func TestOnlyAPublicKeyIsPublished(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	require.NoError(t, err)
	published, err := oidc.Keys(string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})))
	require.NoError(t, err)
	var set struct{ Keys []struct{ N, E string } }
	require.NoError(t, json.Unmarshal([]byte(published), &set))
	assert.Equal(t, []struct{ N, E string }{{base64.RawURLEncoding.EncodeToString(key.N.Bytes()), "AQAB"}}, set.Keys)

	_, err = oidc.Keys(string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	assert.ErrorContains(t, err, "not an RSA key")
}
