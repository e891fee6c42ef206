// Package chaos_test runs a seeded sequence of changes and faults on one real cluster, and holds it to its promises after
// each. It needs root on Linux.
package chaos_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/chaos"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

var (
	seed        = flag.Uint64("seed", rand.Uint64N(1e6), "chooses the steps")
	wantedSteps = flag.String("steps", "20", "how many to draw, or their names")
	release     = flag.String("release", "", "run this release in place of the checkout")
)

func menu() chaos.Menu {
	menu := chaos.Menu{Changes: map[string]int{}, Faults: map[string]int{}}
	for name, each := range updates {
		menu.Changes[name], menu.Updates = each.weight, append(menu.Updates, name)
	}
	for name, each := range actions {
		menu.Changes[name] = each.weight
	}
	for name, each := range faults {
		menu.Faults[name] = each.weight
	}
	return menu
}

func TestChaos(t *testing.T) {
	steps, err := menu().Steps(*seed, *wantedSteps)
	require.NoError(t, err)
	t.Logf("seed %d: %v", *seed, steps)
	var begun []string
	// As the first clean-up it runs last, and so ends the output.
	t.Cleanup(func() {
		if t.Failed() && len(begun) > 0 {
			t.Logf("seed %d failed in step %d of: %s\nTo repeat it: %s", *seed, len(begun), strings.Join(begun, ", "), repeating(begun))
		}
	})
	c := start(t)
	for i, step := range steps {
		begun = append(begun, step.String())
		rig.Step(t, fmt.Sprint(i+1, " ", step), func(t *testing.T) { (&turn{cluster: c, t: t, Step: step, number: i + 1}).run() })
	}
	require.Zero(t, rig.Decode[struct{ LinkLocalPackets int }](t, c.Command("status")).LinkLocalPackets)
}

// repeating names the steps, which then stay the same when others are added to the menu.
func repeating(steps []string) string {
	command := fmt.Sprintf("make chaos SEED=%d STEPS=%s", *seed, strings.Join(steps, ","))
	if *release != "" {
		command += " RELEASE=" + *release
	}
	return command
}

// turn is one step on the cluster.
type turn struct {
	*cluster
	chaos.Step
	t      *testing.T
	number int
	began  time.Time
	// struck is what the step's fault has done.
	struck damage
	// formerFile is the stack file before the step's edit, and needsUp says that no update has succeeded since that.
	formerFile []byte
	needsUp    bool
	// restoring is the backup that the step restores, and holds says that a budget blocks its drains.
	restoring string
	holds     bool
}

func (s *turn) log(format string, values ...any) {
	s.t.Helper()
	s.t.Logf("%s %s", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, values...))
}

func (s *turn) run() {
	s.began, s.formerFile = time.Now(), s.readFile(s.t)
	s.mark()
	finishWatch := s.WatchEtcd(s.t)
	if s.FaultFirst || s.Change == "" {
		s.strike()
	}
	if _, isUpdate := updates[s.Change]; isUpdate {
		s.runUpdate()
	} else {
		s.runAction()
	}
	s.settle()
	s.check(finishWatch)
	s.remember()
	s.keep(s.t)
}

// runUpdate ends once an update has succeeded.
func (s *turn) runUpdate() {
	flags := updates[s.Change].edit(s)
	s.needsUp = true
	update := s.StartUp(s.t, flags...)
	if !s.FaultFirst && s.Fault != "" {
		// Most updates are over in half this time. What the longer ones do later, they have done before.
		delay := time.Duration(s.Chance.Float64()*s.Chance.Float64()*float64(100*time.Second)) + 2*time.Second
		if hasEnded := awaitEnd(update, delay); s.Fault != chaos.Kill {
			s.strike()
		} else if !hasEnded {
			s.log("killing the update")
			update.Interrupt(s.t)
		}
	}
	// An update may rightly wait for a fault to end.
	if s.struck.end != nil {
		time.Sleep(time.Minute)
		awaitEnd(update, time.Duration(s.Chance.IntN(90))*time.Second)
		s.endFault()
	}
	s.converge(update, flags)
}

func awaitEnd(update *rig.Update, limit time.Duration) bool {
	select {
	case <-update.Done:
		return true
	case <-time.After(limit):
		return false
	}
}

// runAction is also for a step that has only a fault.
func (s *turn) runAction() {
	if s.Change != "" {
		actions[s.Change].do(s)
	}
	if s.Change != "" && s.Fault != "" && !s.FaultFirst {
		time.Sleep(time.Duration(s.Chance.IntN(15)) * time.Second)
		s.strike()
	}
	if s.struck.end != nil {
		s.awaitReport()
		s.endFault()
	}
}

func (s *turn) check(finishWatch func() rig.EtcdOutages) {
	ended := time.Now()
	if s.restoring != "" {
		s.historyBegan = ended
	}
	time.Sleep(5 * time.Second) // The API and each workload have been heard from since.
	calls, reports := s.observed()
	outages := finishWatch()

	for _, each := range s.ledgers {
		content := s.mustKubectl("exec", "--namespace="+each.name, "ledger-0", "--", "/program", "read", ledgerFile)
		require.NoError(s.t, chaos.CheckVolume(each.name, content, reports))
	}
	require.NoError(s.t, chaos.CheckHistory(calls, s.historyBegan))
	require.Equal(s.t, fmt.Sprint(s.marker), s.mustKubectl("get", "configmap/marker", "--output=jsonpath={.data.value}"),
		"etcd must be rewound by a restore, to its backup, and by nothing else")
	s.checkBudget(ended)
	if s.restoring == "" && !s.struck.stopsEtcd {
		require.Empty(s.t, outages.Together, "two etcd members were down together")
	}
	s.log("passed with %d calls and %d volumes, after %s", len(calls), len(s.ledgers), time.Since(s.began).Round(time.Second))
}

// checkBudget takes a pod that has not been heard from since that time for one that has ended.
func (s *turn) checkBudget(until time.Time) {
	if _, reports := s.observed(); s.restoring == "" && !s.struck.endsPods {
		require.NoError(s.t, chaos.CheckBudget(guarded, guardedPods-1, s.began, until, reports))
	}
}

func oneOf[T any](s *turn, choices ...T) T {
	s.t.Helper()
	require.NotEmpty(s.t, choices)
	return choices[s.Chance.IntN(len(choices))]
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return cmp.Or(strings.Join(lines[max(0, len(lines)-count):], "\n"), "nothing")
}
