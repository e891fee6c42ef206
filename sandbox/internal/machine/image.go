//go:build linux

package machine

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// NoCloud alone: every other source would look for a metadata service at the link-local address.
const cloudInit = `datasource_list: [NoCloud]
network: {config: disabled}
cloud_init_modules: [bootcmd, write_files, set_hostname]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts_user]
`

// Machines share the host's control groups, and from 1.35 a kubelet refuses their first version unless told otherwise.
// This adds a flag to the unit's own command, since a program under test may mind an edit to its files.
const allowCgroupV1 = `[Service]
SyslogIdentifier=kubelet
ExecStart=
ExecStart=/bin/sh -c 'exec $$(sed -n s/^ExecStart=//p /etc/systemd/system/kubelet.service) --fail-cgroupv1=false'
`

//go:embed losetup.sh
var losetup []byte

//go:embed nft.sh
var nft []byte

// These would call out, or only waste the host's cores.
var idleUnits = []string{
	"systemd-timesyncd.service", "systemd-logind.service", "getty.target",
	"apt-daily.timer", "apt-daily-upgrade.timer", "fstrim.timer", "e2scrub_all.timer", "e2scrub_reap.service",
}

// These would act on the host's kernel or devices.
var kernelUnits = []string{
	"systemd-udevd.service", "systemd-udev-trigger.service", "systemd-binfmt.service", "proc-sys-fs-binfmt_misc.automount",
	"systemd-pstore.service", "systemd-random-seed.service", "systemd-journald-audit.socket",
	"systemd-networkd.service", "systemd-networkd-wait-online.service",
	"sys-kernel-config.mount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount",
	"sys-fs-fuse-connections.mount", "dev-hugepages.mount",
}

// writeImage lays what is the sandbox's, and what is this machine's, over the root image.
func (h *Hardware) writeImage(m world.Machine, nic world.Port) error {
	const bundle = "etc/ssl/certs/ca-certificates.crt"
	upper, metadata := filepath.Join(h.machineDir(m.ID), "upper"), "http://"+world.Metadata.String()
	var err error
	prepare := func(name string) string {
		path := filepath.Join(upper, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755))
		return path
	}
	files := map[string]string{
		"etc/lazuli/own-builds": h.OwnBuilds,
		"etc/lazuli/environment": fmt.Sprintf("LAZULI_METADATA_URL=%s\nIDENTITY_ENDPOINT=%s\nIDENTITY_HEADER=%s\n",
			metadata, metadata+cloud.IdentityPath, cloud.IdentityHeader),
		bundle:           string(h.TrustedCA),
		"etc/machine-id": strings.ReplaceAll(m.ID, "-", "") + "\n",
		"etc/hostname":   m.Name + "\n",
		"etc/hosts":      "127.0.0.1 localhost\n",

		// From Ubuntu's package unattended-upgrades.
		"usr/lib/systemd/logind.conf.d/unattended-upgrades-logind-maxdelay.conf": "[Login]\nInhibitDelayMaxSec=30\n",

		"etc/cloud/cloud.cfg.d/90-sandbox.cfg": cloudInit,
		"var/lib/cloud/seed/nocloud/meta-data": fmt.Sprintf("instance-id: %s\nlocal-hostname: %s\n", m.ID, m.Name),
		"var/lib/cloud/seed/nocloud/user-data": string(m.CustomData),
		"etc/systemd/resolved.conf.d/sandbox.conf": fmt.Sprintf(
			"[Resolve]\nDNS=%s\nFallbackDNS=\nLLMNR=no\nMulticastDNS=no\n",
			cmp.Or(strings.Join(nic.NameServers, " "), world.Platform.String())),
	}
	wrapper := prepare("usr/local/bin/nft")
	err = errors.Join(err, os.WriteFile(wrapper, nft, 0o755))
	masked := idleUnits
	if h.hasOwnKernel(m) {
		files["etc/systemd/network/nic.network"] = fmt.Sprintf(guestNetwork, nic.Address, nic.Gateway)
	} else {
		masked = slices.Concat(idleUnits, kernelUnits)
		files["etc/systemd/journald.conf.d/sandbox.conf"] = "[Journal]\nReadKMsg=no\nAudit=no\n"
		// No machine may load a module into the host's kernel.
		files["etc/systemd/system/systemd-modules-load.service.d/sandbox.conf"] = "[Service]\nExecStart=\nExecStart=/bin/true\n"
		if !h.Cgroups.IsUnified() {
			files["etc/systemd/system/kubelet.service.d/sandbox.conf"] = allowCgroupV1
		}
		script := prepare("usr/local/sbin/losetup")
		err = errors.Join(err, os.WriteFile(script, losetup, 0o755))
	}
	for name, content := range files {
		path := prepare(name)
		err = errors.Join(err, os.WriteFile(path, []byte(content), 0o644))
	}
	links := map[string]string{"etc/resolv.conf": "../run/systemd/resolve/stub-resolv.conf"}
	for _, unit := range masked {
		links["etc/systemd/system/"+unit] = "/dev/null"
	}
	for name, target := range links {
		path := prepare(name)
		err = errors.Join(err, os.Symlink(target, path))
	}
	if err == nil && h.hasOwnKernel(m) {
		return h.writeSystemDisk(m.ID)
	}
	return err
}
