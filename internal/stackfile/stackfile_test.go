package stackfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/stackfile"
)

func TestTheRepositorysStacksAreValid(t *testing.T) {
	files, err := filepath.Glob("../../stacks/Pulumi.*.yaml")
	require.NoError(t, err)
	require.Len(t, files, 4)
	for _, path := range files {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NoError(t, stackfile.Check(path, content), path)
	}
}

func TestEveryProblemOfAFileIsListed(t *testing.T) {
	err := stackfile.Check("stacks/Pulumi.My_Stack.yaml", []byte(`
shared: &api {access: open}
config:
  lazuli:name: a
  lazuli:cluster: {kubernetesVersion: 1.34.3, api: *api}
`))
	require.EqualError(t, err, `invalid settings:
  lazuli:name: there is no such setting; all of Lazuli's go under lazuli:cluster
  azure-native:location: name an Azure region, such as westeurope
  api.access: "open": use public or private
  name: "My_Stack": the stack's name cannot be the cluster's, so set this; use up to 40 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen`)
}

func TestAFileWithoutSettingsSaysWhatIsRequired(t *testing.T) {
	assert.ErrorContains(t, stackfile.Check("empty.yaml", nil), "kubernetesVersion: give a version")
}
