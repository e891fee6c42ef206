package resume_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/resume"
)

func TestOnlyPassesOfTheSameCodeCount(t *testing.T) {
	checkout := t.TempDir()
	write := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(checkout, name), []byte(content), 0o600))
	}
	open := func(goOn bool) resume.Log {
		log, err := resume.Open(t.Context(), checkout, filepath.Join(checkout, "passed"), goOn)
		require.NoError(t, err)
		return log
	}
	require.NoError(t, exec.CommandContext(t.Context(), "git", "init", checkout).Run())
	write(".gitignore", "passed\nbuilt\n")
	write("main.go", "one")
	first := open(true)
	require.NoError(t, first.Add(t.Context(), "TestA/B"))

	write("built", "anything")
	assert.True(t, open(true).HasPassed("TestA/B"))
	assert.False(t, open(true).HasPassed("TestA"))

	write("main.go", "two")
	assert.False(t, open(true).HasPassed("TestA/B"))
	require.NoError(t, first.Add(t.Context(), "TestC"))
	assert.False(t, open(true).HasPassed("TestC"), "it began on other code")

	write("main.go", "one")
	assert.False(t, open(true).HasPassed("TestC"), "it ended on other code")
	assert.True(t, open(true).HasPassed("TestA/B"))
	assert.False(t, open(false).HasPassed("TestA/B"))
	assert.False(t, open(true).HasPassed("TestA/B"), "a run from the start has come between")
}
