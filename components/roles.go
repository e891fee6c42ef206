package components

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

// Azure's built-in roles.
const (
	reader           = pulumi.String("acdd72a7-3385-48ef-bd42-f606fba81ae7")
	blobReader       = pulumi.String("2a2b9908-6ea1-4ae2-8e65-a410df84e7d1")
	blobContributor  = pulumi.String("ba92f5b4-2d11-453d-a403-e96b0029c9fe")
	registryPuller   = pulumi.String("7f951dda-4ed3-4680-a7ca-43fe172d538d")
	identityOperator = pulumi.String("f1a07417-d97a-45cb-824c-7a7467783830")
)

// What the agent, the cloud controller, the disk driver and the autoscaler do in the nodes group.
var nodesActions = []string{
	// An operation's status belongs to no resource. Azure shows it to whoever has these in a group.
	"Microsoft.Compute/locations/operations/read",
	"Microsoft.Compute/locations/diskOperations/read",
	"Microsoft.Network/locations/operations/read",
	"Microsoft.Network/locations/operationResults/read",
	"Microsoft.Compute/virtualMachines/read",
	"Microsoft.Compute/virtualMachines/instanceView/read",
	"Microsoft.Compute/virtualMachineScaleSets/read",
	"Microsoft.Compute/virtualMachineScaleSets/write",
	"Microsoft.Compute/virtualMachineScaleSets/delete",
	"Microsoft.Compute/virtualMachineScaleSets/delete/action",
	"Microsoft.Compute/virtualMachineScaleSets/networkInterfaces/read",
	"Microsoft.Compute/virtualMachineScaleSets/virtualMachines/read",
	"Microsoft.Compute/virtualMachineScaleSets/virtualMachines/write",
	"Microsoft.Compute/virtualMachineScaleSets/virtualMachines/instanceView/read",
	"Microsoft.Compute/virtualMachineScaleSets/virtualMachines/networkInterfaces/read",
	"Microsoft.Compute/virtualMachineScaleSets/virtualMachines/powerOff/action",
	"Microsoft.Compute/virtualMachineScaleSets/virtualMachines/runCommand/action",
	"Microsoft.Network/loadBalancers/read",
	"Microsoft.Network/loadBalancers/write",
	"Microsoft.Network/loadBalancers/delete",
	"Microsoft.Network/loadBalancers/backendAddressPools/read",
	"Microsoft.Network/loadBalancers/backendAddressPools/write",
	"Microsoft.Network/loadBalancers/backendAddressPools/delete",
	"Microsoft.Network/networkInterfaces/read",
	"Microsoft.Network/networkSecurityGroups/read",
	"Microsoft.Network/networkSecurityGroups/write",
	"Microsoft.Network/networkSecurityGroups/join/action",
	"Microsoft.Network/privateLinkServices/read", // The controller looks for one whenever it removes a Service.
	"Microsoft.Network/publicIPAddresses/read",
	"Microsoft.Network/publicIPAddresses/write",
	"Microsoft.Network/publicIPAddresses/delete",
	"Microsoft.Network/publicIPAddresses/join/action",
}

// What they do with the virtual network, which they cannot change, and with the route table.
var networkActions = []string{
	"Microsoft.Network/virtualNetworks/read",
	"Microsoft.Network/virtualNetworks/joinLoadBalancer/action",
	"Microsoft.Network/virtualNetworks/subnets/read",
	"Microsoft.Network/virtualNetworks/subnets/join/action",
	"Microsoft.Network/routeTables/read",
	"Microsoft.Network/routeTables/write",
	"Microsoft.Network/routeTables/routes/read",
	"Microsoft.Network/routeTables/routes/write",
	"Microsoft.Network/routeTables/routes/delete",
}

