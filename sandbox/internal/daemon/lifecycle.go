package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cgroups"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/plugin"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/toolcache"
)

// IsRunning goes by the lock that the daemon holds, since its process ID may have been reused.
func IsRunning(h home.Home) bool {
	lock := flock.New(h.Path("lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Options say what a sandbox has.
type Options struct {
	NoMachines bool
	// Suite adds Kubernetes' own tests and their images.
	Suite bool
	// Cilium adds its images and its chart.
	Cilium bool
	// OwnKernel is a pattern for the names of the machines that run under QEMU.
	OwnKernel string
}

const ciliumChart = "cilium-chart"

// Start installs what is missing and starts a sandbox, unless one of the same kind is running.
func Start(ctx context.Context, h home.Home, options Options, progress io.Writer) error {
	withMachines := !options.NoMachines
	if state, err := h.State(); err == nil && IsRunning(h) {
		if state.HasMachines() != withMachines || (options.Suite && !exists(h.Path("bin", "ginkgo"))) ||
			(options.Cilium && !exists(h.Path("bin", ciliumChart))) ||
			(options.OwnKernel != "" && fmt.Sprint(state.OwnKernel) != options.OwnKernel) {
			return errors.New("a sandbox of another kind is running; stop it first")
		}
		return nil
	}
	if err := Stop(h); err != nil {
		return err
	}
	// Stop deletes the folder, so it must be the sandbox's alone.
	if entries, _ := os.ReadDir(string(h)); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; set %s to a new folder", h, home.Variable)
	}
	state, programs, err := gather(ctx, h, options, progress)
	if err != nil {
		return err
	}
	if withMachines {
		warnOfDiskPressure(h, progress)
	}
	fmt.Fprintln(progress, "Starting the sandbox")
	if err := launch(ctx, h, state, programs); err != nil {
		return errors.Join(err, Stop(h))
	}
	return nil
}

// warnOfDiskPressure is needed because each kubelet takes the host's disk for its own.
func warnOfDiskPressure(h home.Home, progress io.Writer) {
	const machinesBytes, kubeletsShare = 8e9, 0.15
	var disk syscall.Statfs_t
	if syscall.Statfs(filepath.Dir(string(h)), &disk) != nil {
		return
	}
	if lacking := (kubeletsShare*float64(disk.Blocks)-float64(disk.Bavail))*float64(disk.Bsize) +
		machinesBytes; lacking > 0 {
		fmt.Fprintf(progress,
			"warning: nodes take no pods once under 15%% of the disk is free; "+
				"free %.0f GB more, or set %s to a folder on another\n", lacking/1e9+1, home.Variable)
	}
}

// gather returns the sandbox's state and the programs for its bin folder, by name.
func gather(
	ctx context.Context, h home.Home, options Options, progress io.Writer,
) (state home.State, programs map[string]string, err error) {
	tools, err := toolcache.Open(progress)
	if err != nil {
		return state, nil, err
	}
	programs = map[string]string{}
	if !options.NoMachines {
		parents, err := checkHost()
		if err != nil {
			return state, nil, err
		}
		err = errors.Join(tools.NeedPackage(ctx, "ip", "iproute2"), tools.NeedPackage(ctx, "nft", "nftables"),
			tools.NeedPackage(ctx, "nsenter", "util-linux"), tools.NeedFile(ctx, "/etc/protocols", "netbase"))
		if err != nil {
			return state, nil, err
		}
		parts, err := tools.Machines(ctx)
		if err != nil {
			return state, nil, err
		}
		if err := nameStandIns(progress, parts.Sites...); err != nil {
			return state, nil, err
		}
		state.Root, state.OwnBuilds = parts.Root, parts.OwnBuilds
		for _, each := range parts.Sites {
			state.Sites = append(state.Sites, string(each))
		}
		state.Cgroups = parents.Child(fmt.Sprintf("lazuli-sandbox-%.4x", sha256.Sum256([]byte(h))))
	}
	if options.OwnKernel != "" {
		if state.OwnKernel, err = regexp.Compile(options.OwnKernel); err != nil {
			return state, nil, fmt.Errorf("--own-kernel: %w", err)
		}
		if state.BootableRoot, err = tools.BootableRoot(ctx); err != nil {
			return state, nil, err
		}
	}
	if options.Suite {
		suite, err := tools.Suite(ctx)
		if err != nil {
			return state, nil, err
		}
		state.Sites = append(state.Sites, string(suite.Site))
		maps.Copy(programs, suite.Programs)
	}
	if options.Cilium {
		images, chart, err := tools.Cilium(ctx)
		if err != nil {
			return state, nil, err
		}
		state.Sites, programs[ciliumChart] = append(state.Sites, string(images)), chart
	}
	if state.Azurite, err = tools.Azurite(ctx); err != nil {
		return state, nil, err
	}
	if programs["pulumi"], err = tools.Pulumi(ctx); err != nil {
		return state, nil, err
	}
	if programs["pulumi-resource-kubernetes"], err = tools.KubernetesProvider(ctx); err != nil {
		return state, nil, err
	}
	self, err := os.Executable()
	programs[AzureCLI] = self
	for name := range plugin.Programs {
		programs[name] = self
	}
	if bundled := filepath.Join(filepath.Dir(programs["pulumi"]), plugin.LanguageHost); exists(bundled) {
		programs[plugin.LanguageHost] = bundled
	}
	return state, programs, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func launch(ctx context.Context, h home.Home, state home.State, programs map[string]string) error {
	if err := errors.Join(os.MkdirAll(string(h), 0o700), h.Save(state), os.Mkdir(h.Path("bin"), 0o755),
		os.Mkdir(h.Path("backend"), 0o700)); err != nil {
		return err
	}
	for name, target := range programs {
		if err := os.Symlink(target, h.Path("bin", name)); err != nil {
			return err
		}
	}
	groups := cgroups.Group(state.Cgroups)
	if err := errors.Join(groups.Create(), groups.Delegate()); err != nil {
		return err
	}
	log, err := os.Create(h.Path("daemon.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, Command) //nolint:noctx // It outlives this program.
	command.Dir, command.Env = string(h), append(os.Environ(), home.Variable+"="+string(h))
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, isolation(state.HasMachines())
	if state.HasMachines() {
		if err := startSupplier(command); err != nil {
			return err
		}
	}
	if err := command.Start(); err != nil {
		return fmt.Errorf("start the daemon (a container must be privileged for machines): %w", err)
	}
	state.PID = command.Process.Pid
	if err := h.Save(state); err != nil {
		return errors.Join(err, command.Process.Kill())
	}
	for deadline := time.Now().Add(2 * time.Minute); !exists(h.Socket()); time.Sleep(50 * time.Millisecond) {
		if hasEnded(state.PID) || time.Now().After(deadline) || ctx.Err() != nil {
			logged, _ := os.ReadFile(log.Name()) // It only adds detail.
			return fmt.Errorf("the daemon did not start: %s", logged)
		}
	}
	return nil
}

// Stop ends the sandbox and deletes its folder. It also clears up after one that died.
func Stop(h home.Home) error {
	state, err := h.State()
	if errors.Is(err, home.ErrNotRunning) {
		return nil
	}
	if err != nil {
		return err
	}
	groups := cgroups.Group(state.Cgroups)
	if IsRunning(h) && state.PID > 0 {
		// The daemon leads a process group, and with machines a PID namespace.
		if err := syscall.Kill(-state.PID, syscall.SIGKILL); err != nil {
			return fmt.Errorf("end the daemon, process %d: %w", state.PID, err)
		}
		for deadline := time.Now().Add(2 * time.Minute); !hasEnded(state.PID); time.Sleep(50 * time.Millisecond) {
			groups.Thaw()
			if time.Now().After(deadline) {
				return fmt.Errorf("the daemon, process %d, does not end", state.PID)
			}
		}
	}
	if err := groups.Remove(); err != nil {
		return err
	}
	return os.RemoveAll(string(h))
}
