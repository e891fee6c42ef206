package operate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/machineimage"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// membersImage is that of the first member that has a VM.
func (c Cluster) membersImage(ctx context.Context, state health.State) string {
	for _, member := range c.wanted.Members {
		if state.VMs[member] != health.Absent {
			vm, _ := c.fleet.Member(ctx, nodeconfig.Member{Name: member}) // Its age is then not shown.
			return vm.Image.String()
		}
	}
	return ""
}

// imageInUse is a version from the marketplace that new machines would be made from.
type imageInUse struct {
	urn marketplace.URN
	// isRenewed says that the settings leave the version open.
	isRenewed bool
}

func (c Cluster) describeImages(ctx context.Context, status *Status, release noderelease.Release) {
	users := map[imageInUse][]string{}
	if urn, isURN := marketplace.Parse(c.wanted.Image); isURN && urn.Version != marketplace.Latest {
		users[imageInUse{urn: urn}] = []string{"the control plane"}
	}
	sets, _ := c.fleet.Sets(ctx) // They have just been read.
	for _, set := range sets {
		if version := set.Image.Version; version != "" && version != marketplace.Latest {
			// The settings of a pool in another stack are not known here.
			isRenewed := marketplace.IsLatest(c.wanted.SetImages[set.Name]) ||
				(release.RenewsImages() && !slices.Contains(c.wanted.ScaleSetNames, set.Name))
			used := imageInUse{set.Image, isRenewed}
			users[used] = append(users[used], "pool "+set.Tags[naming.PoolTag])
		}
	}
	for _, used := range slices.SortedFunc(maps.Keys(users), func(a, b imageInUse) int {
		return cmp.Or(strings.Compare(a.urn.String(), b.urn.String()), slices.Compare(users[a], users[b]))
	}) {
		found, err := c.fleet.Marketplace().Status(ctx, used.urn)
		text := used.urn.String() + ": " + machineimage.Describe(used.urn.String(), found, release)
		if used.isRenewed {
			text = machineimage.DescribeRenewed(used.urn.String(), found)
		}
		switch subject := "the image of " + strings.Join(slices.Compact(users[used]), " and ") + ", "; {
		case err != nil:
			status.Problems = append(status.Problems, "whether new machines can be made is not known: "+err.Error())
		case found.IsGone:
			status.Problems = append(status.Problems, subject+text)
		case !found.GoesAt.IsZero():
			status.Withdrawals = append(status.Withdrawals, subject+text)
		}
	}
}
