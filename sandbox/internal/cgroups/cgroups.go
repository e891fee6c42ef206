// Package cgroups gives the sandbox and each machine control groups of their own, on hosts with
// cgroup v1 or v2. It changes no group that it did not make.
package cgroups

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Mount is where a host keeps its hierarchies.
const Mount = "/sys/fs/cgroup"

// Hybrid is the folder of the v2 hierarchy that some hosts keep beside their v1 ones.
const Hybrid = "unified"

// Group is one group in each hierarchy: their folders, by the hierarchy's mount point.
type Group map[string]string

// IsUnified reports whether the host has cgroup v2 alone.
func (g Group) IsUnified() bool { return g[Mount] != "" }

// Locate finds the groups that a sandbox may make its own under. membership is the content of
// /proc/self/cgroup.
func Locate(mount, membership string) (Group, error) {
	parents := Group{}
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		controllers, own := strings.TrimPrefix(fields[1], "name="), fields[2]
		switch hierarchy := filepath.Join(mount, cmp.Or(controllers, Hybrid)); {
		case controllers == "" && exists(filepath.Join(mount, "cgroup.controllers")):
			parent, err := delegatingAncestor(mount, own)
			return Group{mount: parent}, err
		case exists(filepath.Join(hierarchy, own)):
			parents[hierarchy] = filepath.Join(hierarchy, own)
		case exists(hierarchy): // In a container, the mount is already this process's group.
			parents[hierarchy] = hierarchy
		}
	}
	if len(parents) == 0 {
		return nil, fmt.Errorf("no control groups are mounted at %s; use a Linux VM, or start with --no-machines", mount)
	}
	return parents, nil
}

// delegatingAncestor climbs, since under v2 a group with processes cannot hand controllers down.
func delegatingAncestor(mount, own string) (string, error) {
	for dir := filepath.Join(mount, own); ; dir = filepath.Dir(dir) {
		// An unreadable group hands nothing down.
		content, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control"))
		given := strings.Fields(string(content))
		if slices.Contains(given, "cpu") && slices.Contains(given, "memory") && slices.Contains(given, "pids") {
			return dir, nil
		}
		if dir == mount {
			return "", errors.New(
				"no control group above this process hands down the cpu, memory and pids controllers; " +
					"with systemd, run: systemd-run --scope -p Delegate=yes make up; " +
					"otherwise use a Linux VM, or start with --no-machines")
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Child names a group below g.
func (g Group) Child(name string) Group {
	child := Group{}
	for hierarchy, dir := range g {
		child[hierarchy] = filepath.Join(dir, name)
	}
	return child
}

// Create makes the group.
func (g Group) Create() error {
	for hierarchy, dir := range g {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return fmt.Errorf("make a control group (a container must be privileged for this): %w", err)
		}
		if filepath.Base(hierarchy) != "cpuset" {
			continue
		}
		// A new v1 cpuset has no processors and admits no process.
		for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
			inherited, err := os.ReadFile(filepath.Join(filepath.Dir(dir), name))
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), inherited, 0o644)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Delegate lets the groups below g use every controller that g has. Only v2 needs it.
func (g Group) Delegate() error {
	for _, dir := range g {
		available, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
		if errors.Is(err, fs.ErrNotExist) || (err == nil && len(strings.Fields(string(available))) == 0) {
			continue
		}
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"),
			[]byte("+"+strings.Join(strings.Fields(string(available)), " +")), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Join moves the calling process into the group.
func (g Group) Join() error {
	for _, dir := range g {
		if err := os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Thaw lets the group's killed processes end. Under v1 a frozen process ignores SIGKILL, and a runc
// that is killed while it updates a container leaves that frozen. Call it for as long as you wait.
func (g Group) Thaw() {
	for hierarchy, dir := range g {
		if filepath.Base(hierarchy) != "freezer" {
			continue
		}
		// Groups vanish during the walk. One that stays frozen shows as a process that does not end.
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Base(path) == "freezer.state" {
				_ = os.WriteFile(path, []byte("THAWED"), 0o644)
			}
			return nil
		})
	}
}

// Remove deletes the group and all below it, waiting for their dying processes to go.
func (g Group) Remove() (err error) {
	for range 300 {
		g.Thaw()
		err = nil
		for _, dir := range g {
			err = errors.Join(err, removeTree(dir))
		}
		if err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return err
}

func removeTree(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeTree(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, os.Remove(dir))
}
