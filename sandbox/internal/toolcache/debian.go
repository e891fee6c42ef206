package toolcache

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// What Azure's Ubuntu image has too. The runtime is not among them: the agent must install it.
const rootPackages = "systemd,systemd-sysv,systemd-resolved,dbus,cloud-init,ca-certificates," +
	"curl,iproute2,iptables,nftables,e2fsprogs,xfsprogs,mount,procps,libseccomp2"

// debian returns a folder with root/, the machines' image, and extra/, the packages that are served to them.
func (c Cache) debian(ctx context.Context) (string, error) {
	extra := map[string]string{
		"containerd":                  debianRuntime.containerd,
		"runc":                        debianRuntime.runc,
		"containernetworking-plugins": debianRuntime.cniPlugins,
		"busybox-static":              "",
	}
	return c.ensure("debian", fmt.Sprint(rootPackages, extra), func(dir string) error {
		fetch := `--customize-hook=APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" apt-get -o APT::Sandbox::User=root download`
		for name := range extra {
			fetch += " " + name
		}
		if err := c.bootstrap(ctx, dir, "root", "--variant=apt", "--include="+rootPackages, fetch); err != nil {
			return err
		}
		for name, version := range extra {
			found, _ := filepath.Glob(filepath.Join(dir, name+"_*.deb")) // The pattern is well formed.
			if len(found) != 1 || !strings.HasPrefix(filepath.Base(found[0]), name+"_"+version) {
				return fmt.Errorf("wanted %s %s from Debian, and got %q", name, version, found)
			}
			if err := run(ctx, dir, nil, "dpkg-deb", "--extract", found[0], "extra"); err != nil {
				return err
			}
		}
		return nil
	})
}

// BootableRoot returns an image for a machine under QEMU, with a kernel and what works only with one of its own.
func (c Cache) BootableRoot(ctx context.Context) (string, error) {
	const (
		packages = rootPackages + ",linux-image-cloud-amd64,udev,kmod,apparmor,azure-vm-utils,qemu-guest-agent"
		// Azure's rules know its disks by their controller's model, which QEMU does not let us choose.
		setUp = `--customize-hook=chroot "$1" sh -c 'systemctl enable systemd-networkd && ` +
			`sed -i "s/MSFT NVMe Accelerator v1.0/QEMU NVMe Ctrl/" /usr/lib/udev/rules.d/*azure-disk.rules'`
	)
	if err := errors.Join(c.NeedPackage(ctx, "qemu-system-x86_64", "qemu-system-x86"),
		c.NeedPackage(ctx, "mkfs.ext4", "e2fsprogs")); err != nil {
		return "", err
	}
	dir, err := c.ensure("bootable-debian", packages+setUp, func(dir string) error {
		return c.bootstrap(ctx, dir, "root", "--variant=apt", "--include="+packages, setUp)
	})
	return filepath.Join(dir, "root"), err
}

// bootstrap installs Debian as a folder or an archive in dir.
func (c Cache) bootstrap(ctx context.Context, dir, name string, flags ...string) error {
	const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
	if err := errors.Join(c.NeedPackage(ctx, "mmdebstrap", "mmdebstrap"),
		c.NeedFile(ctx, keyring, "debian-archive-keyring")); err != nil {
		return err
	}
	// A mount namespace of its own keeps an interrupted run from leaving mounts behind.
	return run(ctx, dir, nil, "unshare", slices.Concat([]string{
		"--mount", "mmdebstrap", "--keyring=" + keyring,
	}, flags, []string{"trixie", filepath.Join(dir, name)})...)
}
