package cgroups_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cgroups"
)

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	return root
}

func TestOnV1EveryHierarchyGetsAGroup(t *testing.T) {
	root := tree(t, map[string]string{"cpu,cpuacct/job/tasks": "", "systemd/tasks": "", "unified/cgroup.procs": ""})
	parents, err := cgroups.Locate(root, "3:cpu,cpuacct:/job\n2:name=systemd:/outside/the/container\n1:rdma:/\n0::/\n")
	require.NoError(t, err)
	assert.Equal(t, cgroups.Group{
		root + "/cpu,cpuacct": root + "/cpu,cpuacct/job",
		root + "/systemd":     root + "/systemd",
		root + "/unified":     root + "/unified",
	}, parents)
}

func TestOnV2TheGroupGoesWhereControllersAreHandedDown(t *testing.T) {
	root := tree(t, map[string]string{
		"cgroup.controllers": "", "cgroup.subtree_control": "cpuset cpu io memory pids\n",
		"user.slice/cgroup.subtree_control": "memory pids\n", "user.slice/session.scope/cgroup.subtree_control": "",
	})
	parents, err := cgroups.Locate(root, "0::/user.slice/session.scope\n")
	require.NoError(t, err)
	assert.Equal(t, cgroups.Group{root: root}, parents)

	own := parents.Child("sandbox")
	require.NoError(t, own.Create())
	require.NoError(t, os.WriteFile(root+"/sandbox/cgroup.controllers", []byte("cpu memory pids\n"), 0o644))
	require.NoError(t, own.Delegate())
	enabled, err := os.ReadFile(root + "/sandbox/cgroup.subtree_control")
	require.NoError(t, err)
	assert.Equal(t, "+cpu +memory +pids", string(enabled))
}

func TestThawReachesEveryGroupBelowAndNoOther(t *testing.T) {
	const own, others = "freezer/sandbox/machine/pod/freezer.state", "freezer/other/freezer.state"
	root := tree(t, map[string]string{own: "FROZEN", others: "FROZEN"})
	cgroups.Group{root + "/freezer": root + "/freezer/sandbox"}.Thaw()
	for name, wanted := range map[string]string{own: "THAWED", others: "FROZEN"} {
		state, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		assert.Equal(t, wanted, string(state), name)
	}
}

func TestAHostThatCannotRunMachinesIsToldWhy(t *testing.T) {
	_, err := cgroups.Locate(tree(t, map[string]string{"cgroup.controllers": ""}), "0::/\n")
	require.ErrorContains(t, err, "hands down the cpu, memory and pids controllers")
	_, err = cgroups.Locate(t.TempDir(), "0::/\n")
	require.ErrorContains(t, err, "--no-machines")
}
