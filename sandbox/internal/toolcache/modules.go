package toolcache

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// modulesArchive has the folder sandbox/tools, whose modules Go leaves out of the sandbox's own. With it an installed
// sandbox needs no checkout. make generate packs it.
//
//go:embed modules.zip
var modulesArchive []byte

func toolModules() (fs.FS, error) {
	return zip.NewReader(bytes.NewReader(modulesArchive), int64(len(modulesArchive)))
}

// moduleOf unpacks a tool's module, and returns its folder.
func (c Cache) moduleOf(t tool) (string, error) {
	modules, err := toolModules()
	if err != nil {
		return "", err
	}
	dir, err := c.ensure("modules", string(modulesArchive), func(dir string) error { return os.CopyFS(dir, modules) })
	return filepath.Join(dir, t.module), err
}

// recipe changes with all that goes into a tool's build.
func (t tool) recipe() (string, error) {
	modules, err := toolModules()
	if err != nil {
		return "", err
	}
	recipe, files := fmt.Sprint(t), []string{path.Join(t.module, "go.mod")}
	for _, main := range slices.Sorted(maps.Values(t.programs)) {
		local, _ := fs.Glob(modules, path.Join(t.module, main, "*.go")) // Only local packages match.
		files = append(files, local...)
	}
	for _, file := range files {
		content, err := fs.ReadFile(modules, file)
		if err != nil {
			return "", err
		}
		recipe += string(content)
	}
	return recipe, nil
}
