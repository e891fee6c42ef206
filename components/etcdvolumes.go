package components

import (
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// EtcdVolumesArgs configures [EtcdVolumes].
type EtcdVolumesArgs struct {
	// Spec describes the disks and the backups.
	Spec spec.Etcd
	// Placement is required.
	Placement Placement
	// Count is the control plane's. Default: 3.
	Count int
	// Zones are the control plane's.
	Zones []int
	// Protect keeps the disks from being deleted. Default: true.
	Protect *bool
	// DiskEncryptionSetID encrypts them with a key of the user's, and cannot be changed later.
	DiskEncryptionSetID pulumi.StringInput
}

// EtcdVolumes is one disk for each control-plane member, which outlives the member's VM. When the
// control plane shrinks, the disks of former members stay.
type EtcdVolumes struct {
	pulumi.ResourceState

	// DiskIDs are those of the current members, in order.
	DiskIDs pulumi.StringArrayOutput

	settings spec.Etcd
	disks    []*compute.Disk
	zones    []int
	// former are the indexes of the members that were removed.
	former []int
	// readState is [readStateOf] these disks, read once.
	readState func() (*engine.State, error)
}

// NewEtcdVolumes registers [EtcdVolumes].
func NewEtcdVolumes(
	ctx *pulumi.Context, name string, args *EtcdVolumesArgs, opts ...pulumi.ResourceOption,
) (*EtcdVolumes, error) {
	args = pointer.OrEmpty(args)
	at := args.Placement
	settings, invalid := args.Spec.Resolve()
	members, invalidMembers := spec.ControlPlane{Count: args.Count, Zones: args.Zones}.Resolve()
	volumes := &EtcdVolumes{settings: settings, zones: members.Zones}
	if err := register(ctx, "EtcdVolumes", name, volumes, errors.Join(invalid, invalidMembers, at.validate()),
		opts); err != nil {
		return nil, err
	}
	parent := pulumi.Parent(volumes)
	err := createOnlyOf(spec.Cluster{
		Etcd:         settings,
		ControlPlane: members,
	}, at.Location, "etcd.", "controlPlane.zones").
		with("diskEncryptionSetId", args.DiskEncryptionSetID).
		guard(ctx, name, parent, protection(args.Protect))
	if err != nil {
		return nil, err
	}

	var encryption compute.EncryptionPtrInput
	if args.DiskEncryptionSetID != nil {
		encryption = compute.EncryptionArgs{
			Type:                pulumi.String("EncryptionAtRestWithCustomerKey"),
			DiskEncryptionSetId: args.DiskEncryptionSetID,
		}
	}
	zones := members.Zones
	if arm.IsZoneRedundant(settings.DiskSKU) {
		zones = nil
	}
	existing, err := checkDiskSizes(ctx, name, at, settings.DiskSizeGB, parent)
	if err != nil {
		return nil, err
	}
	volumes.readState = sync.OnceValues(func() (*engine.State, error) { return readStateOf(ctx, volumes.disks[0], name+"-0") })
	var ids pulumi.StringArray
	var growing []pulumi.Resource
	for i, found := range existing {
		diskName, size := fmt.Sprintf("%s-%d", name, i), found.sizeGB
		if i >= members.Count {
			if size == 0 {
				continue
			}
			volumes.former = append(volumes.former, i)
		}
		imported := pulumi.Composite()
		if i > 0 && size > 0 {
			imported, err = volumes.importIfLacking(diskType, diskName, func() (string, error) { return found.id, nil })
			if err != nil {
				return nil, err
			}
		}
		disk, err := compute.NewDisk(ctx, diskName, &compute.DiskArgs{
			ResourceGroupName:   at.ResourceGroupName,
			Location:            at.Location,
			Tags:                at.tags(),
			DiskName:            pulumi.String(diskName),
			Zones:               zoneList(memberZone(zones, i)),
			Encryption:          encryption,
			Sku:                 compute.DiskSkuArgs{Name: pulumi.String(settings.DiskSKU)},
			DiskSizeGB:          pulumi.Int(settings.DiskSizeGB),
			CreationData:        compute.CreationDataArgs{CreateOption: pulumi.String("Empty")},
			NetworkAccessPolicy: pulumi.String("DenyAll"), // No export: it holds every Secret.
		}, parent, protection(args.Protect), pulumi.DependsOn(growing), imported)
		if err != nil {
			return nil, err
		}
		if size > 0 && size < settings.DiskSizeGB {
			growing = []pulumi.Resource{disk} // One grows at a time.
		}
		if i < members.Count {
			volumes.disks, ids = append(volumes.disks, disk), append(ids, disk.ID())
		}
	}
	volumes.DiskIDs = ids.ToStringArrayOutput()
	return volumes, ctx.RegisterResourceOutputs(volumes, pulumi.Map{"diskIds": volumes.DiskIDs})
}

// checkDiskSizes looks up each disk that a member could have, and refuses to shrink one.
func checkDiskSizes(
	ctx *pulumi.Context, name string, at Placement, wanted int, parent pulumi.InvokeOption,
) (disks [naming.MaxMembers]existingDisk, err error) {
	var largest int
	for i := range disks {
		if disks[i], err = findDisk(ctx, at.ResourceGroupName, fmt.Sprintf("%s-%d", name, i), parent); err != nil {
			return disks, err
		}
		largest = max(largest, disks[i].sizeGB)
	}
	if largest > wanted {
		err = spec.Problems{{
			Path:   "etcd.diskSizeGB",
			Value:  strconv.Itoa(wanted),
			Remedy: fmt.Sprintf("a disk has %d, and cannot shrink; use that or more", largest),
		}}
	}
	return disks, err
}

// memberZone returns a list of the member's one zone, or none.
func memberZone(zones []int, index int) []int {
	if len(zones) == 0 {
		return nil
	}
	return []int{zones[index%len(zones)]}
}
