package rollout

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// RenewImages keeps the sets able to grow. It cannot wait for a refusal, since the autoscaler keeps its own to itself.
func RenewImages(ctx context.Context, fleet Fleet, records Records) error {
	copies, err := records.Copies.List(ctx)
	if err != nil {
		return err
	}
	sets, err := fleet.Sets(ctx)
	byImage := map[marketplace.URN][]azure.Set{}
	for _, set := range sets {
		if slices.ContainsFunc(copies, func(record kube.SetRecord) bool {
			return record.Name == set.Name && record.RenewImage && !record.Removing
		}) {
			byImage[set.Image] = append(byImage[set.Image], set)
		}
	}
	for image, sets := range byImage {
		err = errors.Join(err, renewImage(ctx, fleet, image, sets...))
	}
	return err
}

// renewImage does nothing while the sets' image lasts.
func renewImage(ctx context.Context, fleet Fleet, image marketplace.URN, sets ...azure.Set) error {
	if image.Version == "" || image.Version == marketplace.Latest {
		return nil // A transform or a person has chosen it.
	}
	status, err := fleet.Marketplace().Status(ctx, image)
	if err != nil || status.Lasts(time.Now()) {
		return err
	}
	newest, err := fleet.Marketplace().Newest(ctx, image)
	if err != nil || newest == image {
		return err
	}
	for _, set := range sets {
		slog.Info("replacing an image that is withdrawn", "set", set.Name, "from", image, "to", newest)
		err = errors.Join(err, fleet.ChangeImage(ctx, set, newest))
	}
	return err
}

// growOnALastingImage does not count on the leader, which may not have seen a withdrawal yet.
func (r Roller) growOnALastingImage(ctx context.Context, goal *setGoal, capacity int) error {
	err := r.Fleet.Grow(ctx, goal.set, capacity)
	refusal, isRefusal := errors.AsType[*azcore.ResponseError](err)
	if !isRefusal || refusal.ErrorCode != "ImageVersionDeprecated" || !goal.wanted.RenewImage {
		return err
	}
	if renewalErr := renewImage(ctx, r.Fleet, goal.set.Image, goal.set); renewalErr != nil {
		return errors.Join(err, renewalErr)
	}
	return r.Fleet.Grow(ctx, goal.set, capacity)
}
