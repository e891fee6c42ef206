package components

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/naming"
	"github.com/lazuli-k8s/lazuli/internal/subscription"
	"github.com/lazuli-k8s/lazuli/internal/vmsize"
)

// scaleSet is all of a pool, or its share in one zone.
type scaleSet struct {
	*compute.VirtualMachineScaleSet
	name         string
	zones        []int
	fewest, most int
}

// shareOut gives an autoscaled pool a set for each zone. The autoscaler can then add a worker where a pod's volume is.
func shareOut(settings spec.NodePool) []scaleSet {
	fewest, most := settings.Bounds()
	if !settings.IsAutoscaled() || len(settings.Zones) < 2 {
		return []scaleSet{{zones: settings.Zones, fewest: fewest, most: most}}
	}
	sets := make([]scaleSet, len(settings.Zones))
	for i, zone := range settings.Zones {
		share := func(total int) int { return (total + len(sets) - 1 - i) / len(sets) }
		sets[i] = scaleSet{zones: []int{zone}, fewest: share(fewest), most: share(most)}
	}
	return sets
}

// tags marks a set as the cluster's, and says which config its machines boot with.
func (p *NodePool) tags(c *ControlPlane, set scaleSet, configURL string) map[string]string {
	tags := map[string]string{naming.ClusterTag: c.common.Name, naming.PoolTag: p.name, naming.ConfigTag: digest.Short(configURL)}
	if p.settings.IsAutoscaled() {
		maps.Copy(tags, naming.AutoscalerTags(c.common.Name, p.name, set.fewest, set.most, p.settings.Labels, p.settings.Taints))
	}
	maps.Copy(tags, c.args.Placement.Tags)
	for _, hint := range p.hints {
		if len(tags) < naming.MostTags {
			tags[hint.name] = hint.value
		}
	}
	return tags
}

type tag struct{ name, value string }

// autoscalerHints correct what the autoscaler assumes of an empty set: amd64, 110 pods, and nothing reserved. The weightiest come first.
func autoscalerHints(settings spec.NodePool, offers subscription.Offers) []tag {
	const evictionMiB = 100 // The kubelet's default.
	if !settings.IsAutoscaled() {
		return nil
	}
	hints := []tag{{naming.LabelTag("kubernetes.io/arch"), vmsize.Architecture(settings.Size)}, {naming.ResourceTag("pods"), strconv.Itoa(settings.Kubelet.MaxPods)}}
	if cores, memoryMiB := offers.Capacity(settings.Size); cores > 0 && memoryMiB > layout.ReservedMemoryMiB+evictionMiB {
		hints = append(hints, tag{naming.ResourceTag("cpu"), fmt.Sprint(cores*1000-layout.ReservedMilliCPU, "m")},
			tag{naming.ResourceTag("memory"), fmt.Sprint(memoryMiB-layout.ReservedMemoryMiB-evictionMiB, "Mi")})
	}
	return hints
}

func (p *NodePool) newScaleSet(ctx *pulumi.Context, name string, c *ControlPlane, set scaleSet, profile compute.VirtualMachineScaleSetVMProfileArgs, opts ...pulumi.ResourceOption) (*compute.VirtualMachineScaleSet, error) {
	// A new cluster's workers boot and download beside its members. Later, the rollout fills a set at its pace.
	// So it does for Windows, where Azure waits for the boot script, which would wait long for a control plane that has failed.
	var capacity float64
	if len(c.examiner.before.Beats) == 0 && !p.isWindows() {
		capacity = float64(set.fewest)
	}
	return compute.NewVirtualMachineScaleSet(ctx, name, &compute.VirtualMachineScaleSetArgs{
		ResourceGroupName: c.nodesGroup.Name, Location: c.nodesGroup.Location, VmScaleSetName: pulumi.String(set.name),
		Tags: p.configURL.ApplyT(func(url string) map[string]string {
			tags := p.tags(c, set, url)
			delete(tags, naming.AutoscaledTag) // The rollout adds it, so that no worker outruns the control plane.
			return tags
		}).(pulumi.StringMapOutput),
		Zones:                zoneList(set.zones),
		Sku:                  compute.SkuArgs{Name: pulumi.String(p.settings.Size), Capacity: pulumi.Float64(capacity)},
		Plan:                 purchasePlan(p.settings.Image, p.settings.ImagePlan),
		OrchestrationMode:    pulumi.String("Uniform"),
		Overprovision:        pulumi.Bool(false), // Spare VMs would join and then vanish.
		SinglePlacementGroup: pulumi.Bool(false),
		UpgradePolicy:        compute.UpgradePolicyArgs{Mode: compute.UpgradeModeManual},
		Identity: compute.VirtualMachineScaleSetIdentityArgs{
			Type: compute.ResourceIdentityTypeUserAssigned, UserAssignedIdentities: pulumi.StringArray{c.workerIdentity.ID()},
		},
		VirtualMachineProfile: profile,
		// Any update would send the capacity above, and Azure would delete the workers to match.
	}, append(opts, pulumi.Parent(p), pulumi.IgnoreChanges([]string{"*"}), pulumi.DependsOn(slices.Concat(c.workerIdentity.grants, c.workerFirewall.rules, c.memberNICs)))...)
}

