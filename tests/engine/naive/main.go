// Command naive is a Pulumi program written without knowing Azure's traps. Tests edit its settings to spring them.
package main

import (
	"cmp"
	"encoding/json"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/managedidentity/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type settings struct {
	Tag, Image, Role, PrincipalType                 string
	ReplaceOnImage, InlineRules, NoSharedKey, Table bool
}

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		var s settings
		text, _ := ctx.GetConfig("lazuli:cluster") // The key that the tests know how to edit.
		if err := json.Unmarshal([]byte(text), &s); err != nil {
			return err
		}
		group := must(resources.NewResourceGroup(ctx, "naive", &resources.ResourceGroupArgs{
			ResourceGroupName: pulumi.String("naive"),
		})).Name
		s.declareMachines(ctx, group, s.declareNetwork(ctx, group))
		s.declareAccess(ctx, group)
		return nil
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s settings) tags() pulumi.StringMap { return pulumi.StringMap{"tag": pulumi.String(s.Tag)} }

func (s settings) declareNetwork(ctx *pulumi.Context, group pulumi.StringOutput) (subnet pulumi.IDOutput) {
	firewall := &network.NetworkSecurityGroupArgs{ResourceGroupName: group, Tags: s.tags()}
	if s.InlineRules {
		firewall.SecurityRules = network.SecurityRuleTypeArray{}
	}
	must(network.NewNetworkSecurityGroup(ctx, "firewall", firewall))
	if s.Table {
		must(network.NewRouteTable(ctx, "table", &network.RouteTableArgs{
			ResourceGroupName: group,
			RouteTableName:    pulumi.String("table"),
		}))
	}
	vnet := must(network.NewVirtualNetwork(ctx, "net", &network.VirtualNetworkArgs{
		ResourceGroupName: group,
		AddressSpace:      network.AddressSpaceArgs{AddressPrefixes: pulumi.ToStringArray([]string{"10.0.0.0/16"})},
	}))
	return must(network.NewSubnet(ctx, "nodes", &network.SubnetArgs{
		ResourceGroupName:  group,
		VirtualNetworkName: vnet.Name,
		AddressPrefix:      pulumi.String("10.0.0.0/24"),
	})).ID()
}

