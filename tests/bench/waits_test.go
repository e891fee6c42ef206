package bench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// atTwoSizes measures each at a usual size and at ten times that, each size in a sandbox of its own.
func atTwoSizes(b *testing.B, usual int, targets map[string]float64, run func(b *testing.B, size int, times map[string]*samples)) {
	bySize := map[int]map[string]*samples{}
	for _, size := range []int{usual, 10 * usual} {
		bySize[size] = map[string]*samples{}
		for measure := range targets {
			bySize[size][measure] = &samples{}
		}
		for range *runs {
			isolated(b, fmt.Sprint(size), func(b *testing.B) { run(b, size, bySize[size]) })
		}
	}
	for measure, target := range targets {
		compare(b, measure+"-seconds", *bySize[10*usual][measure], *bySize[usual][measure], target)
	}
}

// With one control-plane node, since each keeps several copies of the data on the one disk. The size is in megabytes.
func BenchmarkBackupAndRestore(b *testing.B) {
	atTwoSizes(b, 200, map[string]float64{"backup": 10, "restore": 3}, func(b *testing.B, size int, times map[string]*samples) {
		stack := newStack(b, rig.Start(b),
			"{controlPlane: {count: 1}, etcd: {quotaGB: 3, diskSizeGB: 16, backup: {every: 24h}}, nodePools: {general: {count: 1}}}")
		stack.BuildCLI(b)
		stack.Up().Must(b)
		stack.Shell(member, fmt.Sprintf(`head -c 750000 /dev/urandom | base64 --wrap=0 >/tmp/megabyte
			seq %d | xargs -P 2 -I N sh -c 'etcdctl put /ballast/N </tmp/megabyte' >/dev/null`, size)).Must(b)

		var backup struct{ Name string }
		times["backup"].time(b, func() {
			backup = rig.Decode[struct{ Name string }](b, stack.Lazuli("backup", "--format=json"))
		})
		stack.Shell(member, "etcdctl del /ballast/1").Must(b)
		stack.Edit(b, "etcd: {restoreFrom: {backup: "+backup.Name+"}}")
		times["restore"].profile(b, stack, fmt.Sprint("restore-", size), func() { stack.Up().Must(b) })
		require.Len(b, strings.Fields(stack.Shell(member, "etcdctl get --prefix --keys-only /ballast/").Must(b)), size)
	})
}

func BenchmarkSecretsKey(b *testing.B) {
	atTwoSizes(b, 500, map[string]float64{"rotation": 1.5}, func(b *testing.B, size int, times map[string]*samples) {
		stack := newStack(b, rig.Start(b), "nodePools: {general: {count: 1}}")
		stack.Up().Must(b)
		stack.SaveKubeconfig(b)
		var secrets strings.Builder
		for i := range size {
			fmt.Fprintf(&secrets, "---\n{apiVersion: v1, kind: Secret, metadata: {name: s%d}, stringData: {key: %s}}\n", i,
				strings.Repeat("x", 2000))
		}
		create := stack.Kubectl("create", "--validate=false", "--filename=-")
		create.Stdin = secrets.String()
		create.Must(b)

		stack.Edit(b, "rotate: {secretsKey: 1}")
		times["rotation"].profile(b, stack, fmt.Sprint("rotation-", size), func() { stack.Up().Must(b) })
		// The API servers have dropped the former key, and fail a list with any Secret that is still under it.
		require.Len(b, strings.Fields(stack.Kubectl("get", "secrets", "--output=name").Must(b)), size)
	})
}

// The size is the number of pods on a worker that dies. The time includes repair.after, at its least, and ends once all run
// on its successor.
func BenchmarkRepair(b *testing.B) {
	atTwoSizes(b, 10, map[string]float64{"repair": 1.5}, func(b *testing.B, size int, times map[string]*samples) {
		stack, _ := startSmall(b, "nodePools: {general: {count: 1, zones: [1], repair: {after: 1m}}}")
		stack.Apply(b, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: idle}, spec: {replicas: %d,
			selector: {matchLabels: {app: idle}}, template: {metadata: {labels: {app: idle}},
			spec: {containers: [{name: idle, image: busybox, command: [sleep, "86400"]}]}}}}`, size))
		awaitPods := func(selector string) {
			rig.Eventually(b, 15*time.Minute, func() error {
				running := stack.Kubectl("get", "pods", "--output=name", "--field-selector=status.phase=Running"+selector).Must(b)
				if count := strings.Count(running, "\n"); count < size {
					return fmt.Errorf("%d of %d pods run", count, size)
				}
				return nil
			})
		}
		awaitPods("")
		broken := stack.Nodes(b, "lazuli.io/pool")[0]
		times["repair"].time(b, func() {
			stack.ARM("POST", strings.TrimPrefix(broken.Spec.ProviderID, "azure://")+"/powerOff").Must(b)
			awaitPods(",spec.nodeName!=" + broken.Name)
		})
	})
}

// The size is that of a pool of simulated workers.
func BenchmarkStatusAndDestroy(b *testing.B) {
	atTwoSizes(b, 10, map[string]float64{"status": 2, "destroy": 2}, func(b *testing.B, size int, times map[string]*samples) {
		stack := startCrowd(b)
		stack.BuildCLI(b)
		stack.Edit(b, fmt.Sprintf("nodePools: {crowd: {count: %d}}", size))
		stack.Up().Must(b)
		times["status"].time(b, func() {
			// Its exit code tells of problems, which a simulated worker may have.
			printed, _ := stack.Lazuli("status").Try()
			require.GreaterOrEqual(b, strings.Count(printed, "-crowd-"), size)
		})
		times["destroy"].time(b, func() { stack.Pulumi("destroy", "--yes", "--skip-preview", "--run-program").Must(b) })
		require.Empty(b, stack.Resources(b, ""))
	})
}