func (p *NodePool) profile(c *ControlPlane, set scaleSet, subnetID pulumi.StringInput, bootScript pulumi.StringOutput) compute.VirtualMachineScaleSetVMProfileArgs {
	settings := p.settings
	system := compute.VirtualMachineScaleSetOSProfileArgs{
		ComputerNamePrefix: pulumi.String(naming.ComputerNamePrefix(set.name, p.isWindows())), AdminUsername: pulumi.String(adminUser), Secrets: p.vaultSecrets(),
		CustomData: mapString(bootScript, func(script string) (string, error) { return base64.StdEncoding.EncodeToString([]byte(script)), nil }),
	}
	if p.isWindows() {
		system.WindowsConfiguration, system.AdminPassword = windowsConfiguration(), p.signIn.password
	} else {
		system.LinuxConfiguration = c.signIn
	}
	profile := compute.VirtualMachineScaleSetVMProfileArgs{
		OsProfile:      system,
		StorageProfile: storageProfile(settings, c.encryptionSet()),
		NetworkProfile: compute.VirtualMachineScaleSetNetworkProfileArgs{
			NetworkInterfaceConfigurations: compute.VirtualMachineScaleSetNetworkConfigurationArray{compute.VirtualMachineScaleSetNetworkConfigurationArgs{
				Name: pulumi.String("primary"), Primary: pulumi.Bool(true), EnableIPForwarding: pulumi.Bool(true),
				EnableAcceleratedNetworking: pulumi.Bool(settings.AcceleratedNetworking),
				NetworkSecurityGroup:        compute.SubResourceArgs{Id: c.workerFirewall.ID()},
				IpConfigurations: compute.VirtualMachineScaleSetIPConfigurationArray{compute.VirtualMachineScaleSetIPConfigurationArgs{
					Name: pulumi.String("primary"), Primary: pulumi.Bool(true), Subnet: compute.ApiEntityReferenceArgs{Id: subnetID},
				}},
			}},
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

func storageProfile(settings spec.NodePool, encryptionSet compute.DiskEncryptionSetParametersPtrInput) compute.VirtualMachineScaleSetStorageProfileArgs {
	system := compute.VirtualMachineScaleSetOSDiskArgs{CreateOption: pulumi.String("FromImage"), DiskSizeGB: pulumi.Int(settings.OSDisk.SizeGB)}
	if encryptionSet != nil {
		system.ManagedDisk = compute.VirtualMachineScaleSetManagedDiskParametersArgs{DiskEncryptionSet: encryptionSet}
	}
	if settings.OSDisk.Ephemeral {
		system.DiffDiskSettings, system.Caching = compute.DiffDiskSettingsArgs{Option: pulumi.String("Local")}, compute.CachingTypesReadOnly
	}
	profile := compute.VirtualMachineScaleSetStorageProfileArgs{ImageReference: imageReference(settings.Image), OsDisk: system}
	var disks compute.VirtualMachineScaleSetDataDiskArray
	for _, name := range sortedKeys(settings.DataDisks) {
		disk := settings.DataDisks[name]
		disks = append(disks, compute.VirtualMachineScaleSetDataDiskArgs{
			Lun: pulumi.Int(*disk.LUN), CreateOption: pulumi.String("Empty"), DiskSizeGB: pulumi.Int(disk.SizeGB), Caching: compute.CachingTypesNone,
			ManagedDisk: compute.VirtualMachineScaleSetManagedDiskParametersArgs{StorageAccountType: pulumi.String(disk.SKU), DiskEncryptionSet: encryptionSet},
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
			Name: pulumi.String(name), Publisher: pulumi.String(extension.Publisher), Type: pulumi.String(extension.Type),
			TypeHandlerVersion: pulumi.String(extension.Version), AutoUpgradeMinorVersion: pulumi.Bool(true), Settings: pulumi.ToMap(extension.Settings),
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
			certificate := compute.VaultCertificateArgs{CertificateUrl: pulumi.String(url)}
			if p.isWindows() {
				certificate.CertificateStore = pulumi.String("My")
			}
			certificates = append(certificates, certificate)
		}
		groups = append(groups, compute.VaultSecretGroupArgs{SourceVault: compute.SubResourceArgs{Id: pulumi.String(vault.VaultID)}, VaultCertificates: certificates})
	}
	return groups
}
