package spec

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// Addons is what runs in the cluster through the Kubernetes provider, so the deployer must reach the API for any of it.
type Addons struct {
	// MetricsServer serves kubectl top and the pod autoscaler.
	MetricsServer Addon `json:"metricsServer"`
	// AzureDisk is the driver for volumes, with a default storage class.
	AzureDisk Addon `json:"azureDisk"`
	// Snapshots adds VolumeSnapshots of that driver's volumes, with a default class.
	Snapshots Snapshots `json:"snapshots"`
	// ClusterAutoscaler sizes the pools that have minCount and maxCount.
	ClusterAutoscaler Autoscaler `json:"clusterAutoscaler"`
	// Cilium is for network.cni cilium. It defaults to the official chart in kube-system, and its values are laid over
	// Lazuli's.
	Cilium Chart `json:"cilium"`
	// Charts are further Helm releases, by name.
	Charts map[string]Chart `json:"charts"`
}

// Addon is one add-on's switch.
type Addon struct {
	// Enabled switches the add-on on. Default: true, except for metrics-server with network.cni none.
	Enabled *bool `json:"enabled"`
}

// Snapshots is the snapshot API and its controller.
type Snapshots struct {
	// Enabled switches the add-on on. Default: false.
	Enabled *bool `json:"enabled"`
}

// Autoscaler is cluster-autoscaler, which sizes the pools that have MinCount and MaxCount.
type Autoscaler struct {
	// Enabled switches the add-on on. Default: whether any pool has minCount and maxCount.
	Enabled *bool `json:"enabled"`
	// ExtraArgs are flags, named without their dashes.
	ExtraArgs map[string]string `json:"extraArgs"`
}

// Resolve fills in defaults and checks every rule, for an autoscaler that is on unless it says otherwise.
func (a Autoscaler) Resolve() (Autoscaler, error) {
	return resolved(a, "addons.clusterAutoscaler", (*Autoscaler).resolve)
}

func (a *Autoscaler) resolve(at place) {
	defaultTo(&a.Enabled, new(true))
	// A rollout pauses it through its leader election.
	checkFlags(at.key("extraArgs"), a.ExtraArgs, func(flag string) bool {
		return strings.HasPrefix(flag, "leader-elect") || slices.Contains([]string{
			"address", "cloud-config", "cloud-provider", "namespace", "node-group-auto-discovery", "nodes",
		}, flag)
	})
	if !*a.Enabled && len(a.ExtraArgs) > 0 {
		at.key("extraArgs").refuse("",
			"the autoscaler is off; remove these, or give a pool minCount and maxCount and leave it on")
	}
}

// Chart is a Helm release.
type Chart struct {
	// Chart is a name in the repository, an oci:// URL, or the path of a folder or an archive.
	Chart string `json:"chart"`
	// Repository is an HTTPS URL, for a chart that is given by its name.
	Repository string `json:"repository"`
	// Version is an exact version, which all but a chart at a path need.
	Version string `json:"version"`
	// Namespace is made if need be. Default: the release's name.
	Namespace string `json:"namespace"`
	// Values go to the chart, and are secret in the stack's state.
	Values Values `json:"values" secret:"true"`

	defaultChart, defaultRepository, defaultVersion, defaultNamespace filled[string]
}

// Resolve fills in defaults and checks every rule, those for the release's name included.
func (c Chart) Resolve(name string) (Chart, error) {
	return resolved(c, "addons.charts", func(c *Chart, at place) { c.resolve(at.key(name), name) })
}

var chartVersionPattern = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)

func (c *Chart) resolve(at place, name string) {
	checkName(at, name)
	if defaultTo(&c.Namespace, name); c.Namespace != name &&
		(!isDomain(c.Namespace) || strings.Contains(c.Namespace, ".")) {
		at.key("namespace").refuse(c.Namespace, "use up to 63 lower-case letters, digits and hyphens")
	}
	c.Values.check(at.key("values"))
	inRegistry := strings.HasPrefix(c.Chart, "oci://")
	isPath := !inRegistry && strings.ContainsAny(c.Chart, `/\`) && !strings.Contains(c.Chart, "://")
	switch {
	case c.Chart == "" || (!inRegistry && strings.Contains(c.Chart, "://")):
		at.key("chart").refuse(c.Chart,
			"give a chart's name in a repository, an oci:// URL, or a path such as ./charts/shop")
		return
	case !inRegistry && !isPath:
		checkURL(at.key("repository"), c.Repository, "https")
	case c.Repository != "":
		at.key("repository").refuse(c.Repository,
			"the chart's path or URL says where it is; remove this, or give the chart by its name alone")
	}
	if isPath && c.Version != "" {
		at.key("version").refuse(c.Version,
			"a chart at a path has one version; remove this, or give a repository and the chart's name alone")
	} else if !isPath && !chartVersionPattern.MatchString(c.Version) {
		at.key("version").refuse(c.Version, "give an exact version, such as 1.2.3")
	}
}

func resolveCilium(at place, chart *Chart, cni CNI) {
	const namespace = "kube-system"
	chart.defaultChart.clear(&chart.Chart)
	chart.defaultRepository.clear(&chart.Repository)
	chart.defaultVersion.clear(&chart.Version)
	chart.defaultNamespace.clear(&chart.Namespace)
	if cni != Cilium {
		if !reflect.ValueOf(*chart).IsZero() {
			at.refuse("", "this is for network.cni cilium; set that, or remove this")
		}
		return
	}
	if chart.Chart == "" {
		chart.defaultChart.fill(&chart.Chart, "cilium")
		chart.defaultRepository.fill(&chart.Repository, pins.CiliumRepository)
		chart.defaultVersion.fill(&chart.Version, pins.Newest.Of(pins.Cilium))
	}
	if chart.defaultNamespace.fill(&chart.Namespace, namespace); chart.Namespace != namespace {
		at.key("namespace").refuse(chart.Namespace, "Pod Security lets Cilium run only in "+namespace+"; remove this")
	}
	chart.resolve(at, "cilium")
}

func (c *Cluster) resolveAddons(at place) {
	addons := &c.Addons
	// Its pods could not start until the user has brought a network.
	c.defaults.metricsServer.refill(&addons.MetricsServer.Enabled, c.Network.CNI != NoCNI)
	defaultTo(&addons.AzureDisk.Enabled, new(true))
	if defaultTo(&addons.Snapshots.Enabled, new(false)); *addons.Snapshots.Enabled && !*addons.AzureDisk.Enabled {
		at.key("snapshots").key("enabled").refuse("true",
			"snapshots are of the disk driver's volumes; leave addons.azureDisk on, or remove this")
	}
	c.defaults.autoscaler.refill(&addons.ClusterAutoscaler.Enabled,
		slices.ContainsFunc(slices.Collect(maps.Values(c.NodePools)), NodePool.IsAutoscaled))
	addons.ClusterAutoscaler.resolve(at.key("clusterAutoscaler"))
	addons.Charts = resolvedEach(at.key("charts"), addons.Charts, (*Chart).resolve)
	if _, twice := addons.Charts["cilium"]; twice && c.Network.CNI == Cilium {
		at.key("charts").key("cilium").refuse("", "network.cni installs Cilium already; move its values to addons.cilium")
	}
}
