package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

func TestARehearsalLeavesTheProjectAlone(t *testing.T) {
	dir := t.TempDir()
	_, err := findProject(dir, "")
	require.ErrorContains(t, err, "there is no Pulumi.yaml in "+dir)
	write := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	write("Pulumi.yaml", "{name: shop, runtime: go, backend: {url: 'azblob://state'}}")
	write("Pulumi.dev.yaml", "encryptionsalt: real\nconfig: {'lazuli:cluster': {api: {allowedCIDRs: [192.0.2.0/24]}}}")

	found, err := findProject(dir, "")
	require.NoError(t, err)
	copied, err := found.rehearsal(home.Home(t.TempDir()))
	require.NoError(t, err)
	settings, err := os.ReadFile(filepath.Join(copied, "Pulumi.dev.yaml"))
	require.NoError(t, err)
	assert.YAMLEq(t, "config: {'azure-native:location': westeurope, 'lazuli:cluster': {api: {allowedCIDRs: [203.0.113.10/32]}}}",
		string(settings))
	definition, err := os.ReadFile(filepath.Join(copied, "Pulumi.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(definition), "main: "+dir)
	assert.NotContains(t, string(definition), "azblob")

	write("Pulumi.prod.yaml", "")
	_, err = findProject(dir, "")
	assert.ErrorContains(t, err, "give --stack one of dev, prod")
}
