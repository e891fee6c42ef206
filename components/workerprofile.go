package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

func (p *NodePool) profile(
	set scaleSet, subnetID pulumi.StringInput, bootScript pulumi.StringOutput,
) compute.VirtualMachineScaleSetVMProfileArgs {
	settings := p.settings
	system := compute.VirtualMachineScaleSetOSProfileArgs{
		ComputerNamePrefix: pulumi.String(naming.ComputerNamePrefix(set.name, p.isWindows())),
		AdminUsername:      pulumi.String(adminUser),
		Secrets:            p.vaultSecrets(),
		CustomData:         inBase64(bootScript),
	}
	if p.isWindows() {
		system.WindowsConfiguration, system.AdminPassword = windowsConfiguration(), p.signIn.password
	} else {
		system.LinuxConfiguration = p.host.sshKeys.signIn()
	}
	profile := compute.VirtualMachineScaleSetVMProfileArgs{
		OsProfile:      system,
		StorageProfile: storageProfile(settings, set.image, encryptedWith(p.host.encryptionSetID)),
		NetworkProfile: compute.VirtualMachineScaleSetNetworkProfileArgs{
			NetworkInterfaceConfigurations: compute.VirtualMachineScaleSetNetworkConfigurationArray{
				compute.VirtualMachineScaleSetNetworkConfigurationArgs{
					Name:                        pulumi.String("primary"),
					Primary:                     pulumi.Bool(true),
					EnableIPForwarding:          ipForwarding(p.host.common),
					EnableAcceleratedNetworking: pulumi.Bool(settings.AcceleratedNetworking),
					NetworkSecurityGroup:        compute.SubResourceArgs{Id: p.host.securityGroupID},
					IpConfigurations: compute.VirtualMachineScaleSetIPConfigurationArray{
						compute.VirtualMachineScaleSetIPConfigurationArgs{
							Name:    pulumi.String("primary"),
							Primary: pulumi.Bool(true),
							Subnet:  compute.ApiEntityReferenceArgs{Id: subnetID},
						},
					},
				},
			},
		},
		SecurityProfile:  securityProfile(settings.TrustedLaunch),
		ExtensionProfile: p.extensionProfile(),
	}
	if settings.Spot.Enabled {
		profile.Priority, profile.EvictionPolicy = pulumi.String("Spot"), pulumi.String("Delete")
		profile.BillingProfile = compute.BillingProfileArgs{MaxPrice: pulumi.Float64(settings.Spot.MaxPrice)}
	} else {
		// A scale-in then waits until the worker says that it is drained. Azure does not offer this for spot VMs.
		profile.ScheduledEventsProfile = terminateNotice()
	}
	return profile
}

func storageProfile(
	settings spec.NodePool, image compute.ImageReferenceArgs, encryptionSet compute.DiskEncryptionSetParametersPtrInput,
) compute.VirtualMachineScaleSetStorageProfileArgs {
	system := compute.VirtualMachineScaleSetOSDiskArgs{
		CreateOption: pulumi.String("FromImage"),
		DiskSizeGB:   pulumi.Int(settings.OSDisk.SizeGB),
	}
	if encryptionSet != nil {
		system.ManagedDisk = compute.VirtualMachineScaleSetManagedDiskParametersArgs{DiskEncryptionSet: encryptionSet}
	}
	if settings.OSDisk.Ephemeral {
		system.DiffDiskSettings, system.Caching = compute.DiffDiskSettingsArgs{
			Option: pulumi.String("Local"),
		}, compute.CachingTypesReadOnly
	}
	profile := compute.VirtualMachineScaleSetStorageProfileArgs{
		ImageReference: image,
		OsDisk:         system,
	}
	var disks compute.VirtualMachineScaleSetDataDiskArray
	for _, name := range sortedKeys(settings.DataDisks) {
		disk := settings.DataDisks[name]
		disks = append(disks, compute.VirtualMachineScaleSetDataDiskArgs{
			Lun:          pulumi.Int(*disk.LUN),
			CreateOption: pulumi.String("Empty"),
			DiskSizeGB:   pulumi.Int(disk.SizeGB),
			Caching:      compute.CachingTypesNone,
			ManagedDisk: compute.VirtualMachineScaleSetManagedDiskParametersArgs{
				StorageAccountType: pulumi.String(disk.SKU),
				DiskEncryptionSet:  encryptionSet,
			},
		})
		profile.DataDisks = disks
	}
	return profile
}

func (p *NodePool) extensionProfile() compute.VirtualMachineScaleSetExtensionProfilePtrInput {
	var list compute.VirtualMachineScaleSetExtensionTypeArray
	extensions := p.settings.Extensions
	for _, name := range sortedKeys(extensions) {
		extension := extensions[name]
		args := compute.VirtualMachineScaleSetExtensionTypeArgs{
			Name:                    pulumi.String(name),
			Publisher:               pulumi.String(extension.Publisher),
			Type:                    pulumi.String(extension.Type),
			TypeHandlerVersion:      pulumi.String(extension.Version),
			AutoUpgradeMinorVersion: pulumi.Bool(true),
			Settings:                pulumi.ToMap(extension.Settings),
		}
		if len(extension.ProtectedSettings) > 0 {
			args.ProtectedSettings = pulumi.ToSecret(pulumi.ToMap(extension.ProtectedSettings))
		}
		list = append(list, args)
	}
	if p.isWindows() {
		list = append(list, bootExtension())
	}
	if len(list) == 0 {
		return nil
	}
	return compute.VirtualMachineScaleSetExtensionProfileArgs{Extensions: list}
}

func (p *NodePool) vaultSecrets() compute.VaultSecretGroupArrayInput {
	vaults := p.settings.KeyVaultCertificates
	if len(vaults) == 0 {
		return nil
	}
	var groups compute.VaultSecretGroupArray
	for _, vault := range vaults {
		var certificates compute.VaultCertificateArray
		for _, url := range vault.URLs {
			certificate := compute.VaultCertificateArgs{CertificateUrl: settingInput(url)}
			if p.isWindows() {
				certificate.CertificateStore = pulumi.String("My")
			}
			certificates = append(certificates, certificate)
		}
		groups = append(groups, compute.VaultSecretGroupArgs{
			SourceVault:       compute.SubResourceArgs{Id: settingInput(vault.VaultID)},
			VaultCertificates: certificates,
		})
	}
	return groups
}
