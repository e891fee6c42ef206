package agentbuild

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

func TestThePlannedSourcesAreTheRealOnes(t *testing.T) {
	var lines string
	for _, platform := range pins.Platforms {
		id, err := sourceID(t.Context(), "../../..", platform.String())
		require.NoError(t, err)
		lines += platform.String() + " " + id + "\n"
	}
	golden.CheckFile(t, "sources.txt", lines)
	assert.Contains(t, lines, "linux-arm64 "+Planned("linux-arm64").SourceID+"\n")
}

func TestACallerWithoutGoIsToldWhatToSet(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Build("linux-amd64")
	assert.ErrorContains(t, err, `set agent.binaries.linux-amd64: go list: exec: "go": executable file not found`)
}

func TestACallerThatVendorsIsToldWhatToSet(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	requirements, modErr := os.ReadFile("../../../go.mod")
	sums, sumErr := os.ReadFile("../../../go.sum")
	require.NoError(t, errors.Join(modErr, sumErr))
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"go.mod":    string(requirements),
		"go.sum":    string(sums),
		"caller.go": "package caller\nimport _ \"" + module + "/components/spec\"\n",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	for _, args := range [][]string{
		{
			"mod", "edit", "-module=example.com/caller",
			"-require=" + module + "@v0.0.0",
			"-replace=" + module + "=" + checkout,
		},
		{"mod", "vendor"},
	} {
		output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	_, err = Build("linux-arm64")
	assert.ErrorContains(t, err, "set agent.binaries.linux-arm64: the module's source is not on this machine")
}
