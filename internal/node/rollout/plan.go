package rollout

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// worker is a machine and whether pods can run on it.
type worker struct {
	azure.Machine
	usable bool
}

// limits is a pool's size and pace, in nodes.
type limits struct{ Count, MaxSurge, MaxUnavailable int }

// limitsAt keeps a pool as near to its live size as it may be. As in a Deployment, surge rounds up
// and unavailability down, but never so that both are zero.
func limitsAt(wanted nodeconfig.WantedSet, live int) (limits, error) {
	count := min(max(live, wanted.MinCount), wanted.MaxCount)
	surge, surgeErr := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(wanted.MaxSurge)), count, true)
	unavailable, unavailableErr := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(wanted.MaxUnavailable)),
		count, false)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return limits{count, surge, unavailable}, errors.Join(surgeErr, unavailableErr)
}

// move is what one pool does next. If it does nothing, it is done or waits for its new workers.
type move struct {
	growTo int
	remove []worker
}

// nextMove plans for one pool, given the workers of its wanted set and those of its former sets.
// The pool never has more than Count+MaxSurge machines by its doing, nor fewer than
// Count-MaxUnavailable usable ones.
func nextMove(wanted limits, current, outdated []worker) move {
	if surplus := len(current) - wanted.Count; surplus > 0 {
		needed := reach.Needed(withVolumes(current))
		current = slices.Clone(current)
		slices.Reverse(current) // The newest have the least on them.
		current = unusableFirst(neededLast(current, needed))
		outdated = append(slices.Clone(outdated), current[:surplus]...)
		current = current[surplus:]
	}
	room := wanted.Count + wanted.MaxSurge - len(current) - len(outdated)
	if missing := wanted.Count - len(current); missing > 0 && room > 0 {
		return move{growTo: len(current) + min(missing, room)}
	}
	if countUsable(current) < len(current) {
		// New workers that do not come up must not cost old ones, however broken those look.
		return move{}
	}

	spare := len(current) + countUsable(outdated) - max(0, wanted.Count-wanted.MaxUnavailable)
	broken := len(outdated) - countUsable(outdated)
	return move{remove: unusableFirst(replacedFirst(outdated, current))[:min(len(outdated), broken+max(0, spare))]}
}

// replacedFirst begins with the workers whose zone has a new one, where their pods' volumes can go at once.
func replacedFirst(outdated, current []worker) []worker {
	return firstThose(outdated, func(old worker) bool {
		return slices.ContainsFunc(current, func(successor worker) bool { return successor.Zone == old.Zone })
	})
}

func countUsable(workers []worker) (count int) {
	for _, candidate := range workers {
		if candidate.usable {
			count++
		}
	}
	return count
}

func unusableFirst(workers []worker) []worker {
	return firstThose(workers, func(candidate worker) bool { return !candidate.usable })
}

func firstThose(workers []worker, goesFirst func(worker) bool) []worker {
	var first, rest []worker
	for _, candidate := range workers {
		if goesFirst(candidate) {
			first = append(first, candidate)
		} else {
			rest = append(rest, candidate)
		}
	}
	return append(first, rest...)
}
