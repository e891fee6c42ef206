package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func folderOf(t *testing.T, files map[string]string) string {
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	require.NoError(t, os.CopyFS(dir, tree))
	return dir
}

// proxyOf serves one version of each module, with an empty package.
func proxyOf(t *testing.T, modules ...string) string {
	files := map[string]string{}
	for _, path := range modules {
		goMod := "module " + path
		var archive bytes.Buffer
		require.NoError(t, zip.CreateFromDir(&archive, module.Version{Path: path, Version: "v1.0.0"},
			folderOf(t, map[string]string{"go.mod": goMod, "part.go": "package part"})))
		files[path+"/@v/list"] = "v1.0.0"
		files[path+"/@v/v1.0.0.info"] = `{"Version": "v1.0.0"}`
		files[path+"/@v/v1.0.0.mod"] = goMod
		files[path+"/@v/v1.0.0.zip"] = archive.String()
	}
	return "file://" + folderOf(t, files)
}

func goMust(t *testing.T, dir string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", append([]string{"-C", dir}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func emptyModuleCache(t *testing.T) {
	t.Setenv("GOMODCACHE", t.TempDir())
	// Go's files there are read-only, which would stop the folder's removal.
	clean := exec.Command("go", "clean", "-modcache") //nolint:noctx // The test's context has ended by then.
	clean.Env = os.Environ()
	t.Cleanup(func() { require.NoError(t, clean.Run()) })
}

func TestUpDownloadsWhatTheAgentNeedsOnEveryPlatform(t *testing.T) {
	library := folderOf(t, map[string]string{
		"go.mod":                          "module github.com/lazuli-k8s/lazuli",
		"cmd/lazuli-node/main.go":         `package main; import _ "example.com/everywhere"; func main() {}`,
		"cmd/lazuli-node/main_windows.go": `package main; import _ "example.com/windows"`,
	})
	program := folderOf(t, map[string]string{
		"go.mod": "module example.com/shop\ngo 1.26\nrequire github.com/lazuli-k8s/lazuli v0.0.0\n" +
			"replace github.com/lazuli-k8s/lazuli => " + filepath.ToSlash(library),
		"main.go": "package main; func main() {}",
	})
	t.Setenv("GOPROXY", proxyOf(t, "example.com/everywhere", "example.com/windows"))
	t.Setenv("GOSUMDB", "off")
	emptyModuleCache(t)
	goMust(t, library, "mod", "tidy")
	goMust(t, program, "get", "github.com/lazuli-k8s/lazuli@v0.0.0")

	emptyModuleCache(t)
	require.NoError(t, project{dir: program}.build(t.Context()))

	t.Setenv("GOPROXY", "off")
	for _, system := range []string{"linux", "windows"} {
		t.Setenv("GOOS", system)
		goMust(t, library, "list", "-deps", "./cmd/lazuli-node")
	}
}
