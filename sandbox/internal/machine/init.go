//go:build linux

package machine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cgroups"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/fabric"
)

// bootSpec tells [Init] which machine to become.
type bootSpec struct {
	Name, Image, Dir string
	Boots            int
	Namespace        fabric.Namespace
	Cgroups          cgroups.Group
	// Loops maps LUNs to loop devices' numbers.
	Loops map[int]int
	NVMe  bool
}

// builder assembles a machine's file system, and skips all that follows a failure.
type builder struct {
	root string
	err  error
}

func (b *builder) do(what string, step func() error) {
	if b.err == nil {
		if err := step(); err != nil {
			b.err = fmt.Errorf("%s: %w", what, err)
		}
	}
}

func (b *builder) mkdir(path string) {
	b.do("make "+path, func() error { return os.MkdirAll(path, 0o755) })
}

func (b *builder) mount(source, target, kind string, flags uintptr, options string) {
	if _, err := os.Lstat(b.root + target); err != nil {
		b.mkdir(b.root + target)
	}
	b.do("mount "+target, func() error { return unix.Mount(source, b.root+target, kind, flags, options) })
}

func (b *builder) link(target, name string) {
	b.mkdir(filepath.Dir(b.root + name))
	b.do("link "+name, func() error { return os.Symlink(target, b.root+name) })
}

func (b *builder) device(name string, mode uint32, major, minor int) {
	b.do("make /dev/"+name, func() error {
		return unix.Mknod(b.root+"/dev/"+name, mode, int(unix.Mkdev(uint32(major), uint32(minor))))
	})
}

// Init turns the calling process, the first of new namespaces, into a machine's systemd.
func Init(encoded string) error {
	var boot bootSpec
	if err := json.Unmarshal([]byte(encoded), &boot); err != nil {
		return err
	}
	runtime.LockOSThread() // Namespaces belong to the thread, which then becomes systemd.
	unix.Umask(0)
	b := &builder{root: filepath.Join(boot.Dir, "root")}
	b.do("part from the daemon's mounts", func() error {
		return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	})
	b.do("join the control groups", boot.Cgroups.Join)
	b.do("join the network", boot.Namespace.Enter)
	b.do("hide the host's control groups", func() error { return unix.Unshare(unix.CLONE_NEWCGROUP) })
	b.do("set the host name", func() error { return unix.Sethostname([]byte(boot.Name)) })

	b.mkdir(boot.Dir + "/work")
	b.mount("overlay", "/", "overlay", 0,
		fmt.Sprintf("lowerdir=%s,upperdir=%[2]s/upper,workdir=%[2]s/work", boot.Image, boot.Dir))
	// Containers' overlays cannot sit on an overlay.
	for _, name := range []string{"containerd", "kubelet"} {
		b.mkdir(filepath.Join(boot.Dir, name))
		b.mount(filepath.Join(boot.Dir, name), "/var/lib/"+name, "", unix.MS_BIND, "")
	}
	b.mount("tmpfs", "/run", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	b.devices(boot)
	b.kernel()
	b.controlGroups(boot.Cgroups)

	b.do("enter the root", func() error { return unix.Chdir(b.root) })
	b.do("change the root", func() error { return unix.PivotRoot(".", ".") })
	b.do("drop the host's root", func() error { return unix.Unmount(".", unix.MNT_DETACH) })
	b.do("share the mounts", func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "") })
	for _, capability := range []uintptr{
		unix.CAP_SYS_MODULE, unix.CAP_SYS_TIME, unix.CAP_SYS_RAWIO, unix.CAP_SYSLOG, unix.CAP_AUDIT_CONTROL,
	} {
		b.do("drop a capability", func() error { return unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) })
	}
	// All its processes inherit this. Dozens of idle Go programs then wake half as often, which saves a fifth of their time.
	b.do("let timers fire together", func() error {
		return unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(500*time.Microsecond), 0, 0, 0)
	})
	if b.err != nil {
		return b.err
	}
	unix.Umask(0o022)
	args, env := []string{"/sbin/init"}, []string{"container=lazuli"}
	if !boot.Cgroups.IsUnified() {
		args = append(args, "systemd.unified_cgroup_hierarchy=0", "systemd.legacy_systemd_cgroup_controller=1",
			"SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1")
		env = append(env, "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1")
	}
	return unix.Exec(args[0], args, env)
}

