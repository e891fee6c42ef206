package components

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
)

// Inputs are the settings that other resources of the program produce. All are optional. A single value takes the place
// of its setting, which must then be unset, and a list adds to its setting. Only charts' values may be secret.
type Inputs struct {
	// ResourceGroupName is [spec.Cluster.ResourceGroup].
	ResourceGroupName pulumi.StringInput
	// ControlPlaneSubnetID is [spec.ExistingNetwork.ControlPlaneSubnetID].
	ControlPlaneSubnetID pulumi.StringInput
	// NodeSubnetID is [spec.ExistingNetwork.NodeSubnetID].
	NodeSubnetID pulumi.StringInput
	// RouteTableID is [spec.ExistingNetwork.RouteTableID].
	RouteTableID pulumi.StringInput
	// DiskEncryptionSetID is [spec.Cluster.DiskEncryptionSetID].
	DiskEncryptionSetID pulumi.StringInput
	// ControlPlaneImage is [spec.ControlPlane.Image].
	ControlPlaneImage pulumi.StringInput
	// DNS adds to [spec.API.DNS].
	DNS []DNSRecordInputs
	// APIAllowedCIDRs add to [spec.API.AllowedCIDRs].
	APIAllowedCIDRs pulumi.StringArrayInput
	// SSHAllowedCIDRs add to [spec.SSH.AllowedCIDRs].
	SSHAllowedCIDRs pulumi.StringArrayInput
	// StateStoreAllowedCIDRs add to [spec.StateStore.AllowedCIDRs].
	StateStoreAllowedCIDRs pulumi.StringArrayInput
	// StateStoreAllowedSubnetIDs add to [spec.StateStore.AllowedSubnetIDs].
	StateStoreAllowedSubnetIDs pulumi.StringArrayInput
	// ContainerRegistryIDs add to [spec.Cluster.ContainerRegistryIDs].
	ContainerRegistryIDs pulumi.StringArrayInput
	// NodePools are for the settings' pools, by name.
	NodePools map[string]NodePoolInputs
	// ChartValues are laid over those of the settings' charts, by name. The name cilium is for [spec.Addons.Cilium].
	ChartValues map[string]pulumi.MapInput
}

// DNSRecordInputs is a [spec.DNSRecord].
type DNSRecordInputs struct {
	// ZoneID is required.
	ZoneID pulumi.StringInput
	// Name is [spec.DNSRecord.Name].
	Name string
}

// NodePoolInputs are the [Inputs] of one pool.
type NodePoolInputs struct {
	// SubnetID is [spec.NodePool.SubnetID].
	SubnetID pulumi.StringInput
	// Image is [spec.NodePool.Image].
	Image pulumi.StringInput
	// KeyVaultCertificates add to [spec.NodePool.KeyVaultCertificates].
	KeyVaultCertificates []VaultCertificatesInputs
}

// VaultCertificatesInputs is a [spec.VaultCertificates].
type VaultCertificatesInputs struct {
	// VaultID is required.
	VaultID pulumi.StringInput
	// URLs are required.
	URLs pulumi.StringArrayInput
}

// Fill waits for the inputs, and returns the settings with them. [NewCluster] calls it. When you compose a cluster by
// hand, give the option to each component, so that it is deleted before the resources that the inputs come from.
//
// In a preview, a stand-in takes the place of an input whose resource is still to be made. The components show it as
// unknown, and leave its checks to the update.
func (in Inputs) Fill(ctx *pulumi.Context, settings spec.Cluster) (spec.Cluster, pulumi.ResourceOption, error) {
	r := &inputReader{run: ctx}
	settings = settings.WithoutNodeDefaults()
	existing, subnet := &settings.Network.Existing, pending.ID(naming.Subnet)
	r.text("ResourceGroupName", in.ResourceGroupName, &settings.ResourceGroup, pending.Name)
	r.text("ControlPlaneSubnetID", in.ControlPlaneSubnetID, &existing.ControlPlaneSubnetID, subnet)
	r.text("NodeSubnetID", in.NodeSubnetID, &existing.NodeSubnetID, subnet)
	r.text("RouteTableID", in.RouteTableID, &existing.RouteTableID, pending.ID(naming.RouteTable))
	r.text("DiskEncryptionSetID", in.DiskEncryptionSetID, &settings.DiskEncryptionSetID, pending.ID(naming.DiskEncryptionSet))
	r.text("ControlPlaneImage", in.ControlPlaneImage, &settings.ControlPlane.Image, pendingImage)
	r.list("APIAllowedCIDRs", in.APIAllowedCIDRs, &settings.API.AllowedCIDRs, pending.Range)
	r.list("SSHAllowedCIDRs", in.SSHAllowedCIDRs, &settings.SSH.AllowedCIDRs, pending.Range)
	r.list("StateStoreAllowedCIDRs", in.StateStoreAllowedCIDRs, &settings.StateStore.AllowedCIDRs, pending.Range)
	r.list("StateStoreAllowedSubnetIDs", in.StateStoreAllowedSubnetIDs, &settings.StateStore.AllowedSubnetIDs, subnet)
	r.list("ContainerRegistryIDs", in.ContainerRegistryIDs, &settings.ContainerRegistryIDs, pending.ID(naming.ContainerRegistry))
	for i, given := range in.DNS {
		record := spec.DNSRecord{Name: given.Name}
		r.text(fmt.Sprintf("DNS[%d].ZoneID", i), given.ZoneID, &record.ZoneID, fmt.Sprint(pending.ID(naming.PublicZone), i))
		settings.API.DNS = append(slices.Clone(settings.API.DNS), record)
	}
	for _, name := range sortedKeys(in.NodePools) {
		if pool, exists := settings.NodePools[name]; exists {
			settings.NodePools[name] = r.pool("NodePools."+name+".", in.NodePools[name], pool)
		} else {
			r.refuse("NodePools", name, "the settings have no such pool; add it there, or remove this")
		}
	}
	settings.Addons.Charts = maps.Clone(settings.Addons.Charts)
	for _, name := range sortedKeys(in.ChartValues) {
		switch chart, exists := settings.Addons.Charts[name]; {
		case exists:
			chart.Values = r.values(in.ChartValues[name], chart.Values)
			settings.Addons.Charts[name] = chart
		case name == "cilium":
			settings.Addons.Cilium.Values = r.values(in.ChartValues[name], settings.Addons.Cilium.Values)
		default:
			r.refuse("ChartValues", name, "the settings have no such chart; add it to addons.charts, or remove this")
		}
	}
	return settings, pulumi.DependsOn(r.sources), preflight.Join(r.errs...)
}

