// Package pins has the default versions, images and checksums of what runs on a node. They reach the
// agent only in its config, so a new pin does not change the agent.
package pins

import (
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// Default versions of the container runtime.
const (
	Containerd = "2.3.4"
	Runc       = "1.4.3"
	CNIPlugins = "1.9.1"
)

// Images that do not follow the Kubernetes version.
const (
	PauseImage = "registry.k8s.io/pause:3.10.1"

	csiRegistry     = "mcr.microsoft.com/oss/v2/kubernetes-csi/"
	DiskDriverImage = csiRegistry + "azuredisk-csi:v1.34.11"
	// WindowsDiskDriverImage runs as a process of the host.
	WindowsDiskDriverImage  = DiskDriverImage + "-windows-hp"
	ProvisionerImage        = csiRegistry + "csi-provisioner:v6.3.0"
	AttacherImage           = csiRegistry + "csi-attacher:v4.12.0"
	ResizerImage            = csiRegistry + "csi-resizer:v2.2.0"
	SnapshotterImage        = csiRegistry + "csi-snapshotter:v8.6.0"
	SnapshotControllerImage = csiRegistry + "snapshot-controller:v8.6.0"
	RegistrarImage          = csiRegistry + "csi-node-driver-registrar:v2.17.0"
)

// CertificateHours is the lifetime of what only a run of Pulumi could renew: a hundred years.
const CertificateHours = 100 * 365 * 24

// UbuntuImage is the default machine image, for amd64 or arm64.
func UbuntuImage(architecture string) string {
	sku := "server"
	if architecture == vmsize.ARM64 {
		sku = "server-arm64"
	}
	return "Canonical:ubuntu-24_04-lts:" + sku + ":24.04.202606060"
}

// WindowsImages are the machine images of Windows Server Core, by version.
var WindowsImages = map[int]string{
	2022: "MicrosoftWindowsServer:windowsserver2022:2022-datacenter-core-smalldisk-g2:20348.5499.260809",
	2025: "MicrosoftWindowsServer:WindowsServer:2025-datacenter-core-smalldisk-g2:26100.33296.260809",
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

// Cilium's official chart.
const (
	CiliumRepository = "https://helm.cilium.io"
	Cilium           = "1.19.6"
)
