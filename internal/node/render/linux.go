package render

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	kubeletv1 "k8s.io/kubelet/config/v1beta1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// podProcesses counts threads too. The kernel allows about as many for each GiB of a node's memory.
const podProcesses = 8192

const kernelSettings = `net.ipv4.ip_forward = 1
net.bridge.bridge-nf-call-iptables = 1
-net.netfilter.nf_conntrack_max = 1048576
-fs.inotify.max_user_instances = 8192
-fs.inotify.max_user_watches = 524288
kernel.panic = 10
kernel.panic_on_oops = 1
-net.ipv4.neigh.default.gc_thresh1 = 4096
-net.ipv4.neigh.default.gc_thresh2 = 8192
-net.ipv4.neigh.default.gc_thresh3 = 16384
`

// renderNoSelfPatching keeps Ubuntu from restarting services on all nodes at once, and a networkd that is restarted all
// the same from removing the pods' routes.
func renderNoSelfPatching(files *fileSet) {
	files.text("", "/etc/apt/apt.conf.d/99lazuli", `APT::Periodic::Enable "0";
APT::Periodic::Unattended-Upgrade "0";
`)
	files.text("", "/etc/needrestart/conf.d/99-lazuli.conf", "$nrconf{restart} = 'l';\n")
	files.text("", "/etc/systemd/networkd.conf.d/lazuli.conf", `[Network]
ManageForeignRoutes=no
ManageForeignRoutingPolicyRules=no
`)
}

func (c renderer) renderLinux(files *fileSet, machine Machine) {
	files.text("systemd-modules-load", "/etc/modules-load.d/lazuli.conf", "overlay\nbr_netfilter\nnf_conntrack\n")
	settings, sysctls := kernelSettings, pointer.OrEmpty(c.Pool).Sysctls
	for _, name := range slices.Sorted(maps.Keys(sysctls)) {
		settings += name + " = " + sysctls[name] + "\n"
	}
	files.text("systemd-sysctl", "/etc/sysctl.d/99-lazuli.conf", settings)
	renderNoSelfPatching(files)
	files.text("kubelet", layout.Firewall, c.firewall(machine))

	c.renderContainerd(files)
	kubelet := c.kubeletConfig(machine)
	kubelet.ShutdownGracePeriod.Duration, kubelet.ShutdownGracePeriodCriticalPods.Duration = 30*time.Second, 10*time.Second
	kubelet.PodPidsLimit = new(int64(podProcesses))
	renderShutdownDelay(files, c.renderKubelet(files, kubelet))
	// "prepare" mounts the etcd disk, so that etcd can never start on the system disk.
	renderUnit(files, "kubelet", "network-online.target containerd.service",
		"ExecStartPre="+layout.Agent+" prepare\nExecStart="+strings.Join(c.kubeletCommand(machine), " "))
	renderUnit(files, "lazuli-node", "network-online.target", "ExecStart="+layout.Agent+" serve")
}

// renderShutdownDelay has a name that sorts after that of unattended-upgrades' file, which would outrank the kubelet's own
// and hold the delay at 30 seconds. The kubelet has logind read it.
func renderShutdownDelay(files *fileSet, kubelet kubeletv1.KubeletConfiguration) {
	seconds := int64(math.Ceil(kubelet.ShutdownGracePeriod.Seconds()))
	for _, period := range kubelet.ShutdownGracePeriodByPodPriority {
		seconds += period.ShutdownGracePeriodSeconds
	}
	files.text("kubelet", "/etc/systemd/logind.conf.d/zz-lazuli.conf", fmt.Sprintf("[Login]\nInhibitDelayMaxSec=%d\n", seconds))
}

// renderUnit writes a unit for a daemon that is always restarted.
func renderUnit(files *fileSet, name, after, settings string) {
	files.text(name, "/etc/systemd/system/"+name+".service", fmt.Sprintf(`[Unit]
Wants=network-online.target
After=%s
StartLimitIntervalSec=0

[Service]
%s
Restart=always
RestartSec=3

[Install]
WantedBy=multi-user.target
`, after, settings))
}
