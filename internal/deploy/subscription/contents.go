package subscription

import (
	"context"
	"slices"
)

// Resource is one of any type.
type Resource struct {
	ID, Name   string
	Properties struct{ LastOwnershipUpdateTime string }
}

// Contents are those of a resource group that a cluster may have left data in.
type Contents struct {
	// Used are its VMs, its snapshots, and the disks that have ever been attached.
	Used            []Resource
	StorageAccounts []Resource
}

// Contents is empty for a group that does not exist.
func (c Client) Contents(ctx context.Context, group string) (_ Contents, err error) {
	all := func(kind string) (found []Resource) {
		if err == nil {
			found, err = list[Resource](ctx, c, "/resourceGroups/"+group+"/providers/"+kind)
		}
		return found
	}
	disks := slices.DeleteFunc(all("Microsoft.Compute/disks"+disksVersion), func(disk Resource) bool {
		return disk.Properties.LastOwnershipUpdateTime == ""
	})
	contents := Contents{
		Used: slices.Concat(disks, all("Microsoft.Compute/snapshots"+disksVersion),
			all("Microsoft.Compute/virtualMachines"+computeVersion)),
		StorageAccounts: all("Microsoft.Storage/storageAccounts?api-version=2022-09-01"),
	}
	if isNotFound(err) {
		return contents, nil
	}
	return contents, err
}
