package agent

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// withSeed returns an edit that asks for the next key for Secrets.
func (m testMember) withSeed(t *testing.T) func(*nodeconfig.Config) {
	secrets, err := m.fetchPKI(t.Context())
	require.NoError(t, err)
	secrets.LaterSeeds = []string{"-----BEGIN SEED-----\nc2VlZA==\n-----END SEED-----\n"}
	url := m.withKeys(t, secrets).config.ControlPlane.PKIURL
	return func(config *nodeconfig.Config) { config.ControlPlane.PKIURL, config.ControlPlane.Keys.Secrets = url, 1 }
}

func (m testMember) secretsKeys(t *testing.T) string {
	content, err := os.ReadFile(m.Path(layout.EncryptionConfig))
	require.NoError(t, err)
	return string(content)
}

func TestAMemberRestartsOnNewKeysAndOnlyReadsTheNewOneAtFirst(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		require.NoError(t, m.apply(t, m.withSeed(t)))
		assert.Subset(t, m.host.events, []string{"abdicate", "start etcd", "start kube-apiserver"})
		assert.Regexp(t, "lazuli-1.*lazuli-2", m.secretsKeys(t))
		require.NoError(t, m.runOnce(t.Context()))
		assert.Equal(t, nodeconfig.Rotation{To: 1, Phase: nodeconfig.Trusting}, m.heartbeat(t).SecretsKey)
		assert.False(t, m.heartbeat(t).KeysSettled)

		m.host.events = nil
		require.NoError(t, m.apply(t, m.withSeed(t)))
		assert.NotContains(t, m.host.events, "start etcd")
		assert.ErrorContains(t, m.apply(t, func(*nodeconfig.Config) {}), "bring a retired key back")
	})
}

func TestARollbackTakesTheNewKeyAway(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.host.crashesOn = "bad"
		err := m.apply(t, func(config *nodeconfig.Config) {
			m.withSeed(t)(config)
			config.ControlPlane.APIServerArgs = map[string]string{"v": "bad"}
		})
		assert.ErrorContains(t, err, "back on its previous config")
		assert.NotContains(t, m.secretsKeys(t), "lazuli-2")
		require.NoError(t, m.runOnce(t.Context()))
		assert.Zero(t, m.heartbeat(t).Keys)
	})
}

func TestAMemberSkipsNoPhase(t *testing.T) {
	for _, phase := range []nodeconfig.Phase{nodeconfig.Using, nodeconfig.Rotated} {
		withMember(t, func(t *testing.T, m testMember) {
			assert.ErrorContains(t, m.apply(t, func(config *nodeconfig.Config) {
				config.ControlPlane.Keys.Authorities = nodeconfig.Rotation{To: 1, Phase: phase}
			}), "would skip a phase")
			assert.Empty(t, m.host.events)
		})
	}
}

// A stack whose state is older than a rotation makes a new key under the same number.
func TestAMemberTakesNoOtherKeyUnderANumberThatItHas(t *testing.T) {
	otherKey := ownKey(t)
	for key, replace := range map[string]func(*nodeconfig.PKI){
		"the key for Secrets": func(secrets *nodeconfig.PKI) { secrets.LaterSeeds = []string{otherKey} },
		"sa.key":              func(secrets *nodeconfig.PKI) { secrets.ServiceAccountKey = otherKey },
		"ca.key":              func(secrets *nodeconfig.PKI) { secrets.Cluster.Key = otherKey },
	} {
		for damage, lost := range map[string][]string{
			"none":                    nil,
			"a new VM on its disk":    {layout.PKIDir, layout.StateDir},
			"an earlier agent's disk": {heldKeysFile},
		} {
			withMember(t, func(t *testing.T, m testMember) {
				secrets, err := m.fetchPKI(t.Context())
				require.NoError(t, err)
				// The fixture has one key for all purposes, so each that is replaced must be told apart first.
				secrets.ServiceAccountKey, secrets.Cluster.Key = ownKey(t), ownKey(t)
				secrets.LaterSeeds = []string{ownKey(t)}
				n := m.withKeys(t, secrets)
				require.NoError(t, errors.Join(os.RemoveAll(m.Path(layout.PKIDir)), os.Remove(m.Path(heldKeysFile))))
				require.NoError(t, n.installKeys(t.Context()))
				before := m.secretsKeys(t)
				for _, path := range lost {
					require.NoError(t, os.RemoveAll(m.Path(path)))
				}

				replace(&secrets)
				err = m.withKeys(t, secrets).applyMember(t.Context())
				assert.ErrorContains(t, err, "other keys than this node ("+key, damage)
				assert.Equal(t, before, m.secretsKeys(t))
				assert.NotContains(t, m.host.events, "abdicate")
			})
		}
	}
}

func ownKey(t *testing.T) string {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(t, err)
	return string(key)
}

func (m testMember) withKeys(t *testing.T, secrets nodeconfig.PKI) node {
	content, err := nodeconfig.Encode(secrets)
	require.NoError(t, err)
	n := m.node
	n.config.ControlPlane = new(*n.config.ControlPlane)
	n.config.ControlPlane.PKIURL, n.config.ControlPlane.Keys.Secrets = "secrets/"+nodeconfig.FileName(content), 1
	m.blobs.blobs[n.config.ControlPlane.PKIURL] = content
	return n
}
