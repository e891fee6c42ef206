package chaos_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
)

const (
	// catchUp is how long status may lag behind what the heartbeats tell.
	catchUp = heartbeat.Lifetime + heartbeat.Interval
	// slowestReport is for what the manual says is reported after five minutes.
	slowestReport = 5*time.Minute + catchUp
	// slowestMend is a repair with a drain that runs out.
	slowestMend = 15 * time.Minute
)

func anyOf(kinds ...string) func(*turn, findings, string) bool {
	return func(_ *turn, found findings, about string) bool {
		return slices.ContainsFunc(kinds, func(kind string) bool { return found.has(kind, strings.Fields(about)...) })
	}
}

func outOfService(s *turn, found findings, node string) bool {
	return anyOf(gone, stopped, cutOff, unwell, notReady)(s, found, node)
}

func anythingBroken(_ *turn, found findings, _ string) bool { return len(found.ofCluster()) > 0 }

// problems tell of each thing that status can say whether it is so. isThere gets the pattern's group, if it has one.
var problems = []struct {
	pattern *regexp.Regexp
	isThere func(s *turn, found findings, about string) bool
}{
	{regexp.MustCompile(`^the VM of (\S+) is gone`), anyOf(gone)},
	{regexp.MustCompile(`^the VM of (\S+) is stopped`), anyOf(stopped)},
	{regexp.MustCompile(`^(\S+) has stopped reporting`), func(s *turn, found findings, node string) bool {
		return found.has(storeDown) || outOfService(s, found, node)
	}},
	{regexp.MustCompile(`^no control-plane node has reported`), anyOf(storeDown)},
	{regexp.MustCompile(`^\S+ finds (records/cluster.json) `), anyOf(lacking)},
	{regexp.MustCompile(`^the other control-plane nodes cannot reach etcd on (\S+);`), outOfService},
	{regexp.MustCompile(`^\S+ cannot back etcd up`), anyOf(storeDown, cutOff)},
	{regexp.MustCompile(`^etcd has no quorum`), anyOf(noQuorum)},
	{regexp.MustCompile(`^(\S+) is not Ready`), outOfService},
	{regexp.MustCompile(`^(\S+) will be replaced`), outOfService},
	{regexp.MustCompile(`^(?:pool|scale set) \S+ has \d+ of \d+ workers`), anyOf(wrongSize, notReady, cordoned)},
	{regexp.MustCompile(`^cordoned, and so closed to new pods: ([\w-]+)`), anyOf(cordoned)},
	{regexp.MustCompile(`^the add-ons' `), anyOf(lacking, broken)},
	{regexp.MustCompile(`^whether .* is not known`), anythingBroken},
	{regexp.MustCompile(`^pod (\S+)/ledger-0 cannot get its volume`), anyOf(workloadDown)},
	{regexp.MustCompile(`^pod \S+ blocks the drain of ([\w-]+)`), anyOf(cordoned)},
	{regexp.MustCompile(`^\S+ reports: .*records/settled.json`), func(s *turn, _ findings, _ string) bool {
		_, err := s.Blob(s.t, "records/settled.json").Try()
		return err != nil
	}},
	{regexp.MustCompile(`^\S+ reports: `), anythingBroken},
}

// sight is what status and the probe say at one time.
type sight struct {
	// confirmed and doubted are status's problems. The probe has found only the first.
	confirmed, doubted []string
	found              findings
}

func (v sight) isGreen() bool { return len(v.confirmed)+len(v.doubted) == 0 }

func (v sight) String() string {
	return fmt.Sprintf("status says %q, and wrongly %q; the probe finds %q", v.confirmed, v.doubted, v.found)
}

func (s *turn) look() (v sight) {
	var status struct{ Problems []string }
	printed, err := s.lazuli("status", "--format=json").Try()
	require.NoError(s.t, json.Unmarshal([]byte(printed), &status), "status must work through every fault: %v", err)
	require.Equal(s.t, len(status.Problems) == 0, err == nil, "status must fail if it names a problem, and only then: %v", err)
	v.found = s.probe()
	for _, problem := range status.Problems {
		if s.isThere(problem, v.found) {
			v.confirmed = append(v.confirmed, problem)
		} else {
			v.doubted = append(v.doubted, problem)
		}
	}
	return v
}

func (s *turn) isThere(problem string, found findings) bool {
	for _, kind := range problems {
		if match := kind.pattern.FindStringSubmatch(problem); match != nil {
			return kind.isThere(s, found, strings.Join(match[1:], ""))
		}
	}
	return false
}

var changingNumbers = regexp.MustCompile(`\d+`)

// watch looks until done says so. It fails once status and the probe have disagreed for longer than the heartbeats explain.
func (s *turn) watch(limit time.Duration, goal string, done func(sight) bool) {
	s.t.Helper()
	doubtedSince, honestAt, said := map[string]time.Time{}, time.Now(), ""
	// A look keeps the cores busy, so a long wait takes fewer.
	for began := time.Now(); ; time.Sleep(min(5*time.Second+time.Since(began)/10, 20*time.Second)) {
		now, stillDoubted := s.look(), map[string]time.Time{}
		if now.String() != said {
			said = now.String()
			s.log("%s", said)
		}
		for _, problem := range now.doubted {
			key := changingNumbers.ReplaceAllString(problem, "")
			if stillDoubted[key] = doubtedSince[key]; stillDoubted[key].IsZero() {
				stillDoubted[key] = time.Now()
			}
			require.Less(s.t, time.Since(stillDoubted[key]), catchUp, "status names a problem that is not there: %s", now)
		}
		if doubtedSince = stillDoubted; !now.isGreen() || len(now.found) == 0 {
			honestAt = time.Now()
		}
		require.Less(s.t, time.Since(honestAt), slowestReport, "status is green on a cluster that does not work: %s", now)
		if done(now) {
			return
		}
		require.Less(s.t, time.Since(began), limit, "after %s, %s: %s", limit, goal, now)
	}
}

// awaitReport keeps a fault in force until status has told of it, and of nothing else.
func (s *turn) awaitReport() {
	struck := time.Now()
	s.watch(slowestReport, "status has not named the fault", func(now sight) bool {
		return time.Since(struck) > heartbeat.Lifetime && len(now.confirmed) > 0 && len(now.doubted) == 0
	})
}

// settle waits until the cluster works and status is green. It follows the remedies of the problems that need one.
func (s *turn) settle() {
	followed := map[string]int{}
	s.watch(slowestMend, "the cluster has not recovered", func(now sight) bool {
		// A broken budget is the cause of what else a long wait would find.
		if until := time.Now().Add(-90 * time.Second); s.number > 0 && until.After(s.began) {
			s.checkBudget(until)
		}
		// A record that an earlier step has deleted is missed only after ten minutes.
		mendable := slices.DeleteFunc(slices.Clone(now.confirmed), func(problem string) bool {
			return !s.struck.needsRemedy && !strings.Contains(problem, "records/settled.json")
		})
		// Starting a VM comes before any update, which would be refused.
		for _, urgent := range []bool{true, false} {
			for _, problem := range mendable {
				if remedy := s.remedyIn(problem); remedy != nil && urgent == strings.HasPrefix(problem, "the VM of") {
					followed[problem]++
					require.LessOrEqual(s.t, followed[problem], 2, "its remedy does not work: %s", problem)
					s.log("following the remedy of: %s", problem)
					remedy()
					return false
				}
			}
		}
		return now.isGreen() && len(now.found) == 0
	})
}
