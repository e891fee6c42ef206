// Package health judges a control plane by its VMs and heartbeats: what is wrong with it, which
// edits it cannot take, and in which order its members take the rest.
package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
)

// Power is the state of a member's VM.
type Power int

// The kinds of [Power].
const (
	Absent Power = iota
	Stopped
	Running
)

// State is what was found at one time. Its maps are by member name.
type State struct {
	// Group is the VMs' resource group.
	Group string
	VMs   map[string]Power
	Beats map[string]heartbeat.Beat
	Now   time.Time
}

// reports is false for a member whose last beat may no longer be true.
func (s State) reports(member string) bool {
	return s.VMs[member] == Running && s.Beats[member].IsFresh(s.Now)
}

// isOutOfTouch says that no member reports.
func (s State) isOutOfTouch() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(s.Beats)), s.reports)
}

// Voters says of each etcd voter whether it is up. It is empty if no control-plane node reports a quorum.
func (s State) Voters() map[string]bool {
	var newest heartbeat.Beat
	for _, member := range slices.Sorted(maps.Keys(s.Beats)) {
		if beat := s.Beats[member]; s.reports(member) && len(beat.Voters) > 0 && beat.Time.After(newest.Time) {
			newest = beat
		}
	}
	voters := map[string]bool{}
	for member, up := range newest.Voters {
		voters[member] = up && s.VMs[member] == Running
	}
	return voters
}

// trouble says what is wrong with a member and how to repair it. It is empty for one that is
// well, and for one that has never run.
func (s State) trouble(member string) string { return cmp.Or(s.outage(member), s.fault(member)) }

const converge = "pulumi up converges it again"

// fault is a trouble that leaves the member in service. Causes come before what follows from them.
func (s State) fault(member string) string {
	switch beat := s.Beats[member]; {
	case !s.reports(member):
	case beat.Fault != "":
		return fmt.Sprintf("%s reports: %s; %s", member, beat.Fault, converge)
	case beat.ObjectFault != "":
		return fmt.Sprintf("%s reports: %s; end what keeps it so, if anything does, and run pulumi up", member, beat.ObjectFault)
	case beat.ServiceProblem != "":
		return fmt.Sprintf("%s reports: %s", member, beat.ServiceProblem)
	}
	return ""
}

// outage is a trouble of the member's VM, etcd or API server.
func (s State) outage(member string) string {
	beat, hasRun := s.Beats[member]
	voters := s.Voters()
	up, votes := voters[member]
	switch {
	case !hasRun && !votes && s.VMs[member] != Stopped:
		return ""
	case s.VMs[member] == Absent && len(voters) > 0 && !votes:
		return "" // It was removed on purpose.
	case s.VMs[member] == Absent:
		return fmt.Sprintf("the VM of %s is gone; pulumi up --refresh makes it again", member)
	case s.VMs[member] == Stopped:
		return fmt.Sprintf(
			"the VM of %[1]s is stopped; run az vm start --resource-group %[2]s --name %[1]s, "+
				"or delete the VM and run pulumi up --refresh", member, s.Group)
	case s.isOutOfTouch() && len(s.silent()) > 1:
		// They have hardly all failed at once, so none is to be deleted.
		return member + " has stopped reporting, as have the others; " +
			"if the state store is up and this machine's clock is right, " + converge
	case !s.reports(member):
		return fmt.Sprintf("%s has stopped reporting, or this machine's clock is wrong; %s, or else delete its VM",
			member, converge)
	case beat.Problem != "":
		return fmt.Sprintf("%s reports: %s; %s", member, beat.Problem, converge)
	case beat.RecordLost:
		return fmt.Sprintf("%s finds records/cluster.json in the state store missing or stale; pulumi up writes it again",
			member)
	case votes && !up:
		return fmt.Sprintf("the other control-plane nodes cannot reach etcd on %s; %s", member, converge)
	}
	return ""
}

// Troubles lists the trouble of each of the members that has any.
func (s State) Troubles(members []string) (troubles []string) {
	for _, member := range members {
		if trouble := s.trouble(member); trouble != "" {
			troubles = append(troubles, trouble)
		}
	}
	return troubles
}

// NeedsApply reports whether running a member's gate again may cure it. With another's VM off it
// would only wait for a quorum that the user has to bring back.
func (s State) NeedsApply(member string, declared []string) bool {
	return s.trouble(member) != "" && !slices.ContainsFunc(declared, func(other string) bool {
		return s.VMs[other] != Running
	})
}

// Order sorts the members so that those that are out of service come before any that would be disturbed.
func (s State) Order(members []string) []string {
	rank := func(member string) int {
		if beat, hasRun := s.Beats[member]; s.VMs[member] != Running || !hasRun || s.outage(member) != "" {
			return int(s.VMs[member])
		} else if beat.RetiredFor != "" || beat.Waiting != "" {
			return int(Running) + 1
		}
		return int(Running) + 2
	}
	return slices.SortedStableFunc(slices.Values(members), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// Hosts lists the members that are fit to run the cluster's tasks, or else those that may become so in this update.
func (s State) Hosts(members []string) []string {
	for _, isFit := range []func(member string) bool{
		func(member string) bool { return s.VMs[member] == Running && s.trouble(member) == "" },
		func(member string) bool { return s.VMs[member] != Stopped },
	} {
		if fit := slices.DeleteFunc(slices.Clone(members), func(member string) bool { return !isFit(member) }); len(fit) > 0 {
			return fit
		}
	}
	return members
}
