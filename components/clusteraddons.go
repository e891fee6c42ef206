package components

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/addons"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

// addonSettings names the settings that would switch all add-ons off. It is empty if they are.
func addonSettings(settings spec.Addons) string {
	var on []string
	for _, addon := range []struct {
		name    string
		enabled *bool
	}{
		{"metricsServer", settings.MetricsServer.Enabled},
		{"azureDisk", settings.AzureDisk.Enabled},
		{"snapshots", settings.Snapshots.Enabled},
		{"clusterAutoscaler", settings.ClusterAutoscaler.Enabled},
	} {
		if *addon.enabled {
			on = append(on, "set addons."+addon.name+".enabled to false")
		}
	}
	if len(settings.Charts) > 0 {
		on = append(on, "remove addons.charts")
	}
	if len(on) == 0 {
		return ""
	}
	return "add-ons (" + strings.Join(on, ", ") + ")"
}

// newAddons registers the cluster's provider, and all that goes through it.
func (c *Cluster) newAddons(ctx *pulumi.Context, name string, settings spec.Cluster, rolled pulumi.Resource) error {
	parent, wanted := pulumi.Parent(c), settings.Addons
	connection, err := NewConnection(ctx, name, &ConnectionArgs{
		ControlPlane: c.ControlPlane,
		After:        []pulumi.Resource{rolled},
		NeededBy:     addonSettings(wanted),
	}, parent)
	if err != nil {
		return err
	}
	c.Provider = connection.Provider
	if *wanted.MetricsServer.Enabled {
		if _, err := addons.NewMetricsServer(ctx, name+"-metrics-server", &addons.MetricsServerArgs{
			KubernetesVersion: settings.KubernetesVersion,
			Versions:          c.ControlPlane.AddonVersions,
		}, parent, connection.AddonOptions()); err != nil {
			return err
		}
	}
	if *wanted.AzureDisk.Enabled {
		_, err := addons.NewAzureDisk(ctx, name+"-azure-disk", &addons.AzureDiskArgs{
			ResourceGroupName:   c.VolumesGroupName,
			DiskEncryptionSetID: optional(settings.DiskEncryptionSetID),
			Tags:                c.ControlPlane.AddonTags,
			CloudConfig:         settings.CloudConfig,
			Proxy:               settings.Proxy,
			TrustedCAs:          settings.TrustedCAs,
			Snapshots:           *wanted.Snapshots.Enabled,
			Standby:             settings.ControlPlane.Count > 1,
			Versions:            c.ControlPlane.AddonVersions,
		}, parent, connection.AddonOptions())
		if err != nil {
			return err
		}
	}
	if *wanted.ClusterAutoscaler.Enabled {
		_, err := addons.NewAutoscaler(ctx, name+"-autoscaler", &addons.AutoscalerArgs{
			Spec:     wanted.ClusterAutoscaler,
			Common:   settings.Common(),
			Versions: c.ControlPlane.AddonVersions,
		}, parent, connection.AddonOptions())
		if err != nil {
			return err
		}
	}
	for _, chart := range sortedKeys(wanted.Charts) {
		if _, err := connection.NewRelease(ctx, name+"-chart-"+chart, chart, wanted.Charts[chart], parent); err != nil {
			return err
		}
	}
	return nil
}
