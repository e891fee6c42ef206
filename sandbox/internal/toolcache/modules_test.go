package toolcache

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func readAll(t *testing.T, folder fs.FS) map[string][]byte {
	files := map[string][]byte{}
	require.NoError(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(folder, path)
		}
		return err
	}))
	return files
}

func TestTheArchiveHasTheToolsModules(t *testing.T) {
	packed, err := toolModules()
	require.NoError(t, err)
	wanted := readAll(t, os.DirFS("../../tools"))
	if maps.EqualFunc(wanted, readAll(t, packed), bytes.Equal) {
		return
	}
	if os.Getenv("UPDATE_GOLDEN") == "1" {
		var content bytes.Buffer
		archive := zip.NewWriter(&content)
		for _, path := range slices.Sorted(maps.Keys(wanted)) {
			file, err := archive.Create(path)
			require.NoError(t, err)
			_, err = file.Write(wanted[path])
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		require.NoError(t, os.WriteFile("modules.zip", content.Bytes(), 0o644))
	}
	t.Error("modules.zip differs from sandbox/tools; run make generate")
}
