package rollout

import (
	"context"
	"errors"
	"log/slog"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// Refill replaces the workers that Azure has evicted from fixed-size spot pools. An eviction lowers the set's capacity
// too.
func Refill(ctx context.Context, fleet Fleet, records kube.SetRecords) error {
	known, err := records.List(ctx)
	wanted := map[string]int{}
	for _, record := range known {
		if record.RefillTo > 0 {
			wanted[record.Name] = record.RefillTo
		}
	}
	if len(wanted) == 0 {
		return err
	}
	sets, err := fleet.Sets(ctx)
	for _, set := range sets {
		if wanted[set.Name] == 0 {
			continue
		}
		machines, setErr := fleet.Instances(ctx, set)
		if setErr == nil && len(machines) < wanted[set.Name] {
			slog.Info("refilling", "set", set.Name, "from", len(machines), "to", wanted[set.Name])
			setErr = fleet.Grow(ctx, set, wanted[set.Name])
		}
		err = errors.Join(err, setErr)
	}
	return err
}
