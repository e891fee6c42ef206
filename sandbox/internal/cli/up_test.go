package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// proxyOf serves each PATH@VERSION, with an empty package.
func proxyOf(t *testing.T, modules ...string) string {
	files := map[string]string{}
	for _, each := range modules {
		path, version, _ := strings.Cut(each, "@")
		goMod := "module " + path
		var archive bytes.Buffer
		require.NoError(t, zip.CreateFromDir(&archive, module.Version{Path: path, Version: version},
			folderOf(t, map[string]string{"go.mod": goMod, "part.go": "package part"})))
		files[path+"/@v/list"] += version + "\n"
		files[path+"/@v/"+version+".info"] = fmt.Sprintf(`{"Version": %q}`, version)
		files[path+"/@v/"+version+".mod"] = goMod
		files[path+"/@v/"+version+".zip"] = archive.String()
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
	for name, inWorkspace := range map[string]bool{"alone": false, "in a workspace": true} {
		t.Run(name, func(t *testing.T) {
			root := folderOf(t, map[string]string{
				"lazuli/go.mod":                          "module github.com/lazuli-k8s/lazuli\nrequire example.com/everywhere v1.0.0",
				"lazuli/cmd/lazuli-node/main.go":         `package main; import _ "example.com/everywhere"; func main() {}`,
				"lazuli/cmd/lazuli-node/main_windows.go": `package main; import _ "example.com/windows"`,
				"shop/go.mod":                            "module example.com/shop\nreplace github.com/lazuli-k8s/lazuli => ../lazuli",
				"shop/main.go":                           "package main; func main() {}",
			})
			library, program := filepath.Join(root, "lazuli"), filepath.Join(root, "shop")
			t.Setenv("GOPROXY", proxyOf(t, "example.com/everywhere@v1.0.0", "example.com/everywhere@v1.1.0", "example.com/windows@v1.0.0"))
			t.Setenv("GOSUMDB", "off")
			emptyModuleCache(t)
			goMust(t, library, "mod", "tidy")
			goMust(t, program, "get", "github.com/lazuli-k8s/lazuli@v0.0.0", "example.com/everywhere@v1.1.0")
			if inWorkspace {
				goMust(t, root, "work", "init", "shop")
			}

			emptyModuleCache(t)
			require.NoError(t, project{dir: program}.build(t.Context()))

			t.Setenv("GOPROXY", "off")
			t.Setenv("GOWORK", "off") // As the library builds the agent.
			for _, system := range []string{"linux", "windows"} {
				t.Setenv("GOOS", system)
				goMust(t, library, "list", "-deps", "./cmd/lazuli-node")
			}
		})
	}
}
