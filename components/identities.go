package components

import (
	"errors"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/managedidentity/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// identity is a managed identity and the role assignments that its machines wait for.
type identity struct {
	*managedidentity.UserAssignedIdentity
	clientID, principalID pulumi.StringOutput
	tenantID              pulumi.StringInput
	grants                []pulumi.Resource
}

func newIdentity(ctx *pulumi.Context, s planeScope, role string) (identity, error) {
	at := s.args.Placement
	made, err := managedidentity.NewUserAssignedIdentity(ctx, s.name+"-"+role,
		&managedidentity.UserAssignedIdentityArgs{
			ResourceGroupName: at.ResourceGroupName,
			Location:          at.Location,
			Tags:              at.tags(),
		}, s.parent)
	if err != nil {
		return identity{}, err
	}
	type live = managedidentity.LookupUserAssignedIdentityResult
	id := func(output pulumi.StringOutput, pick func(*live) string) pulumi.StringOutput {
		return stableOutput(ctx, output, at.ResourceGroupName, made.Name, func(group, name string) (string, error) {
			result, err := managedidentity.LookupUserAssignedIdentity(ctx,
				&managedidentity.LookupUserAssignedIdentityArgs{
					ResourceGroupName: group,
					ResourceName:      name,
				}, s.parent)
			return pick(pointer.OrEmpty(result)), err
		})
	}
	tenantID := optional(s.tenantID)
	if tenantID == nil {
		tenantID = id(made.TenantId, func(result *live) string { return result.TenantId })
	}
	return identity{
		UserAssignedIdentity: made,
		tenantID:             tenantID,
		clientID:             id(made.ClientId, func(result *live) string { return result.ClientId }),
		principalID:          id(made.PrincipalId, func(result *live) string { return result.PrincipalId }),
	}, nil
}

// identities are those of the members and of the workers, with their roles.
type identities struct {
	planeScope
	members, workers identity
	// expiry is the members' second, and the only one that may delete volumes' disks and snapshots. So the driver cannot,
	// whichever version of it a restore brings back. It is nil where no deleted volume is kept.
	expiry *identity
	// poolGrants are by the ID of an image or a vault.
	poolGrants map[string]pulumi.Resource
	// awaitRole goes on each assignment.
	awaitRole pulumi.ResourceOption
}

func newIdentities(ctx *pulumi.Context, s planeScope, keepsDeletedVolumes bool) (_ *identities, err error) {
	ids := &identities{planeScope: s, poolGrants: map[string]pulumi.Resource{}}
	if ids.members, err = newIdentity(ctx, s, "members"); err != nil {
		return nil, err
	}
	if ids.workers, err = newIdentity(ctx, s, "workers"); err != nil {
		return nil, err
	}
	if keepsDeletedVolumes {
		ids.expiry = &identity{}
		if *ids.expiry, err = newIdentity(ctx, s, "volume-expiry"); err != nil {
			return nil, err
		}
	}
	if ids.awaitRole, err = newRoleWait(ctx, s); err != nil {
		return nil, err
	}
	return ids, ids.grantRoles(ctx)
}

func (ids *identities) grantRoles(ctx *pulumi.Context) error {
	store, members, workers := ids.args.StateStore, &ids.members, &ids.workers
	nodesRole, nodesErr := ids.newRole(ctx, "nodes", nodesActions, pulumi.StringArray{ids.nodesGroup.ID()})
	networkGrants, networkErr := ids.networkGrants(ctx)
	diskGrants, disksErr := ids.diskGrants(ctx)
	if err := errors.Join(nodesErr, networkErr, disksErr); err != nil {
		return err
	}
	for _, wanted := range slices.Concat([]grant{
		{"workers-read-nodes", workers, blobReader, store.nodes.ID()},
		{"read-nodes", members, blobReader, store.nodes.ID()},
		{"read-secrets", members, blobReader, store.secrets.ID()},
		{"write-records", members, blobContributor, store.records.ID()},
		{"write-backups", members, blobContributor, store.backups.ID()},
		{"write-progress", members, blobContributor, store.progress.ID()},
		{"operate-workers-identity", members, identityOperator, workers.ID()},
		{"manage-nodes", members, nodesRole, ids.nodesGroup.ID()},
	}, networkGrants, diskGrants, ids.registryGrants()) {
		assignment, err := ids.newAssignment(ctx, wanted)
		if err != nil {
			return err
		}
		wanted.to.grants = append(wanted.to.grants, assignment)
	}
	return nil
}

// grantCatalog lets the members read what Azure offers, which belongs to no resource group.
func (ids *identities) grantCatalog(ctx *pulumi.Context) error {
	subscription := pulumi.String("/subscriptions/" + ids.subscriptionID)
	role, err := ids.newRole(ctx, "catalog", catalogActions, pulumi.StringArray{subscription})
	if err != nil {
		return err
	}
	assignment, err := ids.newAssignment(ctx, grant{"read-catalog", &ids.members, role, subscription})
	ids.members.grants = append(ids.members.grants, assignment)
	return err
}

func (ids *identities) registryGrants() (grants []grant) {
	for _, id := range ids.args.Common.ContainerRegistryIDs {
		name := "workers-pull-" + digest.Short(strings.ToLower(id))
		grants = append(grants, grant{name, &ids.workers, registryPuller, settingInput(id)})
	}
	return grants
}

func (ids *identities) networkGrants(ctx *pulumi.Context) ([]grant, error) {
	part := func(id pulumi.StringInput, kind naming.Kind, pick func(naming.ID) string) pulumi.StringOutput {
		return mapString(id, func(id string) (string, error) {
			parsed, err := kind.Parse(id)
			return pick(parsed), err
		})
	}
	group := func(id naming.ID) string { return id.GroupID }
	groups := pulumi.StringArray{part(ids.args.NodeSubnetID, naming.Subnet, group)}
	if ids.args.RouteTableID != nil {
		groups = append(groups, part(ids.args.RouteTableID, naming.RouteTable, group))
	}
	role, err := ids.newRole(ctx, "network", networkActions, groups)
	grants := []grant{
		{
			"join-network",
			&ids.members,
			role,
			part(ids.args.NodeSubnetID, naming.Subnet, func(id naming.ID) string { return id.ParentID }),
		},
	}
	if ids.args.RouteTableID != nil {
		grants = append(grants, grant{"write-routes", &ids.members, role, ids.args.RouteTableID})
	}
	return grants, err
}

func (ids *identities) diskGrants(ctx *pulumi.Context) (grants []grant, err error) {
	if ids.args.DiskEncryptionSetID != nil {
		grants = append(grants, grant{"read-encryption-set", &ids.members, reader, ids.args.DiskEncryptionSetID})
	}
	var actions []string
	if ids.args.Volumes {
		actions = volumeActions
	}
	if ids.args.Snapshots {
		actions = slices.Concat(actions, snapshotActions)
	}
	group := pulumi.Sprintf("/subscriptions/%s/resourceGroups/%s", ids.subscriptionID, ids.args.volumesGroup())
	if ids.expiry != nil {
		actions = slices.DeleteFunc(slices.Clone(actions), func(action string) bool {
			return strings.HasSuffix(action, "/delete")
		})
		role, err := ids.newRole(ctx, "deleted-volumes", expiryActions, pulumi.StringArray{group})
		if err != nil {
			return nil, err
		}
		grants = append(grants, grant{"expire-volumes", ids.expiry, role, group})
	}
	if len(actions) == 0 {
		return grants, nil
	}
	role, err := ids.newRole(ctx, "volumes", actions, pulumi.StringArray{group})
	return append(grants, grant{"manage-volumes", &ids.members, role, group}), err
}

// ofMembers has the IDs of those on the members' VMs.
func (ids *identities) ofMembers() pulumi.StringArray {
	if ids.expiry == nil {
		return pulumi.StringArray{ids.members.ID()}
	}
	return pulumi.StringArray{ids.members.ID(), ids.expiry.ID()}
}

// grantForPool lets the members refer to what a pool's sets do. Azure may ask that of whoever resizes a set.
func (ids *identities) grantForPool(ctx *pulumi.Context, pool spec.NodePool) (grants []pulumi.Resource, err error) {
	allow := func(id string, role func(name string) (pulumi.StringInput, error)) {
		key := digest.Short(strings.ToLower(id))
		if ids.poolGrants[key] == nil && err == nil {
			var guid pulumi.StringInput
			if guid, err = role("vault-" + key); err == nil {
				ids.poolGrants[key], err = ids.newAssignment(ctx, grant{
					"use-" + key, &ids.members, guid, settingInput(id),
				})
			}
		}
		grants = append(grants, ids.poolGrants[key])
	}
	if naming.ManagedImage.Is(pool.Image) || naming.GalleryImageVersion.Is(pool.Image) {
		allow(pool.Image, func(string) (pulumi.StringInput, error) { return reader, nil })
	}
	for _, certificates := range pool.KeyVaultCertificates {
		vault, _ := naming.KeyVault.Parse(certificates.VaultID) // The settings have checked it.
		allow(certificates.VaultID, func(name string) (pulumi.StringInput, error) {
			return ids.newRole(ctx, name, vaultActions, pulumi.StringArray{settingInput(vault.GroupID)})
		})
	}
	return grants, err
}
