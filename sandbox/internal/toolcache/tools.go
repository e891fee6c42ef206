package toolcache

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/module"
)

// GoEnvironment is how the sandbox compiles everything. The Makefile and the library's build of the agent use the same
// flags, so all share Go's cache.
var GoEnvironment = []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false -gcflags=all=-dwarf=false"}

// tool is a group of Go programs: their makers' releases if all of them can be had, and otherwise built from a module
// under sandbox/tools.
type tool struct {
	name, module string
	// programs maps each one's name to its main package, and releases to its makers' file.
	programs map[string]string
	releases map[string]release
	// linkFlags stamp the version.
	linkFlags string
	tags      string
	cgo       bool
	patch     patch
}

// tool returns a folder with the programs.
func (c Cache) tool(ctx context.Context, t tool) (string, error) {
	recipe, err := t.recipe()
	if err != nil {
		return "", err
	}
	return c.ensure(t.name, recipe, func(dir string) error {
		if c.tryReleases(ctx, t.releases, dir) {
			return nil
		}
		return c.build(ctx, t, dir)
	})
}

func (c Cache) build(ctx context.Context, t tool, dir string) error {
	source, err := c.moduleOf(t)
	if err != nil {
		return err
	}
	c.say("  building it from source, which can take ten minutes")
	env := compilerEnvironment()
	if t.cgo {
		env = append(env, "CGO_ENABLED=1")
	}
	args := []string{"build", "-ldflags=-s -w " + t.linkFlags, "-tags=" + t.tags, "-o", dir}
	if t.patch != (patch{}) {
		scratch := filepath.Join(dir, "scratch")
		defer os.RemoveAll(scratch)
		modFile, err := t.patch.apply(ctx, source, scratch)
		if err != nil {
			return err
		}
		args = append(args, "-modfile="+modFile)
	}
	err = run(ctx, source, env, "go", slices.AppendSeq(args, maps.Values(t.programs))...)
	for name, main := range t.programs {
		if unversioned, _, _ := module.SplitPathVersion(main); err == nil {
			err = os.Rename(filepath.Join(dir, path.Base(unversioned)), filepath.Join(dir, name))
		}
	}
	return err
}

// Collecting garbage less often makes the compiler about a quarter faster.
func compilerEnvironment() []string {
	return append([]string{"GOGC=400", "GOMEMLIMIT=4GiB"}, GoEnvironment...)
}
