package toolcache

import (
	"context"
	"path/filepath"
)

var addonsTool = tool{
	name:   "add-ons",
	module: mainModule,
	programs: map[string]string{
		"metrics-server":      "sigs.k8s.io/metrics-server/cmd/metrics-server",
		"azurediskplugin":     "sigs.k8s.io/azuredisk-csi-driver/pkg/azurediskplugin",
		"csi-provisioner":     "github.com/kubernetes-csi/external-provisioner/v6/cmd/csi-provisioner",
		"csi-attacher":        "github.com/kubernetes-csi/external-attacher/v4/cmd/csi-attacher",
		"csi-resizer":         "github.com/kubernetes-csi/external-resizer/v2/cmd/csi-resizer",
		"csi-snapshotter":     "github.com/kubernetes-csi/external-snapshotter/v8/cmd/csi-snapshotter",
		"snapshot-controller": "github.com/kubernetes-csi/external-snapshotter/v8/cmd/snapshot-controller",
		"registrar":           "./registrar",
	},
	patch: patch{
		// Only for an API that Kubernetes removed in 1.27 does the provisioner run this line, which current libraries
		// refuse.
		"github.com/kubernetes-csi/external-provisioner/v6", "cmd/csi-provisioner/csi-provisioner.go",
		"cInformer = capacity.NewV1beta1InformerBridge(", "_ = capacity.NewV1beta1InformerBridge(",
	},
}

// addons gets the images that do not follow the version of Kubernetes.
func (c Cache) addons(ctx context.Context) (Site, error) {
	programs, err := c.tool(ctx, addonsTool)
	if err != nil {
		return "", err
	}
	const pause, formerPause = "registry.k8s.io/pause:3.10.2", "registry.k8s.io/pause:3.10.1"
	return c.site(ctx, "add-ons", programs+pause, func(s siteWriter) error {
		applets, err := s.applets(ctx)
		if err != nil {
			return err
		}
		driver, registrar := entering(programs, "azurediskplugin"), entering(programs, "registrar")
		registrar.standsIn = "the sandbox's own registrar"
		for _, helper := range []string{
			"bin/mount", "bin/umount", "bin/findmnt", "sbin/blkid", "sbin/blockdev", "sbin/fsck", "sbin/fsck.ext2",
			"sbin/fsck.ext4", "sbin/wipefs", "sbin/mkfs.ext4", "sbin/dumpe2fs", "sbin/resize2fs",
			"sbin/mkfs.xfs", "sbin/xfs_growfs", "sbin/xfs_io",
		} {
			driver.programs = append(driver.programs, filepath.Join(s.root, "usr", helper))
		}
		const csi = "mcr.microsoft.com/oss/v2/kubernetes-csi/"
		return s.publishImages(map[string]image{
			"docker.io/library/busybox:latest": {programs: []string{s.busybox()}, links: applets},
			pause:                              s.pause(),
			formerPause:                        s.pause(),
			"registry.k8s.io/metrics-server/metrics-server:v0.9.0": entering(programs, "metrics-server"),
			"registry.k8s.io/metrics-server/metrics-server:v0.8.1": entering(programs, "metrics-server").ofVersion(
				"0.9.0"),
			csi + "azuredisk-csi:v1.34.11":            driver,
			csi + "azuredisk-csi:v1.34.5":             driver.ofVersion("1.34.11"),
			csi + "csi-provisioner:v6.3.0":            entering(programs, "csi-provisioner"),
			csi + "csi-attacher:v4.12.0":              entering(programs, "csi-attacher"),
			csi + "csi-resizer:v2.2.0":                entering(programs, "csi-resizer"),
			csi + "csi-snapshotter:v8.6.0":            entering(programs, "csi-snapshotter"),
			csi + "snapshot-controller:v8.6.0":        entering(programs, "snapshot-controller"),
			csi + "csi-node-driver-registrar:v2.17.0": registrar,
		})
	})
}
