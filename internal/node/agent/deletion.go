package agent

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// answerDeletion lets Azure delete this member's VM. If the whole cluster is going, it first takes the pods'
// routes out of a table that stays. Whichever member stops its cloud controller last leaves the table clean.
func (n node) answerDeletion(ctx context.Context, fleet *azure.Fleet) error {
	if !n.config.ControlPlane.ClearsRoutes {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	notice, err := metadata().Notice(ctx, n.machine.Name)
	switch {
	case notice == nil || (!notice.IsDeletion() && notice.EventSource != "User"):
		return err
	case !notice.IsDeletion():
		// Azure holds back even a person's restart of a VM that asks for notices.
		return metadata().Approve(ctx, *notice)
	}
	_, _, err = n.store.Read(ctx, n.config.ControlPlane.RecordsURL+"/"+layout.InUseBlob)
	switch {
	case !errors.Is(err, azure.ErrNoBlob):
	case n.config.Cluster.PodNetwork != nodeconfig.Routes:
		err = nil // Any routes within its range are another cluster's.
	default:
		slog.Info("the cluster is being destroyed; clearing its routes")
		if err = n.stopStaticPods(ctx, cloudController); err == nil {
			err = fleet.ClearRoutes(ctx, n.config.Cluster.PodCIDR, func(string) bool { return true })
		}
	}
	if err != nil {
		return err
	}
	return metadata().Approve(ctx, *notice)
}
