package fingerprint_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/fingerprint"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// The code of release f408af8 gave every value in this file. With another, users' nodes would be restarted or replaced.

func settingsIn(t *testing.T, name string) spec.Cluster {
	content, err := os.ReadFile("testdata/" + name + ".yaml")
	require.NoError(t, err)
	settings, err := spec.Parse(content)
	require.NoError(t, err)
	return settings
}

func TestTheMembersFingerprintsAreAsReleased(t *testing.T) {
	for name, want := range map[string][2]string{
		"everything": {"fb0fda8e", "bbaa23a8"},
		"defaults":   {"2bc9bfab", "645f3d69"},
	} {
		settings := settingsIn(t, name)
		assert.Equal(t, want[0], fingerprint.Machine(settings), name)
		assert.Equal(t, want[1], fingerprint.Settings(settings, spec.AgentBinary{URL: "u", SHA256: "s"}, "id"), name)
	}
}

func TestThePoolsGenerationsAreAsReleased(t *testing.T) {
	settings := settingsIn(t, "everything")
	for name, want := range map[string]string{"plain": "c35713a5", "full": "6c18c925"} {
		pool := settings.NodePools[name]
		set := fingerprint.Set{Config: "c", Zones: pool.Zones, SignIn: settings.SSH.PublicKeys}
		generation, err := fingerprint.Generation(settings, pool, set)
		require.NoError(t, err)
		assert.Equal(t, want, generation, name)
	}
}

func TestAWorkersConfigHashesAsReleased(t *testing.T) {
	content, err := os.ReadFile("../../../nodeconfig/testdata/format1/worker.json")
	require.NoError(t, err)
	config, err := nodeconfig.Decode[nodeconfig.Config](content)
	require.NoError(t, err)
	hash, err := fingerprint.WorkerConfig(config)
	require.NoError(t, err)
	assert.Equal(t, "4545679e", hash)
}
