package subscription

import (
	"context"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
)

type instanceDocument struct {
	Zones      []string
	Properties struct {
		OSProfile      struct{ ComputerName string }
		StorageProfile struct {
			DataDisks []struct {
				CreateOption string
				ManagedDisk  struct{ ID, StorageAccountType string }
			}
		}
	}
}

// Workers lists those of a scale set, with their volumes.
func (c Client) Workers(ctx context.Context, group, set string) (workers []reach.Worker, err error) {
	instances, err := list[instanceDocument](ctx, c,
		"/resourceGroups/"+group+"/providers/Microsoft.Compute/virtualMachineScaleSets/"+set+"/virtualMachines"+computeVersion)
	for _, instance := range instances {
		worker := reach.Worker{
			Name: strings.ToLower(instance.Properties.OSProfile.ComputerName),
			Zone: strings.Join(instance.Zones, ""),
		}
		for _, attached := range instance.Properties.StorageProfile.DataDisks {
			// The pool's own disks are made empty.
			if disk := attached.ManagedDisk; attached.CreateOption == "Attach" {
				worker.Volumes = append(worker.Volumes, reach.Volume{ID: disk.ID, SKU: disk.StorageAccountType})
			}
		}
		workers = append(workers, worker)
	}
	return workers, err
}