func (s settings) declareMachines(ctx *pulumi.Context, group pulumi.StringOutput, subnet pulumi.IDOutput) {
	const user, size, primary = pulumi.String("me"), pulumi.String("Standard_D2s_v5"), pulumi.String("primary")
	signIn := compute.LinuxConfigurationArgs{
		Ssh: compute.SshConfigurationArgs{PublicKeys: compute.SshPublicKeyTypeArray{compute.SshPublicKeyTypeArgs{
			Path:    pulumi.String("/home/me/.ssh/authorized_keys"),
			KeyData: pulumi.String("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"),
		}}},
	}
	image := compute.ImageReferenceArgs{
		Publisher: pulumi.String("Canonical"),
		Offer:     pulumi.String("ubuntu-24_04-lts"),
		Sku:       pulumi.String("server"),
		Version:   pulumi.String(cmp.Or(s.Image, "1.0.0")),
	}
	nic := must(network.NewNetworkInterface(ctx, "nic", &network.NetworkInterfaceArgs{
		ResourceGroupName: group,
		IpConfigurations: network.NetworkInterfaceIPConfigurationArray{network.NetworkInterfaceIPConfigurationArgs{
			Name:   primary,
			Subnet: network.SubnetTypeArgs{Id: subnet},
		}},
	}))
	var replaceOn []string
	if s.ReplaceOnImage {
		replaceOn = []string{"storageProfile.imageReference"}
	}
	must(compute.NewVirtualMachine(ctx, "vm", &compute.VirtualMachineArgs{
		ResourceGroupName: group,
		VmName:            pulumi.String("vm"),
		HardwareProfile:   compute.HardwareProfileArgs{VmSize: size},
		OsProfile: compute.OSProfileArgs{
			ComputerName:       pulumi.String("vm"),
			AdminUsername:      user,
			LinuxConfiguration: signIn,
		},
		NetworkProfile: compute.NetworkProfileArgs{
			NetworkInterfaces: compute.NetworkInterfaceReferenceArray{
				compute.NetworkInterfaceReferenceArgs{Id: nic.ID()},
			},
		},
		StorageProfile: compute.StorageProfileArgs{
			ImageReference: image,
			OsDisk: compute.OSDiskArgs{
				CreateOption: pulumi.String("FromImage"),
				DeleteOption: pulumi.String("Delete"),
			},
		},
	}, pulumi.ReplaceOnChanges(replaceOn)))

	must(compute.NewVirtualMachineScaleSet(ctx, "set", &compute.VirtualMachineScaleSetArgs{
		ResourceGroupName: group,
		Tags:              s.tags(),
		Sku:               compute.SkuArgs{Name: size, Capacity: pulumi.Float64(3)},
		OrchestrationMode: pulumi.String("Uniform"),
		Overprovision:     pulumi.Bool(false),
		UpgradePolicy:     compute.UpgradePolicyArgs{Mode: compute.UpgradeModeManual},
		VirtualMachineProfile: compute.VirtualMachineScaleSetVMProfileArgs{
			OsProfile: compute.VirtualMachineScaleSetOSProfileArgs{
				ComputerNamePrefix: pulumi.String("set"),
				AdminUsername:      user,
				LinuxConfiguration: signIn,
			},
			StorageProfile: compute.VirtualMachineScaleSetStorageProfileArgs{ImageReference: image},
			NetworkProfile: compute.VirtualMachineScaleSetNetworkProfileArgs{
				NetworkInterfaceConfigurations: compute.VirtualMachineScaleSetNetworkConfigurationArray{
					compute.VirtualMachineScaleSetNetworkConfigurationArgs{
						Name: primary,
						IpConfigurations: compute.VirtualMachineScaleSetIPConfigurationArray{
							compute.VirtualMachineScaleSetIPConfigurationArgs{
								Name:   primary,
								Subnet: compute.ApiEntityReferenceArgs{Id: subnet},
							},
						},
					},
				},
			},
		},
	}, pulumi.IgnoreChanges([]string{"sku.capacity"})))
}

func (s settings) declareAccess(ctx *pulumi.Context, group pulumi.StringOutput) {
	account := must(storage.NewStorageAccount(ctx, "store", &storage.StorageAccountArgs{
		ResourceGroupName:    group,
		Kind:                 pulumi.String("StorageV2"),
		Sku:                  storage.SkuArgs{Name: pulumi.String("Standard_LRS")},
		AllowSharedKeyAccess: pulumi.Bool(!s.NoSharedKey),
	}))
	container := must(storage.NewBlobContainer(ctx, "box", &storage.BlobContainerArgs{
		ResourceGroupName: group,
		AccountName:       account.Name,
	}))
	must(storage.NewBlob(ctx, "key", &storage.BlobArgs{
		ResourceGroupName: group,
		AccountName:       account.Name,
		ContainerName:     container.Name,
		Source:            pulumi.NewStringAsset("the password is " + s.Tag),
	}))

	identity := must(managedidentity.NewUserAssignedIdentity(ctx, "user", &managedidentity.UserAssignedIdentityArgs{
		ResourceGroupName: group,
	}))
	const blobReader = "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1"
	grant := &authorization.RoleAssignmentArgs{
		PrincipalId: identity.PrincipalId,
		Scope:       account.ID(),
		RoleDefinitionId: pulumi.String(
			"/providers/Microsoft.Authorization/roleDefinitions/" + cmp.Or(s.Role, blobReader)),
	}
	if s.PrincipalType != "" {
		grant.PrincipalType = pulumi.String(s.PrincipalType)
	}
	must(authorization.NewRoleAssignment(ctx, "grant", grant))
}
