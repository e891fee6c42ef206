package rollout

import (
	"context"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/marketplacetest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// imagedFleet grows no set whose image is gone.
type imagedFleet struct {
	*fakeFleet
	published marketplacetest.Versions
	// versions are by set.
	versions map[string]string
}

func (f imagedFleet) Sets(ctx context.Context) ([]azure.Set, error) {
	sets, err := f.fakeFleet.Sets(ctx)
	for i, set := range sets {
		sets[i].Image.Version = f.versions[set.Name]
	}
	return sets, err
}

func (f imagedFleet) Marketplace() marketplace.Catalog { return f.published.Catalog() }

func (f imagedFleet) ChangeImage(_ context.Context, set azure.Set, image marketplace.URN) error {
	f.versions[set.Name] = image.Version
	return nil
}

func (f imagedFleet) Grow(ctx context.Context, set azure.Set, capacity int) error {
	if f.published[f.versions[set.Name]].IsGone {
		return &azcore.ResponseError{ErrorCode: "ImageVersionDeprecated"}
	}
	return f.fakeFleet.Grow(ctx, set, capacity)
}

// withImages has pool a leave its version open, and pool b name it.
func withImages(t *testing.T, test func(t *testing.T, fleet imagedFleet, resize func(a, b int) error)) {
	withFleet(t, func(t *testing.T, plain *fakeFleet) {
		fleet := imagedFleet{plain, marketplacetest.Versions{"1.0.0": {}, "2.0.0": {}}, map[string]string{"a": "1.0.0", "b": "1.0.0"}}
		plain.roller.Fleet = fleet
		resize := func(a, b int) error {
			open := wantedSet("a", a)
			open.RenewImage = true
			return plain.roller.Run(t.Context(), nodeconfig.Rollout{Owner: ownership.Group, Sets: []nodeconfig.WantedSet{open, wantedSet("b", b)}})
		}
		require.NoError(t, resize(1, 2))
		test(t, fleet, resize)
	})
}

func TestOnlyAWithdrawalMovesASetWhoseVersionIsLeftOpen(t *testing.T) {
	withImages(t, func(t *testing.T, fleet imagedFleet, _ func(a, b int) error) {
		for _, step := range []struct {
			status marketplace.Status
			a      string
		}{
			{marketplace.Status{}, "1.0.0"},
			{marketplace.Status{GoesAt: time.Now().AddDate(0, 1, 0)}, "1.0.0"},
			{marketplace.Status{GoesAt: time.Now().Add(time.Hour)}, "2.0.0"},
			{marketplace.Status{IsGone: true}, "2.0.0"},
		} {
			fleet.published["1.0.0"], fleet.versions["a"] = step.status, "1.0.0"
			require.NoError(t, RenewImages(t.Context(), fleet, fleet.roller.Records))
			assert.Equal(t, map[string]string{"a": step.a, "b": "1.0.0"}, fleet.versions)
		}
	})
}

func TestARolloutGetsPastAWithdrawalThatTheLeaderHasNotSeen(t *testing.T) {
	withImages(t, func(t *testing.T, fleet imagedFleet, resize func(a, b int) error) {
		fleet.published["1.0.0"] = marketplace.Status{IsGone: true}
		require.NoError(t, resize(2, 2))
		assert.Len(t, fleet.workers["a"], 2)
		assert.ErrorContains(t, resize(2, 3), "ImageVersionDeprecated")
	})
}
