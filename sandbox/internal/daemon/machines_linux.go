package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cgroups"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/fabric"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/machine"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/site"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// MachineInit turns this process into a machine, if args ask for that. It returns nil if they do not.
func MachineInit(args []string) error {
	if len(args) != 2 || args[0] != machine.InitCommand {
		return nil
	}
	return machine.Init(args[1])
}

// checkHost names the remedy where machines cannot run, and otherwise finds the control groups to use.
func checkHost() (cgroups.Group, error) {
	const without = ", or start with --no-machines"
	if os.Geteuid() != 0 {
		return nil, errors.New(`machines need root; run this with sudo -E env "PATH=$PATH"` + without)
	}
	if runtime.GOARCH != "amd64" {
		return nil, errors.New("machines need an x86-64 host; use one" + without)
	}
	for path, module := range map[string]string{"/dev/loop-control": "loop", "/proc/sys/net/bridge": "br_netfilter"} {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("machines need a kernel module, and the sandbox loads none; run modprobe %s%s",
				module, without)
		}
	}
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	return cgroups.Locate(cgroups.Mount, string(membership))
}

// isolation puts a daemon with machines in namespaces that end with it, taking all else along.
func isolation(withMachines bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if withMachines {
		attributes.Cloneflags = syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID
	}
	return attributes
}

// hasEnded also counts a process that nobody has reaped.
func hasEnded(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err != nil ||
		(strings.Contains(string(status), "State:\tZ") && strings.Contains(string(status), "Threads:\t1\n"))
}

func (d *daemon) startMachines(
	ctx context.Context, h home.Home, state home.State, authority *site.Authority,
) (machines, error) {
	if os.Getpid() != 1 {
		return nil, errors.New("the daemon must be started by lazuli-sandbox start, which seals it off from the host")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, err
	}
	if err := errors.Join(unix.Mount("proc", "/proc", "proc", 0, ""),
		unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755")); err != nil {
		return nil, err
	}
	downloads, err := site.New(h.Path("site"), authority, askSupplier())
	for _, dir := range state.Sites {
		err = errors.Join(err, downloads.Add(ctx, dir))
	}
	if err != nil {
		return nil, err
	}
	network, err := fabric.New(cloud.Metadata{Cloud: d.cloud, Sign: authority.Attest}.Serve, downloads.HasImagesOf)
	if err != nil {
		return nil, err
	}
	_, secureErr := serveAt(ctx, netip.AddrPortFrom(world.Services, 443).String(), &tls.Config{
		GetCertificate: authority.ServerCertificate,
	}, d.azure(downloads))
	_, plainErr := serveAt(ctx, netip.AddrPortFrom(world.Services, 80).String(), nil, downloads)
	if err := errors.Join(secureErr, plainErr); err != nil {
		return nil, err
	}

	hardware := &machine.Hardware{
		Root:         state.Root,
		Dir:          string(h),
		OwnKernel:    state.OwnKernel,
		BootableRoot: state.BootableRoot,
		TrustedCA:    authority.RootPEM(),
		OwnBuilds:    state.OwnBuilds,
		Cgroups:      state.Cgroups,
		Fabric:       network,
	}
	d.cloud.Hardware, d.cloud.Throttles = hardware, true
	return struct {
		*machine.Hardware
		*fabric.Fabric
		*site.Site
	}{hardware, network, downloads}, nil
}
