package azure

import (
	"context"
	"errors"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Disks reads and changes the disks and the snapshots in the volumes' group.
type Disks struct {
	subscription, group string
	disks               *armcompute.DisksClient
	snapshots           *armcompute.SnapshotsClient
}

// NewDisks signs a member in as the identity that may delete them.
func NewDisks(config nodeconfig.Config) (*Disks, error) {
	volumes := config.ControlPlane.Volumes
	credential, err := Identity(volumes.ClientID)
	if err != nil {
		return nil, err
	}
	return connectDisks(config.Azure.SubscriptionID, volumes.Group, credential, clientOptions(`"Lazuli deleted-volumes"`))
}

// InspectDisks connects a person.
func InspectDisks(subscription, group string, credential azcore.TokenCredential) (*Disks, error) {
	return connectDisks(subscription, group, credential, policy.ClientOptions{})
}

func connectDisks(subscription, group string, credential azcore.TokenCredential, common policy.ClientOptions) (*Disks, error) {
	options := &arm.ClientOptions{ClientOptions: common, DisableRPRegistration: true}
	disks, disksErr := armcompute.NewDisksClient(subscription, credential, options)
	snapshots, snapshotsErr := armcompute.NewSnapshotsClient(subscription, credential, options)
	return &Disks{subscription, group, disks, snapshots}, errors.Join(disksErr, snapshotsErr)
}

// Covers reports whether an ID is of a resource in the group.
func (d *Disks) Covers(id string) bool {
	return strings.HasPrefix(disk.Key(id), disk.Key("/subscriptions/"+d.subscription+"/resourceGroups/"+d.group+"/"))
}

// List has the disks, and then the snapshots.
func (d *Disks) List(ctx context.Context) (all []disk.Disk, err error) {
	err = eachPage(ctx, d.disks.NewListByResourceGroupPager(d.group, nil),
		func(page armcompute.DisksClientListByResourceGroupResponse) {
			for _, each := range page.Value {
				found := disk.Disk{ID: value(each.ID), Name: value(each.Name), ManagedBy: value(each.ManagedBy)}
				found.Zones = values(each.Zones)
				found.Tags, found.SKU.Name = texts(each.Tags), string(value(value(each.SKU).Name))
				found.Properties.DiskSizeGB = int(value(value(each.Properties).DiskSizeGB))
				found.Properties.TimeCreated = value(value(each.Properties).TimeCreated)
				all = append(all, found)
			}
		})
	if err != nil {
		return nil, err
	}
	err = eachPage(ctx, d.snapshots.NewListByResourceGroupPager(d.group, nil),
		func(page armcompute.SnapshotsClientListByResourceGroupResponse) {
			for _, each := range page.Value {
				found := disk.Disk{ID: value(each.ID), Name: value(each.Name), Tags: texts(each.Tags)}
				found.Properties.DiskSizeGB = int(value(value(each.Properties).DiskSizeGB))
				found.Properties.TimeCreated = value(value(each.Properties).TimeCreated)
				all = append(all, found)
			}
		})
	return all, err
}

// Retag replaces the tags of a disk or a snapshot.
func (d *Disks) Retag(ctx context.Context, target disk.Disk, tags map[string]string) error {
	if disk.IsSnapshot(target.ID) {
		poller, err := d.snapshots.BeginUpdate(ctx, d.group, target.Name, armcompute.SnapshotUpdate{Tags: pointers(tags)}, nil)
		_, err = await(ctx, poller, err)
		return err
	}
	poller, err := d.disks.BeginUpdate(ctx, d.group, target.Name, armcompute.DiskUpdate{Tags: pointers(tags)}, nil)
	_, err = await(ctx, poller, err)
	return err
}

// Delete removes a disk or a snapshot for good.
func (d *Disks) Delete(ctx context.Context, target disk.Disk) error {
	if disk.IsSnapshot(target.ID) {
		poller, err := d.snapshots.BeginDelete(ctx, d.group, target.Name, nil)
		_, err = await(ctx, poller, err)
		return err
	}
	poller, err := d.disks.BeginDelete(ctx, d.group, target.Name, nil)
	_, err = await(ctx, poller, err)
	return err
}

// volumesAmong leaves out the disks that a scale set's model has made.
func volumesAmong(all []*armcompute.DataDisk) (volumes []reach.Volume) {
	for _, each := range all {
		if managed := value(each.ManagedDisk); value(each.CreateOption) == armcompute.DiskCreateOptionTypesAttach {
			volumes = append(volumes, reach.Volume{ID: value(managed.ID), SKU: string(value(managed.StorageAccountType))})
		}
	}
	return volumes
}

func values(given []*string) (texts []string) {
	for _, text := range given {
		texts = append(texts, value(text))
	}
	return texts
}

func texts(given map[string]*string) map[string]string {
	converted := map[string]string{}
	for key, text := range given {
		converted[key] = value(text)
	}
	return converted
}
