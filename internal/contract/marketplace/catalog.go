package marketplace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Catalog is the marketplace of one location.
type Catalog struct {
	Location string
	// Get reads a path below the subscription into answer. It finds nothing where Resource Manager answers 404.
	Get func(ctx context.Context, path string, answer any) (found bool, err error)
}

// Status says whether machines can be made from a version.
type Status struct {
	// IsGone is also true of one that has never existed.
	IsGone bool
	// GoesAt is zero unless its withdrawal is scheduled.
	GoesAt time.Time
}

// Lasts is false a little before the withdrawal too, so that no machine is asked for at the very moment.
func (s Status) Lasts(now time.Time) bool {
	const margin = 48 * time.Hour
	return !s.IsGone && (s.GoesAt.IsZero() || s.GoesAt.Sub(now) > margin)
}

func (c Catalog) path(urn URN, rest string) string {
	return fmt.Sprintf("/providers/Microsoft.Compute/locations/%s/publishers/%s/artifacttypes/vmimage/offers/%s/skus/%s/"+
		"versions%s?api-version=2023-03-01", c.Location, urn.Publisher, urn.Offer, urn.SKU, rest)
}

// Status looks an exact version up.
func (c Catalog) Status(ctx context.Context, urn URN) (Status, error) {
	var image struct {
		Properties struct {
			ImageDeprecationStatus struct {
				ImageState               string
				ScheduledDeprecationTime time.Time
			}
		}
	}
	found, err := c.Get(ctx, c.path(urn, "/"+urn.Version), &image)
	if err != nil {
		return Status{}, fmt.Errorf("look up the image %s: %w", urn, err)
	}
	state := image.Properties.ImageDeprecationStatus
	if state.ImageState == "ScheduledForDeprecation" {
		return Status{GoesAt: state.ScheduledDeprecationTime}, nil
	}
	return Status{IsGone: !found || state.ImageState == "Deprecated"}, nil
}

// ErrNoVersion says that a whole SKU is withdrawn, or has never existed.
var ErrNoVersion = errors.New("the marketplace has no version of it")

// Newest finds the highest version of a SKU that is not gone.
func (c Catalog) Newest(ctx context.Context, sku URN) (URN, error) {
	type entry struct{ Name string }
	var listed []entry
	if _, err := c.Get(ctx, c.path(sku, ""), &listed); err != nil {
		return URN{}, fmt.Errorf("list the versions of the image %s: %w", sku.In(Latest), err)
	}
	// Azure lists them in the order of their text, and may list some that are gone.
	slices.SortFunc(listed, func(a, b entry) int { return compareVersions(b.Name, a.Name) })
	for _, each := range listed {
		if status, err := c.Status(ctx, sku.In(each.Name)); !status.IsGone || err != nil {
			return sku.In(each.Name), err
		}
	}
	return URN{}, fmt.Errorf("the image %s in %s: %w", sku.In(Latest), c.Location, ErrNoVersion)
}
