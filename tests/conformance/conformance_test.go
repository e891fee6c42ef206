// Package conformance_test runs Kubernetes' own tests against a cluster in the sandbox. It needs root on Linux.
package conformance_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

var (
	focus     = flag.String("focus", "", "run only the tests whose names match")
	processes = flag.String("processes", "8", "how many tests run at once")
)

// run boots a cluster, and has Ginkgo run the tests with these labels. Its report goes to bin/.
func run(t *testing.T, pools, labels string, flags ...string) {
	stack := rig.Start(t, "--kubernetes="+rig.Kubernetes, "--suite").Stack(t, "sandbox")
	stack.Edit(t, "{controlPlane: {count: 1}, addons: {snapshots: {enabled: true}}}")
	stack.Edit(t, "nodePools: "+pools)
	stack.Up().Must(t)
	stack.SaveKubeconfig(t)
	suite := stack.Exec(append([]string{
		"ginkgo",
		"--procs=" + *processes,
		"--label-filter=" + labels,
		"--focus=" + *focus, "--fail-on-empty", "--timeout=4h", "--no-color", "--silence-skips",
		"--output-dir=" + filepath.Join(rig.Checkout(), "bin"), "--junit-report=" + t.Name() + ".xml",
		filepath.Join(stack.Home, "bin", "e2e.test"), "--", "--provider=skeleton",
	}, flags...)...).Prepare(t.Context())
	suite.Stdout, suite.Stderr = os.Stdout, os.Stderr
	require.NoError(t, suite.Run())
	require.Contains(t, stack.Command("status").Must(t), `"linkLocalPackets":0,`)
}

const twoWorkers = "{general: {zones: [1], taints: null}}"

func TestConformance(t *testing.T) { run(t, twoWorkers, "Conformance") }

// This leaves out the tests that also need SCTP.
func TestNetworkPolicy(t *testing.T) { run(t, twoWorkers, "Feature: consistsOf NetworkPolicy") }

func TestStorage(t *testing.T) {
	driver, err := filepath.Abs("testdata/driver.yaml")
	require.NoError(t, err)
	// The stand-in allows a scale set four writes a minute, and each attachment is one. So each worker has its own set.
	const pools = "{general: null, a: {count: 1, zones: [1]}, b: {count: 1, zones: [1]}, c: {count: 1, zones: [1]}, " +
		"d: {count: 1, zones: [1]}}"
	// The disruptive tests sign in to nodes by SSH.
	run(t, pools,
		"Driver: containsAny disk.csi.azure.com && Feature: isSubsetOf VolumeSnapshotDataSource && !Disruptive",
		"--storage.testdriver="+driver)
}
