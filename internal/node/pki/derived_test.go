package pki_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// With other keys, no later release could read a cluster's Secrets or its backups.
func TestDerivedKeysNeverChange(t *testing.T) {
	secrets := nodeconfig.PKI{Seed: "-----BEGIN SEED-----\r\nc2VlZA==\r\n-----END SEED-----\r\n"}
	backupKey, err := pki.BackupKeys(secrets, nodeconfig.Rotation{})
	require.NoError(t, err)
	assert.Equal(t, "352c7b3767d87688fec0779a21e597f6d32a2d3539a40217dc92e10e3a9a1636", fmt.Sprintf("%x", backupKey))
	encryption, err := pki.EncryptionConfig(secrets, nodeconfig.Rotation{})
	require.NoError(t, err)
	assert.Contains(t, string(encryption),
		`- secretbox: {keys: [{name: lazuli-1, secret: "Z15nMEnHVaGa5aZKFiaI57Hyq17RmenaJXm7tKDGNPQ="}]}`)

	_, err = pki.BackupKeys(secrets, nodeconfig.Rotation{To: 1})
	assert.ErrorContains(t, err, "no seed")
}
