package operate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

// Volume is a disk or a snapshot in the volumes' group.
type Volume struct {
	// Owner is the claim or the VolumeSnapshot that it was made for, with its namespace.
	Owner string `json:"owner"`
	// Kind is disk or snapshot.
	Kind string `json:"kind"`
	// State is attached, present, deleted or unclaimed.
	State string `json:"state"`
	// Deleted is when Kubernetes deleted it, if it has.
	Deleted time.Time `json:"deleted,omitzero"`
	SizeGB  int       `json:"sizeGB"`
	Zone    string    `json:"zone,omitempty"`
	Name    string    `json:"name"`
	ID      string    `json:"id"`
}

// Volumes lists them by their owners.
func (c Cluster) Volumes(ctx context.Context) ([]Volume, error) {
	if c.wanted.VolumesGroup == "" {
		return nil, errors.New("the stack does not say where the volumes are; run pulumi up")
	}
	disks, err := c.disks.List(ctx)
	volumes := []Volume{}
	for _, each := range disks {
		if each.IsVolume() {
			volumes = append(volumes, describeVolume(each))
		}
	}
	slices.SortFunc(volumes, func(a, b Volume) int { return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.ID, b.ID)) })
	return volumes, err
}

func describeVolume(found disk.Disk) Volume {
	volume := Volume{
		Owner:  found.Owner(),
		Kind:   found.Entry().Kind(),
		State:  "present",
		SizeGB: found.Properties.DiskSizeGB,
		Zone:   strings.Join(found.Zones, ""),
		Name:   found.Name,
		ID:     found.ID,
	}
	switch deleted, isDeleted := found.Deleted(); {
	case found.ManagedBy != "":
		volume.State = "attached"
	case isDeleted:
		volume.State, volume.Deleted = "deleted", deleted
	case found.Tags[disk.UnclaimedTag] != "":
		volume.State = "unclaimed"
	}
	return volume
}
