package nodeconfig_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// stored reads a document of format 1. These files never change: later releases must still open them.
func stored(t *testing.T, name string) (nodeconfig.Config, []byte) {
	t.Helper()
	content, err := os.ReadFile("testdata/format1/" + name + ".json")
	require.NoError(t, err)
	config, err := nodeconfig.Decode[nodeconfig.Config](content)
	require.NoError(t, err)
	return config, content
}

func TestStoredConfigsOpenWhole(t *testing.T) {
	for _, name := range []string{"member", "worker"} {
		config, content := stored(t, name)
		encoded, err := nodeconfig.Encode(config)
		require.NoError(t, err)
		assert.JSONEq(t, string(content), string(encoded))
	}
}

func TestDecodeRefusesWhatItWouldMisread(t *testing.T) {
	_, content := stored(t, "worker")
	for edit, want := range map[[2]string]string{
		{`"version": 1`, `"version": 2`}: "version 2",
		{`"Config"`, `"Rollout"`}:        `"Rollout" document`,
		{`"maxPods"`, `"maxPod"`}:        `unknown field "maxPod"`,
	} {
		_, err := nodeconfig.Decode[nodeconfig.Config](bytes.Replace(content, []byte(edit[0]), []byte(edit[1]), 1))
		assert.ErrorContains(t, err, want)
	}
}

func TestKindsAreThoseThatWereStored(t *testing.T) {
	config, configErr := nodeconfig.Encode(nodeconfig.Config{})
	pki, pkiErr := nodeconfig.Encode(nodeconfig.PKI{})
	rollout, rolloutErr := nodeconfig.Encode(nodeconfig.Rollout{})
	require.NoError(t, errors.Join(configErr, pkiErr, rolloutErr))
	for kind, content := range map[string][]byte{"Config": config, "PKI": pki, "Rollout": rollout} {
		assert.Contains(t, string(content), "{\n  \"version\": 1,\n  \"kind\": \""+kind+"\",\n")
	}
}
