package rollout

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
)

// A deletion takes five minutes if its worker does not answer Azure's notice. In a zone that is down it may never end.
const longestDeletion = 8 * time.Minute

// zoneWait puts a set's growth off while the last worker of one of its zones is being deleted. Azure may still count that
// worker, and then puts its successor in another zone, where no volume can follow.
type zoneWait struct{ began time.Time }

// holds takes the workers that the set keeps.
func (w *zoneWait) holds(ctx context.Context, fleet Fleet, set azure.Set, kept []azure.Machine) (bool, error) {
	isEmpty := func(zone string) bool {
		return !slices.ContainsFunc(kept, func(machine azure.Machine) bool { return machine.AvailabilityZone == zone })
	}
	var leaving []string
	if len(set.Zones) > 1 && slices.ContainsFunc(set.Zones, isEmpty) {
		var err error
		if leaving, err = fleet.ZonesOfDeletions(ctx, set); err != nil {
			return false, err
		}
	}
	if !slices.ContainsFunc(leaving, isEmpty) {
		w.began = time.Time{}
		return false, nil
	}
	if w.began.IsZero() {
		w.began = time.Now()
		slog.Info("waiting: Azure is deleting the last worker of a zone, whose successor must go there", "set", set.Name)
	}
	return time.Since(w.began) < longestDeletion, nil
}

func (r Roller) awaitZones(ctx context.Context, set azure.Set, current []worker) error {
	var kept []azure.Machine
	for _, each := range current {
		kept = append(kept, each.Machine)
	}
	for wait := new(zoneWait); ; {
		if holds, err := wait.holds(ctx, r.Fleet, set, kept); !holds {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(15 * time.Second):
		}
	}
}
