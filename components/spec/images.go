package spec

import (
	"regexp"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// Images take the place of the container images that the node release pins. Each has its registry, and a tag or a
// digest. It stays through upgrades until you change it.
type Images struct {
	// Etcd is named etcd, and its tag is a release of the minor version that goes with kubernetesVersion.
	Etcd string `json:"etcd" change:"restarts" since:"3"`
	// CloudController is Azure's cloud controller manager.
	CloudController string `json:"cloudController" change:"restarts" since:"3"`
	// Pause holds each pod's namespaces.
	Pause string `json:"pause" change:"restarts,rolls" since:"3"`
	// KubeRouter enforces NetworkPolicies.
	KubeRouter string `json:"kubeRouter" change:"restarts" since:"3"`
	// DiskDriver is Azure's CSI driver for disks.
	DiskDriver string `json:"diskDriver" change:"inPlace" since:"3"`
	// CSIProvisioner runs beside the disk driver.
	CSIProvisioner string `json:"csiProvisioner" change:"inPlace" since:"3"`
	// CSIAttacher runs beside the disk driver.
	CSIAttacher string `json:"csiAttacher" change:"inPlace" since:"3"`
	// CSIResizer runs beside the disk driver.
	CSIResizer string `json:"csiResizer" change:"inPlace" since:"3"`
	// CSISnapshotter runs beside the disk driver, with addons.snapshots.
	CSISnapshotter string `json:"csiSnapshotter" change:"inPlace" since:"3"`
	// CSINodeDriverRegistrar runs beside the disk driver on each worker.
	CSINodeDriverRegistrar string `json:"csiNodeDriverRegistrar" change:"inPlace" since:"3"`
	// SnapshotController is that of addons.snapshots.
	SnapshotController string `json:"snapshotController" change:"inPlace" since:"3"`
	// ClusterAutoscaler is that of addons.clusterAutoscaler.
	ClusterAutoscaler string `json:"clusterAutoscaler" change:"inPlace" since:"3"`
	// MetricsServer is that of addons.metricsServer.
	MetricsServer string `json:"metricsServer" change:"inPlace" since:"3"`
}

var containerImagePattern = regexp.MustCompile(
	`^[a-z0-9-]+((\.[a-z0-9-]+)+(:\d+)?|:\d+)(/[a-z0-9]+([._-]+[a-z0-9]+)*)+` +
		`(:\w[\w.-]{0,127}|(:\w[\w.-]{0,127})?@sha256:[0-9a-f]{64})$`)

func (i Images) check(at place, kubernetesVersion string) {
	for _, given := range []struct{ key, image string }{
		{"etcd", i.Etcd}, {"cloudController", i.CloudController}, {"pause", i.Pause}, {"kubeRouter", i.KubeRouter},
		{"diskDriver", i.DiskDriver}, {"csiProvisioner", i.CSIProvisioner}, {"csiAttacher", i.CSIAttacher},
		{"csiResizer", i.CSIResizer}, {"csiSnapshotter", i.CSISnapshotter},
		{"csiNodeDriverRegistrar", i.CSINodeDriverRegistrar}, {"snapshotController", i.SnapshotController},
		{"clusterAutoscaler", i.ClusterAutoscaler}, {"metricsServer", i.MetricsServer},
	} {
		if given.image != "" && !containerImagePattern.MatchString(given.image) {
			at.key(given.key).refuse(given.image, "give REGISTRY/NAME:TAG or REGISTRY/NAME@DIGEST, with the name in lower case")
		}
	}
	kubernetes, _ := version.Parse(kubernetesVersion) // Any other has been refused, and has no etcd.
	pinned := pins.Newest.EtcdTag(kubernetes)
	if _, tag := pins.SplitEtcdImage(i.Etcd); containerImagePattern.MatchString(i.Etcd) && pinned != "" &&
		!pins.AreOfOneEtcdMinor(pinned, tag) {
		at.key("etcd").refuse(i.Etcd, "Kubernetes "+kubernetesVersion+" goes with etcd "+pinned+
			"; give REGISTRY/etcd:TAG with a release of that minor version and no digest, or remove this")
	}
}
