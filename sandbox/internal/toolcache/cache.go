// Package toolcache gets the real programs that the sandbox runs, and keeps them in the user's cache folder.
package toolcache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Cache is a folder with one entry for each thing that has been got.
type Cache struct {
	dir      string
	progress io.Writer
}

// Open returns the cache, which reports what it installs to progress.
func Open(progress io.Writer) (Cache, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return Cache{}, err
	}
	// With another folder, everything would be built again.
	dir := filepath.Join(cache, "lazuli", "kit")
	return Cache{dir, progress}, os.MkdirAll(dir, 0o755)
}

func (c Cache) say(format string, args ...any) { fmt.Fprintf(c.progress, format+"\n", args...) }

// ensure returns the folder of an item, and has fill make it if the cache has none for this recipe.
func (c Cache) ensure(name, recipe string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(c.dir, fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(recipe))))
	lock := flock.New(filepath.Join(c.dir, name+".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	c.say("Getting %s", name)
	start, draft := time.Now(), dir+".draft"
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o755)); err != nil {
		return "", err
	}
	finished := make(chan error)
	go func() { finished <- fill(draft) }()
	for ticks := time.Tick(time.Minute); ; {
		select {
		case <-ticks:
			c.say("  still at %s after %s", name, time.Since(start).Round(time.Minute))
		case err := <-finished:
			if err != nil {
				return "", fmt.Errorf("get %s: %w", name, err)
			}
			c.say("  got %s in %s", name, time.Since(start).Round(time.Second))
			return dir, os.Rename(draft, dir)
		}
	}
}

// run runs a program in dir, quietly unless it fails.
func run(ctx context.Context, dir string, env []string, program string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	if output, err := commandIn(ctx, dir, env, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output[max(0, len(output)-3000):])
	}
	return nil
}

func commandIn(ctx context.Context, dir string, env []string, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	// The tools' modules are in no workspace of the user's.
	command.Dir, command.Env = dir, slices.Concat(os.Environ(), env, []string{"GOWORK=off"})
	return command
}

// Azurite returns the script that starts Azurite's blob server.
func (c Cache) Azurite(ctx context.Context) (string, error) {
	const azurite = "azurite@3.37.0"
	if err := c.NeedPackage(ctx, "npm", "npm"); err != nil {
		return "", err
	}
	dir, err := c.ensure("azurite", azurite, func(dir string) error {
		return run(ctx, dir, nil, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund",
			azurite)
	})
	return filepath.Join(dir, "node_modules", "azurite", "dist", "src", "blob", "main.js"), err
}