var (
	// Azure asks for the last of whoever copies a disk or a snapshot.
	volumeActions = []string{
		"Microsoft.Compute/disks/read", "Microsoft.Compute/disks/write", "Microsoft.Compute/disks/delete",
		"Microsoft.Compute/disks/beginGetAccess/action",
	}
	snapshotActions = []string{
		"Microsoft.Compute/snapshots/read", "Microsoft.Compute/snapshots/write", "Microsoft.Compute/snapshots/delete",
	}
	// What the agent does with deleted volumes, also with the snapshots of an add-on that has been switched off.
	expiryActions = slices.Concat(volumeActions[:3], snapshotActions, []string{
		"Microsoft.Compute/locations/operations/read", "Microsoft.Compute/locations/diskOperations/read",
	})
	// The agent looks images up, and the autoscaler sizes.
	catalogActions = []string{
		"Microsoft.Compute/locations/publishers/artifacttypes/offers/skus/versions/read", "Microsoft.Compute/skus/read",
	}
	vaultActions = []string{"Microsoft.KeyVault/vaults/deploy/action"}
)

// grant is a role, by its GUID, for an identity. An assignment's role cannot be updated, so the name says which it is.
type grant struct {
	name        string
	to          *identity
	role, scope pulumi.StringInput
}

func (ids *identities) newAssignment(ctx *pulumi.Context, g grant) (pulumi.Resource, error) {
	// An image or a registry may be in another subscription.
	subscription := mapString(g.scope, func(scope string) (string, error) {
		segments := strings.Split(scope, "/")
		return strings.Join(segments[:min(3, len(segments))], "/"), nil
	})
	opts := []pulumi.ResourceOption{ids.parent}
	if _, isBuiltIn := g.role.(pulumi.String); !isBuiltIn {
		opts = append(opts, ids.awaitRole)
	}
	return authorization.NewRoleAssignment(ctx, ids.name+"-"+g.name, &authorization.RoleAssignmentArgs{
		PrincipalId: g.to.principalID,
		// Without this, Azure looks the principal up and may not see a new one yet.
		PrincipalType:    pulumi.String("ServicePrincipal"),
		RoleDefinitionId: pulumi.Sprintf("%s/providers/Microsoft.Authorization/roleDefinitions/%s", subscription, g.role),
		Scope:            g.scope,
	}, opts...)
}

// newRoleWait has Pulumi repeat an assignment whose role is too new for Azure to find, for about ten minutes.
func newRoleWait(ctx *pulumi.Context, s planeScope) (pulumi.ResourceOption, error) {
	const mostTries = 35
	if !engine.IsLive(ctx) {
		return pulumi.Composite(), nil
	}
	hook, err := ctx.RegisterErrorHook(s.hookName("wait for a new role"), func(args *pulumi.ErrorHookArgs) (bool, error) {
		again := len(args.Errors) < mostTries && strings.Contains(args.Errors[0], "RoleDefinitionDoesNotExist")
		if again {
			time.Sleep(time.Duration(len(args.Errors)) * time.Second)
		}
		return again, nil
	})
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{OnError: []*pulumi.ErrorHook{hook}}), err
}

// newRole defines a role that can be assigned only in these resource groups, and returns its GUID.
func (ids *identities) newRole(
	ctx *pulumi.Context, purpose string, actions []string, groupIDs pulumi.StringArray,
) (pulumi.StringOutput, error) {
	role, err := authorization.NewRoleDefinition(ctx, ids.name+"-"+purpose, &authorization.RoleDefinitionArgs{
		// A role's name must be unique in the whole tenant.
		RoleName: pulumi.String(fmt.Sprintf("Lazuli %s (%s %s)", purpose, ids.args.Common.Name,
			digest.Short(ids.subscriptionID))),
		Description: pulumi.String("For the control plane of the Kubernetes cluster " + ids.args.Common.Name),
		Scope:       groupIDs[0],
		AssignableScopes: groupIDs.ToStringArrayOutput().ApplyT(func(scopes []string) []string {
			return slices.CompactFunc(slices.Clone(scopes), strings.EqualFold)
		}).(pulumi.StringArrayOutput),
		Permissions: authorization.PermissionArray{
			authorization.PermissionArgs{Actions: pulumi.ToStringArray(actions)},
		},
	}, ids.parent)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return role.Name, nil
}
