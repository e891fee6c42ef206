// Package pins has the default versions, images and checksums of what runs on a node. They reach the
// agent only in its config, so a new pin does not change the agent. A cluster keeps the [Set] of its node release.
package pins

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// Set has versions by the names of their parts. Those names are stored, and shown to users. The nil Set is [Newest].
type Set map[string]string

// The parts that follow neither the platform nor the Kubernetes version.
const (
	Containerd         = "containerd"
	Runc               = "runc"
	CNIPlugins         = "the CNI plugins"
	Cilium             = "Cilium"
	Pause              = "the pause image"
	KubeRouter         = "kube-router"
	DiskDriver         = "the disk driver"
	Provisioner        = "csi-provisioner"
	Attacher           = "csi-attacher"
	Resizer            = "csi-resizer"
	Snapshotter        = "csi-snapshotter"
	SnapshotController = "snapshot-controller"
	Registrar          = "csi-node-driver-registrar"
	// AutoscalerSizes is in the releases whose members may read Azure's list.
	AutoscalerSizes = "the list of sizes that the autoscaler reads"
)

// Newest is what a new cluster gets.
var Newest = newest()

func newest() Set {
	const csiRegistry = "mcr.microsoft.com/oss/v2/kubernetes-csi/"
	set := Set{
		Containerd: "2.3.4",
		Runc:       "1.4.3",
		CNIPlugins: "1.9.1",
		Cilium:     "1.19.6",

		AutoscalerSizes: "Azure's",

		Pause:              "registry.k8s.io/pause:3.10.2",
		KubeRouter:         "docker.io/cloudnativelabs/kube-router:v2.11.1",
		DiskDriver:         csiRegistry + "azuredisk-csi:v1.34.11",
		Provisioner:        csiRegistry + "csi-provisioner:v6.3.0",
		Attacher:           csiRegistry + "csi-attacher:v4.12.0",
		Resizer:            csiRegistry + "csi-resizer:v2.2.0",
		Snapshotter:        csiRegistry + "csi-snapshotter:v8.6.0",
		SnapshotController: csiRegistry + "snapshot-controller:v8.6.0",
		Registrar:          csiRegistry + "csi-node-driver-registrar:v2.17.0",

		// No exact version would stay in the marketplace.
		Ubuntu(vmsize.AMD64): "Canonical:ubuntu-24_04-lts:server:latest",
		Ubuntu(vmsize.ARM64): "Canonical:ubuntu-24_04-lts:server-arm64:latest",
		WindowsServer(2022):  "MicrosoftWindowsServer:windowsserver2022:2022-datacenter-core-smalldisk-g2:latest",
		WindowsServer(2025):  "MicrosoftWindowsServer:WindowsServer:2025-datacenter-core-smalldisk-g2:latest",
	}
	for file, sum := range pinnedSums {
		set[ChecksumOf+file] = sum
	}
	for number, own := range minors {
		for part, pinned := range map[string]string{
			Etcd: own.etcdTag, CloudController: own.cloudControllerTag, Autoscaler: own.autoscalerTag,
			MetricsServer: own.metricsServerTag,
		} {
			set[part+ForMinor(number)] = pinned
		}
	}
	return set
}

// Of returns a part's version, or its image. It is empty for a part that the set lacks.
func (s Set) Of(part string) string {
	if s == nil {
		s = Newest
	}
	return s[part]
}

// CertificateHours is the lifetime of what only a run of Pulumi could renew: a hundred years.
const CertificateHours = 100 * 365 * 24

// Ubuntu is the part that is the default machine image, for amd64 or arm64.
func Ubuntu(architecture string) string { return "the Ubuntu image for " + architecture }

// WindowsServer is the part that is the machine image of Windows Server Core, such as 2022.
func WindowsServer(version int) string { return fmt.Sprint("the image of Windows Server ", version) }

// The versions of those images end in the day of their making: 24.04.YYYYMMDDn, and BUILD.PATCH.YYMMDD.
var imageDay = regexp.MustCompile(`(?i)^canonical:.*\.20(\d{6})\d$|^microsoftwindowsserver:.*\.(\d{6})$`)

// ImageDate is unknown for another publisher's.
func ImageDate(image string) (made time.Time, known bool) {
	match := imageDay.FindStringSubmatch(image)
	if match == nil {
		return made, false
	}
	made, err := time.Parse("060102", match[1]+match[2])
	return made, err == nil
}

// Generation is the hypervisor generation of an image of Ubuntu 24.04 or Windows Server, or 0 if its name does not
// tell.
func Generation(image string) int {
	image = strings.ToLower(image)
	isWindows := strings.HasPrefix(image, "microsoftwindowsserver:")
	switch {
	case isWindows && (strings.Contains(image, "-g2:") || strings.Contains(image, "-azure-edition")):
		return 2
	case isWindows || strings.Contains(image, "gen1"):
		return 1
	case strings.HasPrefix(image, "canonical:") && strings.Contains(image, "24_04"):
		return 2
	}
	return 0
}

// CiliumRepository has Cilium's official chart.
const CiliumRepository = "https://helm.cilium.io"