func (b *builder) devices(boot bootSpec) {
	b.mount("tmpfs", "/dev", "tmpfs", unix.MS_NOSUID, "mode=755")
	for name, number := range map[string][2]int{
		"null":         {1, 3},
		"zero":         {1, 5},
		"full":         {1, 7},
		"random":       {1, 8},
		"urandom":      {1, 9},
		"tty":          {5, 0},
		"loop-control": {10, 237},
		"kmsg":         {1, 3},
		"console":      {1, 3}, // Both are null: the host's are not the machine's to use.
	} {
		b.device(name, unix.S_IFCHR|0o666, number[0], number[1])
	}
	b.mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620,gid=5")
	b.link("pts/ptmx", "/dev/ptmx")

	for lun, number := range boot.Loops {
		b.plug(slot{lun, number, boot.Boots, boot.NVMe})
	}
}

// hostSettings are host-wide, and the kubelet or Cilium insists on their values. They get plain files instead.
var hostSettings = map[string]string{
	"sys/vm/overcommit_memory":           "1",
	"sys/vm/panic_on_oom":                "0",
	"sys/kernel/panic":                   "10",
	"sys/kernel/panic_on_oops":           "1",
	"sys/kernel/keys/root_maxkeys":       "1000000",
	"sys/kernel/keys/root_maxbytes":      "25000000",
	"sys/net/netfilter/nf_conntrack_max": "0",
	// Cilium's pods mount the folder of these two for writing.
	"sys/kernel/timer_migration":           "0",
	"sys/kernel/unprivileged_bpf_disabled": "1",
	"sysrq-trigger":                        "",
	"swaps":                                "Filename Type Size Used Priority",
}

// kernel shows the machine the kernel, but lets it change only its own network.
func (b *builder) kernel() {
	const plain = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	b.mount("sysfs", "/sys", "sysfs", plain|unix.MS_RDONLY, "")
	// The disk driver would scan the host's disks, and might take one for its own.
	for _, storage := range []string{"/sys/bus/scsi", "/sys/class/scsi_host", "/sys/class/nvme"} {
		if _, err := os.Stat(b.root + storage); err == nil {
			b.mount("tmpfs", storage, "tmpfs", plain|unix.MS_RDONLY, "")
		}
	}
	b.mount("proc", "/proc", "proc", plain, "")
	b.mount(b.root+"/proc/sys", "/proc/sys", "", unix.MS_BIND, "")
	b.mount(b.root+"/proc/sys/net", "/proc/sys/net", "", unix.MS_BIND, "")
	b.mount("", "/proc/sys", "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, "")
	b.mkdir(b.root + "/run/settings")
	for name, value := range hostSettings {
		if _, err := os.Stat(b.root + "/proc/" + name); err != nil {
			continue
		}
		file := b.root + "/run/settings/" + filepath.Base(name)
		b.do("write "+name, func() error { return os.WriteFile(file, []byte(value+"\n"), 0o644) })
		b.mount(file, "/proc/"+name, "", unix.MS_BIND, "")
	}
}

// controlGroups mounts the host's hierarchies again, which now begin at the machine's own groups.
func (b *builder) controlGroups(groups cgroups.Group) {
	if groups.IsUnified() {
		b.mount("cgroup2", cgroups.Mount, "cgroup2", 0, "")
		return
	}
	b.mount("tmpfs", cgroups.Mount, "tmpfs", 0, "mode=755")
	for hierarchy := range groups {
		controllers := filepath.Base(hierarchy)
		switch controllers {
		case cgroups.Hybrid:
			continue
		case "systemd":
			controllers = "none,name=systemd"
		}
		b.mount("cgroup", hierarchy, "cgroup", 0, controllers)
		if shared := strings.Split(filepath.Base(hierarchy), ","); len(shared) > 1 {
			for _, controller := range shared {
				b.link(filepath.Base(hierarchy), filepath.Join(cgroups.Mount, controller))
			}
		}
	}
}
