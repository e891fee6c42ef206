package noderelease

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// Fill gives resolved settings this release's defaults in place of the newest one's.
func (r Release) Fill(resolved spec.Cluster) spec.Cluster {
	settings := resolved.WithoutNodeDefaults()
	fill := func(setting *string, part string) { *setting = cmp.Or(*setting, r.Pins.Of(part)) }
	fill(&settings.ControlPlane.Image, pins.Ubuntu(vmsize.Architecture(settings.ControlPlane.Size)))
	fill(&settings.Software.Containerd, pins.Containerd)
	fill(&settings.Software.Runc, pins.Runc)
	fill(&settings.Software.CNIPlugins, pins.CNIPlugins)
	r.fillPolicy(&settings.Network)
	if resolved.Addons.Cilium.Version != "" {
		fill(&settings.Addons.Cilium.Version, pins.Cilium)
	}
	for name, pool := range settings.NodePools {
		image := pins.Ubuntu(vmsize.Architecture(pool.Size))
		if pool.OS == spec.Windows {
			image = pins.WindowsServer(pool.Windows.Version)
		}
		fill(&pool.Image, image)
		settings.NodePools[name] = pool
	}
	return settings
}

// PinsWith are this release's pins, with the user's images in their places.
func (r Release) PinsWith(images spec.Images) pins.Set {
	pinned := maps.Clone(r.Pins)
	for part, image := range map[string]string{
		pins.Etcd:               images.Etcd,
		pins.CloudController:    images.CloudController,
		pins.Pause:              images.Pause,
		pins.KubeRouter:         images.KubeRouter,
		pins.DiskDriver:         images.DiskDriver,
		pins.Provisioner:        images.CSIProvisioner,
		pins.Attacher:           images.CSIAttacher,
		pins.Resizer:            images.CSIResizer,
		pins.Snapshotter:        images.CSISnapshotter,
		pins.Registrar:          images.CSINodeDriverRegistrar,
		pins.SnapshotController: images.SnapshotController,
		pins.Autoscaler:         images.ClusterAutoscaler,
		pins.MetricsServer:      images.MetricsServer,
	} {
		if image != "" {
			pinned[part] = image
		}
	}
	return pinned
}

// Check lists the filled settings that this release cannot honour.
func (r Release) Check(settings spec.Cluster) spec.Problems {
	problems := tooNew(r, settings)
	if kubernetes, given := version.Parse(settings.KubernetesVersion); given && r.Pins.EtcdTag(kubernetes) == "" {
		problems = append(problems, r.Lacks("kubernetesVersion", settings.KubernetesVersion))
	}
	for name, pool := range settings.NodePools {
		if marketplace.IsLatest(pool.Image) && !r.RenewsImages() {
			problems = append(problems, r.Lacks("nodePools."+name+".image", pool.Image))
		}
		if pool.Image == "" {
			problems = append(problems, r.Lacks("nodePools."+name+".windows.version", strconv.Itoa(pool.Windows.Version)))
		}
	}
	slices.SortFunc(problems, func(a, b spec.Problem) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

func tooNew[T any](r Release, settings T) (problems spec.Problems) {
	for _, value := range change.Values(settings) {
		// One with no such tag is as old as node releases.
		if since, _ := strconv.Atoi(value.Tag.Get("since")); since > r.Level && value.IsSet() {
			problems = append(problems, r.Lacks(value.Dotted(), fmt.Sprint(reflect.Indirect(value.Value))))
		}
	}
	return problems
}

// Lacks is the problem with a setting that takes the newest release.
func (r Release) Lacks(path, value string) spec.Problem {
	return spec.Problem{Path: path, Value: value, Remedy: fmt.Sprintf(
		"the cluster's node release %s cannot honour this; set nodeRelease to %s, or undo this", r.Name, Newest().Name)}
}
