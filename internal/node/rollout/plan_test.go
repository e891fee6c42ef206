package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestAnyPoolConvergesWithinItsLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	serial := 0
	newWorker := func(usable bool) worker {
		serial++
		return worker{azure.Machine{Name: fmt.Sprint(serial)}, usable}
	}
	some := func() (workers []worker) {
		for range random.IntN(8) {
			workers = append(workers, newWorker(random.IntN(5) > 0))
		}
		return workers
	}
	for range 5000 {
		wanted := limits{Count: random.IntN(8), MaxSurge: random.IntN(3), MaxUnavailable: random.IntN(3)}
		if wanted.MaxSurge == 0 {
			wanted.MaxUnavailable++
		}
		current, outdated := some(), some()
		start := fmt.Sprint(wanted, current, outdated)
		for moves := 0; len(outdated) > 0 || len(current) != wanted.Count ||
			countUsable(current) < len(current); moves++ {
			require.Less(t, moves, 60, "no end from %s", start)
			usableBefore := countUsable(current) + countUsable(outdated)
			switch next := nextMove(wanted, current, outdated); {
			case next.growTo > 0:
				require.Greater(t, next.growTo, len(current), start)
				for len(current) < next.growTo {
					current = append(current, newWorker(false))
				}
				require.LessOrEqual(t, len(current)+len(outdated), wanted.Count+wanted.MaxSurge, start)
			case len(next.remove) > 0:
				leaves := func(candidate worker) bool {
					return slices.ContainsFunc(next.remove, func(other worker) bool { return other.Name == candidate.Name })
				}
				current, outdated = slices.DeleteFunc(current, leaves), slices.DeleteFunc(outdated, leaves)
				require.GreaterOrEqual(t, countUsable(current)+countUsable(outdated),
					min(usableBefore, wanted.Count-wanted.MaxUnavailable), start)
			default:
				require.Less(t, countUsable(current), len(current), "it waits for nothing, from %s", start)
				for i := range current {
					current[i].usable = true
				}
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		surge, unavailable string
		fewest, most, live int
		want               limits
	}{
		{"1", "0", 10, 10, 3, limits{10, 1, 0}},
		{"25%", "25%", 0, 100, 10, limits{10, 3, 2}},
		{"0", "10%", 1, 3, 7, limits{3, 0, 1}},
		{"10%", "0", 0, 0, 2, limits{0, 0, 1}},
	} {
		got, err := limitsAt(nodeconfig.WantedSet{
			MinCount:       c.fewest,
			MaxCount:       c.most,
			MaxSurge:       c.surge,
			MaxUnavailable: c.unavailable,
		}, c.live)
		require.NoError(t, err)
		require.Equal(t, c.want, got, "%+v", c)
	}
}

func TestAWorkerGoesFirstIfItsZoneHasANewOne(t *testing.T) {
	in := func(zone string) worker { return worker{Machine: azure.Machine{Zone: zone}, usable: true} }
	require.Equal(t, []worker{in("2")}, nextMove(limits{
		Count:    2,
		MaxSurge: 1,
	}, []worker{in("2")}, []worker{in("1"), in("2")}).remove)
}
