package cloud

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/google/uuid"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

func defineDisks() {
	name := regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,78}\w)?$`)
	define("Microsoft.Compute/disks", rules[armcompute.Disk]{
		name:  name,
		fixed: []string{"properties.creationData", "properties.encryption"},
		admit: admitDisk,
		present: func(c *Cloud, disk *armcompute.Disk) {
			disk.Properties.DiskState = new(armcompute.DiskStateUnattached)
			disk.Properties.ProvisioningState = new("Succeeded")
			disk.Properties.DiskSizeBytes = new(int64(*disk.Properties.DiskSizeGB) << 30)
			if disk.SKU.Tier = new("Standard"); strings.HasPrefix(string(*disk.SKU.Name), "Premium") {
				disk.SKU.Tier = new("Premium")
			}
			if disk.ManagedBy = c.machineWithDisk(disk.ID); disk.ManagedBy != nil {
				disk.Properties.DiskState = new(armcompute.DiskStateAttached)
			}
		},
	})
	define("Microsoft.Compute/snapshots", rules[armcompute.Snapshot]{
		name:  name,
		fixed: []string{"properties.creationData", "properties.incremental"},
		admit: admitSnapshot,
		present: func(_ *Cloud, snapshot *armcompute.Snapshot) {
			snapshot.Properties.DiskSizeBytes = new(int64(*snapshot.Properties.DiskSizeGB) << 30)
		},
	})
}

func admitDisk(c *change, old, disk *armcompute.Disk) error {
	c.status = http.StatusOK // Azure never answers 201 for a disk, and its SDK takes that for an error.
	given := ensure(&disk.Properties)
	sku := cmp.Or(value(ensure(&disk.SKU).Name), armcompute.DiskStorageAccountTypesStandardLRS)
	disk.SKU.Name = &sku
	if err := c.checkEncryptionSet(value(given.Encryption).DiskEncryptionSetID, *disk.Location); err != nil {
		return err
	}
	var sourceGB int32
	if old != nil {
		if err := keepSource(old.Properties.CreationData, given.CreationData); err != nil {
			return err
		}
	} else if value(value(given.CreationData).CreateOption) != armcompute.DiskCreateOptionEmpty {
		var err error
		if sourceGB, err = c.admitCopy(given.CreationData, *disk.Location); err != nil {
			return err
		}
	}
	switch {
	case value(given.DiskSizeGB) < 1 || !slices.Contains(armcompute.PossibleDiskStorageAccountTypesValues(), sku):
		return invalid("InvalidParameter", "A disk needs a size and a known SKU.")
	case *given.DiskSizeGB < sourceGB:
		return invalid("BadRequest", "A disk cannot be smaller than its source.")
	case len(disk.Zones) > 1 || (len(disk.Zones) > 0 && strings.HasSuffix(string(sku), "ZRS")):
		return invalid("InvalidParameter", "An LRS disk has at most one zone, and a ZRS disk none.")
	case strings.HasSuffix(string(sku), "ZRS") && !regions[*disk.Location]:
		return invalid("InvalidParameter", "%s is not available in %s.", sku, *disk.Location)
	case old == nil:
		given.UniqueID, given.TimeCreated = new(uuid.NewString()), new(time.Now())
		return nil
	}
	given.UniqueID, given.TimeCreated = old.Properties.UniqueID, old.Properties.TimeCreated
	given.LastOwnershipUpdateTime = old.Properties.LastOwnershipUpdateTime
	return c.checkDiskUpdate(old, disk)
}

// checkDiskUpdate follows the limits in Azure's "Expand without downtime": an attached data disk may grow, but not past
// 4 TiB.
func (c *Cloud) checkDiskUpdate(old, disk *armcompute.Disk) error {
	const largestSmallGB = 4096
	from, to := *old.Properties.DiskSizeGB, *disk.Properties.DiskSizeGB
	switch {
	case to < from:
		return invalid("BadRequest", "A disk cannot shrink.")
	case c.machineWithDisk(disk.ID) != nil &&
		(*old.SKU.Name != *disk.SKU.Name || (from <= largestSmallGB && to > largestSmallGB)):
		return refuse(http.StatusConflict, "OperationNotAllowed",
			"While it is attached to a running VM, a disk can neither change its SKU nor grow past 4 TiB.")
	}
	return nil
}

func admitSnapshot(c *change, old, snapshot *armcompute.Snapshot) error {
	c.status = http.StatusOK
	given := ensure(&snapshot.Properties)
	given.ProvisioningState = new("Succeeded")
	if old != nil {
		given.UniqueID = old.Properties.UniqueID
		given.TimeCreated = old.Properties.TimeCreated
		given.DiskSizeGB = old.Properties.DiskSizeGB
		return keepSource(old.Properties.CreationData, given.CreationData)
	}
	sourceGB, err := c.admitCopy(given.CreationData, *snapshot.Location)
	given.UniqueID, given.TimeCreated, given.DiskSizeGB = new(uuid.NewString()), new(time.Now()), &sourceGB
	return err
}

// admitCopy notes the disk or snapshot that a new one starts from, and returns its size.
func (c *change) admitCopy(creation *armcompute.CreationData, location string) (sizeGB int32, err error) {
	if value(value(creation).CreateOption) != armcompute.DiskCreateOptionCopy {
		return 0, unsupported("disks and snapshots that start as neither empty disks nor copies")
	}
	var region string
	if disk := get[armcompute.Disk](c.Cloud, creation.SourceResourceID); disk != nil {
		creation.SourceUniqueID, sizeGB, region = disk.Properties.UniqueID, *disk.Properties.DiskSizeGB, *disk.Location
	} else if snapshot := get[armcompute.Snapshot](c.Cloud, creation.SourceResourceID); snapshot != nil {
		creation.SourceUniqueID = snapshot.Properties.UniqueID
		sizeGB = *snapshot.Properties.DiskSizeGB
		region = *snapshot.Location
	} else {
		return 0, refuse(http.StatusNotFound, "NotFound", "The source %s is not found.", value(creation.SourceResourceID))
	}
	if region != location {
		return 0, invalid("BadRequest", "The source of a copy must be in the same region.")
	}
	return sizeGB, c.authorizeLinked(c.caller, c.record.id, "Microsoft.Compute/disks/beginGetAccess/action",
		*creation.SourceResourceID)
}

// keepSource lets an update leave out what Azure has added.
func keepSource(old, given *armcompute.CreationData) error {
	if given == nil {
		return invalid("InvalidParameter", "Required parameter 'creationData' is missing.")
	}
	given.SourceUniqueID = old.SourceUniqueID
	return nil
}

// storedDisks are the disks and snapshots, by their unique IDs.
func (c *Cloud) storedDisks() map[string]world.Disk {
	disks := map[string]world.Disk{}
	for _, disk := range all[armcompute.Disk](c, subscription) {
		disks[*disk.Properties.UniqueID] = world.Disk{
			Bytes:  int64(*disk.Properties.DiskSizeGB) << 30,
			Source: value(disk.Properties.CreationData.SourceUniqueID),
		}
	}
	for _, snapshot := range all[armcompute.Snapshot](c, subscription) {
		disks[*snapshot.Properties.UniqueID] = world.Disk{
			Bytes:  int64(*snapshot.Properties.DiskSizeGB) << 30,
			Source: *snapshot.Properties.CreationData.SourceUniqueID,
		}
	}
	return disks
}
