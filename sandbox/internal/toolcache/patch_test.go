package toolcache

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestAPatchedToolBuildsWhateverTheUsersWorkspace(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, fstest.MapFS{
		"go.work":      {Data: []byte("use ./shop")},
		"shop/go.mod":  {Data: []byte("module example.com/shop")},
		"part/go.mod":  {Data: []byte("module example.com/part")},
		"part/part.go": {Data: []byte("package part; const OldName = 1")},
		"tool/go.mod":  {Data: []byte("module example.com/tool\nrequire example.com/part v1.0.0\nreplace example.com/part => ../part")},
		"tool/main.go": {Data: []byte(`package main; import "example.com/part"; func main() { println(part.NewName) }`)},
	}))
	t.Setenv("GOWORK", filepath.Join(root, "go.work"))
	t.Setenv("GOPROXY", "off")

	source, rename := filepath.Join(root, "tool"), patch{module: "example.com/part", file: "part.go", old: "OldName", new: "NewName"}
	modFile, err := rename.apply(t.Context(), source, t.TempDir())
	require.NoError(t, err)
	require.NoError(t, run(t.Context(), source, compilerEnvironment(), "go", "build", "-modfile="+modFile))
	require.FileExists(t, filepath.Join(source, "tool"))
}
