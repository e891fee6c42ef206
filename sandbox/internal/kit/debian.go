package kit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The container runtime's versions in Debian trixie, under which the sandbox serves them.
const (
	ContainerdVersion = "1.7.24"
	RuncVersion       = "1.1.15"
	CNIPluginsVersion = "1.1.1"
)

// What Azure's Ubuntu image has too. The runtime is not among them: the agent must install it.
const rootPackages = "systemd,systemd-sysv,systemd-resolved,dbus,cloud-init,ca-certificates,curl,iproute2,iptables,nftables,e2fsprogs,mount,procps,libseccomp2"

// debian returns a folder with root/, the machines' image, and extra/, the packages that are served to them.
func (k Kit) debian(ctx context.Context) (string, error) {
	const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
	extra := map[string]string{"containerd": ContainerdVersion, "runc": RuncVersion, "containernetworking-plugins": CNIPluginsVersion, "busybox-static": ""}
	return k.ensure("debian", fmt.Sprint(rootPackages, extra), func(dir string) error {
		if err := k.NeedPackage(ctx, "mmdebstrap", "mmdebstrap"); err != nil {
			return err
		}
		if _, err := os.Stat(keyring); err != nil {
			return fmt.Errorf("install the package debian-archive-keyring: %w", err)
		}
		fetch := `--customize-hook=APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" apt-get -o APT::Sandbox::User=root download`
		for name := range extra {
			fetch += " " + name
		}
		// A mount namespace of its own keeps an interrupted run from leaving mounts behind.
		err := run(ctx, dir, nil, "unshare", "--mount", "mmdebstrap", "--variant=apt", "--keyring="+keyring, "--include="+rootPackages, fetch, "trixie", filepath.Join(dir, "root"))
		if err != nil {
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
