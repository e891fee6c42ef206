// Package golden compares a test's output with a file under testdata.
package golden

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Check fails unless got is the content of testdata/name. With UPDATE_GOLDEN=1 it rewrites a file
// that differs and still fails, so that a run which changed a file never passes.
func Check(t *testing.T, name, got string) {
	t.Helper()
	CheckFile(t, filepath.Join("testdata", name), got)
}

// CheckFile is [Check] for a generated file at any path.
func CheckFile(t *testing.T, path, got string) {
	t.Helper()
	want, _ := os.ReadFile(path) // A missing file differs.
	if os.Getenv("UPDATE_GOLDEN") == "1" && string(want) != got {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
		t.Errorf("rewrote %s; review it and run again", path)
		return
	}
	require.Equal(t, string(want), got, "%s differs; if that is intended, run make generate", path)
}
