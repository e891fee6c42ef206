package rollout

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
)

// zonalFleet's set b has two zones, and is deleting a worker in one of them until some time.
type zonalFleet struct {
	*fakeFleet
	zone  string
	until time.Time
}

func (f zonalFleet) Sets(ctx context.Context) ([]azure.Set, error) {
	sets, err := f.fakeFleet.Sets(ctx)
	sets[1].Zones = []string{"1", "2"}
	return sets, err
}

func (f zonalFleet) ZonesOfDeletions(context.Context, azure.Set) ([]string, error) {
	if time.Now().Before(f.until) {
		return []string{f.zone}, nil
	}
	return nil, nil
}

func TestASetGrowsOnlyOnceAZonesLastWorkerIsGone(t *testing.T) {
	for way, grow := range map[string]func(*testing.T, *fakeFleet){
		"a rollout": func(t *testing.T, fleet *fakeFleet) { require.NoError(t, fleet.resize(t, 1, 2)) },
		"a refill": func(t *testing.T, fleet *fakeFleet) {
			refiller := &Refiller{Fleet: fleet.roller.Fleet, Records: fleet.roller.Records}
			for require.NoError(t, refiller.RunOnce(t.Context())); len(fleet.workers["b"]) < 2; {
				time.Sleep(10 * time.Second)
				require.NoError(t, refiller.RunOnce(t.Context()))
			}
		},
	} {
		for name, test := range map[string]struct {
			zone           string
			deletion, wait time.Duration
		}{
			"the zone's last":      {"2", 5 * time.Minute, 5 * time.Minute},
			"one of two":           {"1", 5 * time.Minute, 0},
			"in a zone that fails": {"2", time.Hour, longestDeletion},
		} {
			t.Run(way+" after "+name, func(t *testing.T) {
				withFleet(t, func(t *testing.T, fleet *fakeFleet) {
					began := time.Now()
					fleet.workers["b"] = fleet.workers["b"][:1]
					fleet.workers["b"][0].AvailabilityZone = "1"
					fleet.roller.Fleet = zonalFleet{fleet, test.zone, began.Add(test.deletion)}
					grow(t, fleet)
					assert.WithinRange(t, time.Now(), began.Add(test.wait), began.Add(test.wait+30*time.Second))
				})
			})
		}
	}
}
