package components

import (
	"errors"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/managedidentity/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/naming"
)

// identity is a managed identity and the role assignments that its machines wait for.
type identity struct {
	*managedidentity.UserAssignedIdentity
	clientID, principalID pulumi.StringOutput
	grants                []pulumi.Resource
}

func (c *ControlPlane) newIdentity(ctx *pulumi.Context, role string) (identity, error) {
	at := c.args.Placement
	made, err := managedidentity.NewUserAssignedIdentity(ctx, c.name+"-"+role,
		&managedidentity.UserAssignedIdentityArgs{ResourceGroupName: at.ResourceGroupName, Location: at.Location, Tags: at.tags()}, c.parent())
	if err != nil {
		return identity{}, err
	}
	type live = managedidentity.LookupUserAssignedIdentityResult
	id := func(output pulumi.StringOutput, pick func(*live) string) pulumi.StringOutput {
		return steady(ctx, output, at.ResourceGroupName, made.Name, func(group, name string) (string, error) {
			result, err := managedidentity.LookupUserAssignedIdentity(ctx, &managedidentity.LookupUserAssignedIdentityArgs{ResourceGroupName: group, ResourceName: name}, c.parent())
			return pick(orEmpty(result)), err
		})
	}
	return identity{
		UserAssignedIdentity: made,
		clientID:             id(made.ClientId, func(result *live) string { return result.ClientId }),
		principalID:          id(made.PrincipalId, func(result *live) string { return result.PrincipalId }),
	}, nil
}

func (c *ControlPlane) newIdentities(ctx *pulumi.Context) (err error) {
	store, members, workers := c.args.StateStore, &c.memberIdentity, &c.workerIdentity
	if *members, err = c.newIdentity(ctx, "members"); err != nil {
		return err
	}
	if *workers, err = c.newIdentity(ctx, "workers"); err != nil {
		return err
	}
	nodesRole, nodesErr := c.newRole(ctx, "nodes", nodesActions, pulumi.StringArray{c.nodesGroup.ID()})
	networkGrants, networkErr := c.networkGrants(ctx)
	diskGrants, disksErr := c.diskGrants(ctx)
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
		{"manage-nodes", members, nodesRole, c.nodesGroup.ID()},
	}, networkGrants, diskGrants) {
		assignment, err := c.newAssignment(ctx, wanted)
		if err != nil {
			return err
		}
		wanted.to.grants = append(wanted.to.grants, assignment)
	}
	return nil
}

func (c *ControlPlane) networkGrants(ctx *pulumi.Context) ([]grant, error) {
	part := func(id pulumi.StringInput, kind naming.Kind, pick func(naming.ID) string) pulumi.StringOutput {
		return mapString(id, func(id string) (string, error) {
			parsed, err := kind.Parse(id)
			return pick(parsed), err
		})
	}
	group := func(id naming.ID) string { return id.GroupID }
	groups := pulumi.StringArray{part(c.args.NodeSubnetID, naming.Subnet, group)}
	if c.args.RouteTableID != nil {
		groups = append(groups, part(c.args.RouteTableID, naming.RouteTable, group))
	}
	role, err := c.newRole(ctx, "network", networkActions, groups)
	grants := []grant{{"join-network", &c.memberIdentity, role, part(c.args.NodeSubnetID, naming.Subnet, func(id naming.ID) string { return id.ParentID })}}
	if c.args.RouteTableID != nil {
		grants = append(grants, grant{"write-routes", &c.memberIdentity, role, c.args.RouteTableID})
	}
	return grants, err
}

func (c *ControlPlane) diskGrants(ctx *pulumi.Context) (grants []grant, err error) {
	if c.args.DiskEncryptionSetID != nil {
		grants = append(grants, grant{"read-encryption-set", &c.memberIdentity, reader, c.args.DiskEncryptionSetID})
	}
	var actions []string
	if c.args.Volumes {
		actions = volumeActions
	}
	if c.args.Snapshots {
		actions = slices.Concat(actions, snapshotActions)
	}
	if len(actions) == 0 {
		return grants, nil
	}
	group := pulumi.Sprintf("/subscriptions/%s/resourceGroups/%s", c.examiner.caller.SubscriptionId, c.args.Placement.ResourceGroupName)
	role, err := c.newRole(ctx, "volumes", actions, pulumi.StringArray{group})
	return append(grants, grant{"manage-volumes", &c.memberIdentity, role, group}), err
}

// lendFor lets the members refer to what a pool's sets do. Azure may ask that of whoever resizes a set.
func (c *ControlPlane) lendFor(ctx *pulumi.Context, pool spec.NodePool) (loans []pulumi.Resource, err error) {
	lend := func(id string, role func(name string) (pulumi.StringInput, error)) {
		key := digest.Short(strings.ToLower(id))
		if c.loans[key] == nil && err == nil {
			var guid pulumi.StringInput
			if guid, err = role("vault-" + key); err == nil {
				c.loans[key], err = c.newAssignment(ctx, grant{"use-" + key, &c.memberIdentity, guid, pulumi.String(id)})
			}
		}
		loans = append(loans, c.loans[key])
	}
	if naming.ManagedImage.Is(pool.Image) || naming.GalleryImageVersion.Is(pool.Image) {
		lend(pool.Image, func(string) (pulumi.StringInput, error) { return reader, nil })
	}
	for _, certificates := range pool.KeyVaultCertificates {
		vault, _ := naming.KeyVault.Parse(certificates.VaultID) // The settings have checked it.
		lend(certificates.VaultID, func(name string) (pulumi.StringInput, error) {
			return c.newRole(ctx, name, vaultActions, pulumi.ToStringArray([]string{vault.GroupID}))
		})
	}
	return loans, err
}
