package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Footprint is what a running sandbox has on the host.
type Footprint struct {
	cgroups []string
	// namespaces are those of its processes.
	namespaces map[string]bool
}

// Footprint looks at the host.
func (s Sandbox) Footprint(t *testing.T) Footprint {
	t.Helper()
	var state struct {
		PID     int
		Cgroups map[string]string
	}
	content, err := os.ReadFile(filepath.Join(s.Home, "sandbox.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &state))

	seen := Footprint{namespaces: map[string]bool{}}
	for _, dir := range state.Cgroups {
		require.DirExists(t, dir)
		seen.cgroups = append(seen.cgroups, dir)
	}
	own := namespacesOf("/proc/self")
	for namespace, link := range namespacesOf(fmt.Sprintf("/proc/%d/root/proc/[0-9]*", state.PID)) {
		// One that is held open keeps its number from another sandbox. A mount namespace would keep its loop devices too.
		if own[namespace] == "" && !strings.HasPrefix(namespace, "mnt:") {
			if held, err := os.Open(link); err == nil {
				seen.namespaces[namespace] = true
				t.Cleanup(func() { assert.NoError(t, held.Close()) })
			}
		}
	}
	require.Greater(t, len(seen.namespaces), 10, "the search must be able to find namespaces")
	require.NotEmpty(t, loopDevices(s), "the search must be able to find loop devices")
	return seen
}

// CheckGoneAfterDown stops the sandbox, and wants nothing of it left.
func (f Footprint) CheckGoneAfterDown(t *testing.T, s Sandbox) {
	t.Helper()
	s.Make("down").Must(t)
	for _, dir := range append(f.cgroups, s.Home) {
		assert.NoDirExists(t, dir)
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	require.NoError(t, err)
	assert.NotContains(t, string(mounts), s.Home)
	for namespace := range f.namespaces {
		assert.NotContains(t, string(mounts), namespace)
	}
	// The host's init reaps the dead daemon, and the kernel frees the loop devices, a moment later.
	Eventually(t, 30*time.Second, func() error {
		for namespace := range namespacesOf("/proc/[0-9]*") {
			if f.namespaces[namespace] {
				return fmt.Errorf("a process is left in %s", namespace)
			}
		}
		environments, _ := filepath.Glob("/proc/[0-9]*/environ") // The pattern is well formed.
		for _, path := range environments {
			if variables, _ := os.ReadFile(path); strings.Contains(string(variables), s.Home) {
				return fmt.Errorf("the process of %s is left", path)
			}
		}
		if left := loopDevices(s); len(left) > 0 {
			return fmt.Errorf("loop devices are left: %v", left)
		}
		return nil
	})
}

// namespacesOf has a link to each, by its name.
func namespacesOf(processes string) map[string]string {
	found := map[string]string{}
	links, _ := filepath.Glob(processes + "/ns/*") // The pattern is well formed.
	for _, link := range links {
		if namespace, err := os.Readlink(link); err == nil {
			found[namespace] = link
		}
	}
	return found
}

func loopDevices(s Sandbox) (devices []string) {
	files, _ := filepath.Glob("/sys/block/loop*/loop/backing_file") // The pattern is well formed.
	for _, file := range files {
		if backing, _ := os.ReadFile(file); strings.Contains(string(backing), s.Home) {
			devices = append(devices, file)
		}
	}
	return devices
}
