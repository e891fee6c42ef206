package toolcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// patch changes one text in one file of a dependency, so that it compiles beside the others.
type patch struct{ module, file, old, new string }

// apply copies the module at source and the dependency into scratch, and returns a go.mod that has the patched copy.
func (p patch) apply(ctx context.Context, source, scratch string) (modFile string, err error) {
	original, err := moduleDir(ctx, source, p.module)
	if err != nil {
		return "", err
	}
	main, patched := filepath.Join(scratch, "main"), filepath.Join(scratch, "patched")
	modFile, path := filepath.Join(main, "go.mod"), filepath.Join(patched, p.file)
	if err := errors.Join(os.CopyFS(main, os.DirFS(source)), os.CopyFS(patched, os.DirFS(original))); err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	if err != nil || bytes.Count(content, []byte(p.old)) != 1 {
		return "", errors.Join(fmt.Errorf("%s must have %q once", path, p.old), err)
	}
	return modFile, errors.Join(os.WriteFile(path, bytes.Replace(content, []byte(p.old), []byte(p.new), 1), 0o644),
		run(ctx, source, nil, "go", "mod", "edit", "-replace="+p.module+"="+patched, modFile))
}

// moduleDir downloads a dependency of the module at source.
func moduleDir(ctx context.Context, source, module string) (string, error) {
	if err := run(ctx, source, nil, "go", "mod", "download", module); err != nil {
		return "", err
	}
	dir, err := commandIn(ctx, source, nil, "go", "list", "-m", "-f={{.Dir}}", module).Output()
	return strings.TrimSpace(string(dir)), err
}
