package subscription

import (
	"context"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

const disksVersion = "?api-version=2023-04-02"

// Disks lists a group's disks and snapshots. A group that does not exist has none.
func (c Client) Disks(ctx context.Context, group string) (all []disk.Disk, err error) {
	for _, kind := range []string{"disks", "snapshots"} {
		found, err := list[disk.Disk](ctx, c,
			"/resourceGroups/"+group+"/providers/Microsoft.Compute/"+kind+disksVersion)
		if err != nil && !isNotFound(err) {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
