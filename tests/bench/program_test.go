package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// cost is what commands took: their time, and the memory of the largest process among them.
type cost struct{ seconds, megabytes samples }

func (c *cost) add(b *testing.B, command rig.Command) {
	process := command.Prepare(b.Context())
	c.seconds.time(b, func() {
		output, err := process.CombinedOutput()
		require.NoError(b, err, "%s", output)
	})
	c.megabytes = append(c.megabytes, float64(process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
}

func pools(count, nodes int) string {
	entries := []string{"general: null"}
	for i := range count {
		entries = append(entries, fmt.Sprintf("pool-%d: {count: %d}", i, nodes))
	}
	return "{network: {cni: none, podCIDR: 10.128.0.0/12}, nodePools: {" + strings.Join(entries, ", ") + "}}"
}

func BenchmarkPreview(b *testing.B) {
	stack := newStack(b, rig.Start(b, "--no-machines"))
	var few, many cost
	for range *runs {
		stack.Try(b, func() { few.add(b, stack.Pulumi("preview")) }, pools(5, 2))
		stack.Try(b, func() { many.add(b, stack.Pulumi("preview")) }, pools(50, 2))
	}
	compare(b, "preview-seconds", many.seconds, few.seconds, 4)
	compare(b, "preview-megabytes", many.megabytes, few.megabytes, 4)

	resources := func(nodes int) (count samples) {
		stack.Try(b, func() { count = samples{float64(len(stack.Changes(b, "preview")))} }, pools(5, nodes))
		return count
	}
	compare(b, "resources-of-1000-and-10-nodes", resources(200), resources(2), 1)
}

func pulumiImports(b *testing.B, s rig.Sandbox, program string) []string {
	const ownImports = `{{if and .Module (eq .Module.Path "github.com/lazuli-k8s/lazuli")}}{{join .Imports "\n"}}{{end}}`
	imports := strings.Fields(s.Program("go", "list", "-deps", "-f", ownImports, program).Must(b))
	slices.Sort(imports)
	return slices.DeleteFunc(slices.Compact(imports), func(path string) bool {
		return !strings.HasPrefix(path, "github.com/pulumi/")
	})
}

// The SDK packages, which both programs need, are compiled once into an empty cache, and each run builds both programs
// on a copy of that. It can only overstate the ratio: in one build, Lazuli's packages would overlap with the SDK's.
func BenchmarkColdBuild(b *testing.B) {
	const smallest = "./examples/smallest"
	s, dir := rig.Sandbox{}, b.TempDir()
	packages, bare := pulumiImports(b, s, smallest), filepath.Join(dir, "bare.go")
	source := "package main\n"
	for _, path := range packages {
		source += fmt.Sprintf("import _ %q\n", path)
	}
	require.NoError(b, os.WriteFile(bare, []byte(source+"func main() {}\n"), 0o600))

	build := func(cache string, args ...string) rig.Command {
		return s.Program(append([]string{"env", "GOCACHE=" + cache, "go", "build"}, args...)...)
	}
	var shared, ours, baseline cost
	sdkCache := filepath.Join(dir, "sdk")
	shared.add(b, build(sdkCache, packages...))
	for run := range *runs {
		for source, program := range map[string]*cost{bare: &baseline, smallest: &ours} {
			cache := filepath.Join(dir, "cache")
			require.NoError(b, os.CopyFS(cache, os.DirFS(sdkCache)))
			program.add(b, build(cache, "-o", filepath.Join(cache, "program"), source))
			program.seconds[run] += shared.seconds[0]
			program.megabytes[run] = max(program.megabytes[run], shared.megabytes[0])
			require.NoError(b, os.RemoveAll(cache))
		}
	}
	compare(b, "cold-build-seconds", ours.seconds, baseline.seconds, 1.1)
	compare(b, "cold-build-megabytes", ours.megabytes, baseline.megabytes, 1.1)
}