var pendingImage = strings.TrimSuffix(pending.ID(naming.GalleryImageVersion), pending.Name) + "0.0.0"

// inputReader waits for inputs, and gathers where they come from and what is wrong with them.
type inputReader struct {
	run     *pulumi.Context
	sources []pulumi.Resource
	errs    []error
}

func (r *inputReader) refuse(field, value, remedy string) {
	r.errs = append(r.errs, spec.Problems{{Path: "Inputs." + field, Value: value, Remedy: remedy}})
}

// readInput returns standIn for a value that is not known. A field that is named must not be secret.
func readInput[T any](r *inputReader, field string, output pulumi.Output, standIn T) T {
	result, err := engine.AwaitMade[T](r.run, output)
	r.sources, r.errs = append(r.sources, result.Sources...), append(r.errs, err)
	if result.Secret && field != "" {
		r.refuse(field, "", "the stack's state would have this secret in clear; if that is safe, pass it through pulumi.Unsecret")
	}
	if !result.Known || (result.Secret && field != "") {
		return standIn
	}
	return result.Value
}

func (r *inputReader) text(field string, input pulumi.StringInput, setting *string, standIn string) {
	switch {
	case input == nil:
	case *setting != "":
		r.refuse(field, *setting, "the settings have this value too; keep one")
	default:
		*setting = readInput(r, field, input.ToStringOutput(), standIn)
	}
}

func (r *inputReader) list(field string, input pulumi.StringArrayInput, setting *[]string, standIn string) {
	if input != nil {
		*setting = slices.Concat(*setting, readInput(r, field, input.ToStringArrayOutput(), []string{standIn}))
	}
}

func (r *inputReader) values(input pulumi.MapInput, given spec.Values) spec.Values {
	if input == nil {
		return given
	}
	base := map[string]any{}
	maps.Copy(base, given)
	return mergeValues(base, readInput(r, "", input.ToMapOutput(), map[string]any{pending.Name: true}))
}

func (r *inputReader) pool(field string, in NodePoolInputs, pool spec.NodePool) spec.NodePool {
	r.text(field+"SubnetID", in.SubnetID, &pool.SubnetID, pending.ID(naming.Subnet))
	r.text(field+"Image", in.Image, &pool.Image, pendingImage)
	for i, given := range in.KeyVaultCertificates {
		at, vault := fmt.Sprintf("%sKeyVaultCertificates[%d].", field, i), spec.VaultCertificates{}
		r.text(at+"VaultID", given.VaultID, &vault.VaultID, fmt.Sprint(pending.ID(naming.KeyVault), i))
		id, _ := naming.KeyVault.Parse(vault.VaultID) // The settings' rules refuse a wrong one.
		standIn := fmt.Sprintf("https://%s.vault.azure.net/secrets/%s/%032d", id.Name, pending.Name, 0)
		if r.list(at+"URLs", given.URLs, &vault.URLs, standIn); pending.Is(vault.VaultID) {
			vault.URLs = []string{standIn}
		}
		pool.KeyVaultCertificates = append(slices.Clone(pool.KeyVaultCertificates), vault)
	}
	return pool
}

// settingInput is unknown for a stand-in.
func settingInput(setting string) pulumi.StringInput {
	if pending.Is(setting) {
		return engine.Unknown()
	}
	return pulumi.String(setting)
}

func settingInputs(settings []string) (inputs pulumi.StringArray) {
	for _, setting := range settings {
		inputs = append(inputs, settingInput(setting))
	}
	return inputs
}
