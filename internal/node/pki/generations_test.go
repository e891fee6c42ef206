package pki_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"

	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestFilesTrustBothAndSignWithTheFirst(t *testing.T) {
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(t, err)
	secrets := nodeconfig.PKI{
		Etcd:              nodeconfig.KeyPair{Certificate: "old;", Key: "old key"},
		ServiceAccountKey: string(tokenKey),
		LaterAuthorities:  []nodeconfig.Authorities{{Etcd: nodeconfig.KeyPair{Certificate: "new;", Key: "new key"}}},
	}
	for phase, want := range map[nodeconfig.Phase][]string{
		nodeconfig.Trusting: {"old;new;", "old key"},
		nodeconfig.Using:    {"new;old;", "new key"},
		nodeconfig.Rotated:  {"new;", "new key"},
	} {
		files, err := pki.Files(secrets, nodeconfig.Keys{Authorities: nodeconfig.Rotation{To: 1, Phase: phase}})
		require.NoError(t, err)
		assert.Equal(t, want, []string{files["etcd/ca.crt"], files["etcd/ca.key"]})
	}
	_, err = pki.Files(secrets, nodeconfig.Keys{ServiceAccounts: nodeconfig.Rotation{To: 1}})
	assert.ErrorContains(t, err, "no generation 1")
}

func TestOnlyAPodsOwnTokensOfAnotherKeyAreFound(t *testing.T) {
	pods := t.TempDir()
	volume := filepath.Join(pods, "uid", "volumes", "kubernetes.io~projected", "api")
	require.NoError(t, os.MkdirAll(volume, 0o700))
	require.NoError(t, os.Mkdir(filepath.Join(pods, "without-volumes"), 0o700))
	for name, of := range map[string]struct{ key, pod string }{
		"stale": {"old", "uid"}, "renewed": {"new", "uid"}, "from-a-secret": {"old", "another"},
	} {
		claims := jwt.MapClaims{"kubernetes.io": jwt.MapClaims{"pod": jwt.MapClaims{"uid": of.pod}}}
		token := jwt.NewWithClaims(jwt.SigningMethodHS256, claims)
		token.Header["kid"] = of.key
		signed, err := token.SignedString([]byte("key"))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(volume, name), []byte(signed), 0o600))
	}
	found, err := pki.FindOtherTokens(pods, "new")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(volume, "stale")}, found)
}
