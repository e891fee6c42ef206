package components

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/addons"
	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/apicall"
)

// apiAccess is the deployer's way to a cluster's API.
type apiAccess struct {
	provider   *kubernetes.Provider
	kubeconfig pulumi.StringOutput
	machines   pulumi.Resource
}

// newAccess fails the update if the API cannot be reached, unless neededBy is empty.
func (c *ControlPlane) newAccess(ctx *pulumi.Context, name string, kubeconfig pulumi.StringOutput, neededBy string, parent pulumi.ResourceOption) (a apiAccess, err error) {
	remedy := "add this machine's public address to api.allowedCIDRs"
	if c.common.API.Access == spec.Private {
		remedy = "run Pulumi on a network that is connected to the cluster's"
	}
	a.machines, a.kubeconfig = c.nodesGroup, mapString(kubeconfig, func(kubeconfig string) (string, error) {
		if neededBy == "" || !isLive(ctx) {
			return kubeconfig, nil
		}
		if err := apicall.Reach(ctx.Context(), kubeconfig); err != nil {
			return "", fmt.Errorf("this machine cannot reach the cluster's API; %s, or do without %s: %w", remedy, neededBy, err)
		}
		return kubeconfig, nil
	})
	a.provider, err = kubernetes.NewProvider(ctx, name, &kubernetes.ProviderArgs{
		Kubeconfig: a.kubeconfig, ClusterIdentifier: c.ClusterIdentifier,
		// Otherwise no refresh would get past an API that is down, and a repair begins with one.
		SkipUpdateUnreachable: pulumi.Bool(true),
	}, parent)
	return a, err
}

// options make an add-on go with the machines, so that it never holds up a destroy while the API is down.
func (a apiAccess) options() pulumi.ResourceOption {
	return pulumi.Composite(pulumi.Providers(a.provider), pulumi.DeletedWith(a.machines))
}

// addonSettings names the settings that would switch all add-ons off. It is empty if they are.
func addonSettings(settings spec.Addons) string {
	var on []string
	for _, addon := range []struct {
		name    string
		enabled *bool
	}{{"metricsServer", settings.MetricsServer.Enabled}, {"azureDisk", settings.AzureDisk.Enabled}, {"snapshots", settings.Snapshots.Enabled}, {"clusterAutoscaler", settings.ClusterAutoscaler.Enabled}} {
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
	parent, wanted, plane := pulumi.Parent(c), settings.Addons, c.ControlPlane
	access, err := plane.newAccess(ctx, name, after(plane.whenUsable(plane.directKubeconfig()), rolled), addonSettings(wanted), parent)
	if err != nil {
		return err
	}
	c.Provider = access.provider
	if *wanted.MetricsServer.Enabled {
		if _, err := addons.NewMetricsServer(ctx, name+"-metrics-server", &addons.MetricsServerArgs{KubernetesVersion: settings.KubernetesVersion}, parent, access.options()); err != nil {
			return err
		}
	}
	if *wanted.AzureDisk.Enabled {
		_, err := addons.NewAzureDisk(ctx, name+"-azure-disk", &addons.AzureDiskArgs{
			ResourceGroupName: c.ResourceGroupName, DiskEncryptionSetID: plane.args.DiskEncryptionSetID, CloudConfig: settings.CloudConfig,
			Snapshots: *wanted.Snapshots.Enabled, Standby: settings.ControlPlane.Count > 1,
		}, parent, access.options())
		if err != nil {
			return err
		}
	}
	if *wanted.ClusterAutoscaler.Enabled {
		_, err := addons.NewAutoscaler(ctx, name+"-autoscaler", &addons.AutoscalerArgs{Spec: wanted.ClusterAutoscaler, Common: settings.Common()}, parent, access.options())
		if err != nil {
			return err
		}
	}
	for _, chart := range sortedKeys(wanted.Charts) {
		if _, err := access.newRelease(ctx, name+"-chart-"+chart, chartRelease{name: chart, chart: wanted.Charts[chart]}, parent); err != nil {
			return err
		}
	}
	return nil
}
