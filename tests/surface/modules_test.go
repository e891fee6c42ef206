package surface_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
)

func requirements(t *testing.T, dir string) map[string]string {
	content, err := os.ReadFile(filepath.Join(checkout, dir, "go.mod"))
	require.NoError(t, err)
	file, err := modfile.Parse(dir, content, nil)
	require.NoError(t, err)
	versions := map[string]string{}
	for _, required := range file.Require {
		versions[required.Mod.Path] = required.Mod.Version
	}
	return versions
}

// One library at another version has all that imports it compiled a second time, which adds many minutes to a cold
// build.
func TestModulesShareTheirLibraries(t *testing.T) {
	for _, pair := range [][2]string{
		{".", "sandbox"}, {".", "sandbox/tools/kube37"}, {"tests/upstream", "sandbox/tools/runtime"},
	} {
		others, shared := requirements(t, pair[1]), 0
		for path, version := range requirements(t, pair[0]) {
			// The agent keeps the etcd that can restore for 1.33, and the provider's SDK is older than the library's.
			if others[path] != "" && !strings.HasPrefix(path, "go.etcd.io/") &&
				!strings.Contains(path, "pulumi-kubernetes/sdk") {
				shared++
				assert.Equal(t, others[path], version, "%s in %s and in %s", path, pair[1], pair[0])
			}
		}
		assert.Greater(t, shared, 20, pair)
	}
}
