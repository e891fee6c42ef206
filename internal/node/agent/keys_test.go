package agent

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// withSeed returns an edit that asks for the next key for Secrets.
func (m testMember) withSeed(t *testing.T) func(*nodeconfig.Config) {
	secrets, err := m.fetchPKI(t.Context())
	require.NoError(t, err)
	secrets.LaterSeeds = []string{"-----BEGIN SEED-----\nc2VlZA==\n-----END SEED-----\n"}
	content, err := nodeconfig.Encode(secrets)
	require.NoError(t, err)
	url := "secrets/" + nodeconfig.FileName(content)
	m.blobs.blobs[url] = content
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
