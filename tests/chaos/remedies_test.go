package chaos_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/tests/internal/chaos"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

var (
	stoppedVM    = regexp.MustCompile(`the VM of (\S+) is stopped`)
	laterAttempt = regexp.MustCompile(`this update restores nothing.* set etcd.restoreFrom.attempt to (\d+)`)
	undoFirst    = regexp.MustCompile(`undo it until that is repaired|leave this at \d+ for now`)
	alreadyThere = regexp.MustCompile(`\((\S+)\):\s+error: .*cannot create already existing resource '([^']+)'`)
)

// remedyIn returns what a problem of status tells a person to do, or nil if that is to wait.
func (s *turn) remedyIn(problem string) func() {
	switch {
	case stoppedVM.MatchString(problem):
		return func() { s.startVMs(problem) }
	case strings.Contains(problem, "pulumi up --refresh"):
		return func() { s.up("--refresh") }
	case strings.Contains(problem, "pulumi up") && !strings.Contains(problem, "the control plane adds the rest"):
		return func() { s.up() }
	}
	return nil
}

func (s *turn) startVMs(text string) {
	for _, each := range s.machines() {
		if strings.Contains(text, "the VM of "+each.node+" is stopped") {
			// A repair may have deleted a worker meanwhile.
			if _, err := s.ARM("POST", each.id+"/start").Try(); err != nil && isMember(each.node) {
				s.t.Fatal(err)
			}
		}
	}
}

func (s *turn) up(flags ...string) { s.converge(s.StartUp(s.t, flags...), flags) }

// converge does what each failure of an update says, until one succeeds.
func (s *turn) converge(update *rig.Update, flags []string) {
	const mostTries, longestUpdate = 6, 25 * time.Minute
	for try := 1; ; try++ {
		if !awaitEnd(update, longestUpdate) {
			update.Interrupt(s.t)
			s.t.Fatalf("the update has not ended after %s:\n%s", longestUpdate, lastLines(update.Printed(), 40))
		}
		printed, err := update.Printed(), update.Wait()
		if attempt := laterAttempt.FindStringSubmatch(printed); err == nil && attempt != nil && s.restoring != "" {
			number, _ := strconv.Atoi(attempt[1]) // It is digits.
			s.log("raising the attempt to %d", number)
			s.setAttempt(number)
		} else if err == nil {
			s.finishUpdate()
			return
		} else {
			s.log("the update failed:\n%s", errorsIn(printed))
			require.Less(s.t, try, mostTries, "the remedies do not work")
			flags = s.follow(printed, err, flags)
		}
		require.Less(s.t, try, mostTries, "the remedy does not work")
		update = s.StartUp(s.t, flags...)
	}
}

func (s *turn) finishUpdate() {
	s.log("the update succeeded")
	require.False(s.t, s.holds, "a roll has got past a budget that allows no disruption")
	s.needsUp = false
	s.SaveKubeconfig(s.t)
	if s.Fault == "" {
		// Kubernetes' own reports of pods lag a little.
		rig.Eventually(s.t, 45*time.Second, func() error {
			if found := s.probe().ofCluster(); len(found) > 0 {
				return fmt.Errorf("the update has succeeded, and the probe finds %q", found)
			}
			return nil
		})
	}
}

// follow does what a failed update has printed, and returns the flags of the next.
func (s *turn) follow(printed string, failure error, flags []string) []string {
	errors := errorsIn(printed)
	switch {
	case strings.Contains(failure.Error(), "signal: killed"):
	case strings.Contains(errors, "pulumi cancel"):
		s.Pulumi("cancel", "--yes").Must(s.t)
	case alreadyThere.MatchString(printed) && s.Fault == chaos.Kill:
		s.adopt(printed)
	case strings.Contains(errors, "relax the pod's PodDisruptionBudget") && s.holds:
		s.holds = false
		s.apply(guardedManifest)
		s.Edit(s.t, "nodePools: {general: {rollout: null}}")
	case s.Fault == "":
		s.t.Fatalf("with no fault, the update must succeed: %v", failure)
	case undoFirst.MatchString(errors):
		edited, holds := s.readFile(s.t), s.holds
		s.writeFile(s.t, s.formerFile)
		s.holds = false
		s.startVMs(errors)
		s.up("--refresh")
		s.writeFile(s.t, edited)
		s.holds, s.needsUp = holds, true
	case stoppedVM.MatchString(printed):
		s.startVMs(printed)
		time.Sleep(heartbeat.Interval)
	case strings.Contains(printed, "pulumi up --refresh") && !slices.Contains(flags, "--refresh"):
		return []string{"--refresh"}
	case strings.Contains(errors, "pulumi up"):
		time.Sleep(heartbeat.Interval) // The cause is a fault that has ended, or that the cluster mends.
	default:
		// The fault has struck a call of Pulumi's own, which knows no remedy. Then status must have one.
		s.log("it has named no remedy")
		time.Sleep(heartbeat.Interval)
	}
	return flags
}

// adopt follows the manual's steps for a resource whose creation was cut short.
func (s *turn) adopt(printed string) {
	type state struct {
		Deployment struct {
			Pending []struct{ Resource struct{ URN string } } `json:"pending_operations"`
		}
	}
	pending := rig.Decode[state](s.t, s.Pulumi("stack", "export")).Deployment.Pending
	args := []string{"refresh", "--yes"}
	for _, match := range alreadyThere.FindAllStringSubmatch(printed, -1) {
		i := slices.IndexFunc(pending, func(each struct{ Resource struct{ URN string } }) bool {
			return strings.HasSuffix(each.Resource.URN, "::"+match[1])
		})
		require.GreaterOrEqual(s.t, i, 0, "%s is no pending operation", match[1])
		args = append(args, "--import-pending-creates", pending[i].Resource.URN, "--import-pending-creates", match[2])
	}
	s.Pulumi(args...).Must(s.t)
}

var errorText = regexp.MustCompile(`(?m)^ *error: .*(\n(\t| {6,}| +[*\t]).*)*`)

// errorsIn leaves out the warnings and the progress.
func errorsIn(printed string) string {
	_, diagnostics, found := strings.Cut(printed, "\nDiagnostics:")
	if !found {
		diagnostics = printed
	}
	var errors []string
	for _, text := range errorText.FindAllString(diagnostics, -1) {
		errors = append(errors, text[:min(len(text), 1500)])
	}
	return strings.Join(errors, "\n")
}
