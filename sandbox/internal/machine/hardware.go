//go:build linux

// Package machine runs VMs as systemd in namespaces, each on an overlay of one root image, or a few under QEMU.
package machine

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cgroups"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/fabric"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// InitCommand is the argument that makes this program call [Init].
const InitCommand = "machine-init"

// Hardware implements [world.Hardware].
type Hardware struct {
	// Root is the image, and Dir holds the machines' and the disks' data.
	Root, Dir string
	// OwnKernel, if set, matches the names of the machines that boot BootableRoot under QEMU.
	OwnKernel    *regexp.Regexp
	BootableRoot string
	// TrustedCA is added to each machine's public CAs.
	TrustedCA []byte
	// OwnBuilds lists the sums of the downloads that are not their makers' files.
	OwnBuilds string
	Cgroups   cgroups.Group
	Fabric    *fabric.Fabric

	mutex    sync.Mutex
	machines map[string]*machine
	disks    map[string]*disk
}

type machine struct {
	world.Machine
	// process is nil while the machine is off; exited closes when it has ended.
	process *os.Process
	exited  chan struct{}
}

// Apply implements [world.Hardware].
func (h *Hardware) Apply(wanted world.World) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.machines == nil {
		h.machines, h.disks = map[string]*machine{}, map[string]*disk{}
	}
	// A machine that restarts is unplugged first, so that it boots into a clean network namespace.
	if err := h.stopUnwanted(wanted.Machines); err != nil {
		return err
	}
	if err := errors.Join(h.wire(wanted, func(m world.Machine) bool {
		return h.machines[m.ID] != nil && h.machines[m.ID].process != nil
	}), h.addDisks(wanted.Disks)); err != nil {
		return err
	}
	if err := h.wire(wanted, func(m world.Machine) bool { return !m.Off }); err != nil {
		return err
	}
	for _, spec := range wanted.Machines {
		if h.machines[spec.ID] == nil {
			if err := h.writeImage(spec, wanted.PortOf(spec.ID)); err != nil {
				return err
			}
			h.machines[spec.ID] = &machine{}
		}
		m := h.machines[spec.ID]
		if m.process != nil && !maps.Equal(m.Disks, spec.Disks) {
			if err := h.replug(m, spec.Disks); err != nil {
				return err
			}
		}
		if m.Machine = spec; m.process == nil && !spec.Off {
			if err := h.start(m); err != nil {
				return fmt.Errorf("start %s: %w", m.Name, err)
			}
		}
	}
	return h.removeDisks(wanted.Disks)
}

func (h *Hardware) wire(wanted world.World, plugged func(world.Machine) bool) error {
	networks := slices.Clone(wanted.Networks)
	for i := range networks {
		networks[i].Ports = slices.DeleteFunc(slices.Clone(networks[i].Ports), func(port world.Port) bool {
			return !slices.ContainsFunc(wanted.Machines, func(m world.Machine) bool {
				return m.ID == port.MachineID && plugged(m)
			})
		})
	}
	return h.Fabric.Apply(networks)
}

func (h *Hardware) stopUnwanted(wanted []world.Machine) error {
	for id, m := range h.machines {
		i := slices.IndexFunc(wanted, func(spec world.Machine) bool { return spec.ID == id })
		if m.process != nil && (i < 0 || wanted[i].Off || wanted[i].Boots != m.Boots) {
			// The end of a PID namespace's first process ends all in it, and its mounts go with them.
			if err := m.process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
				return err
			}
			for ended := false; !ended; {
				select {
				case <-m.exited:
					ended = true
				case <-time.After(time.Second):
					h.Cgroups.Child(id).Thaw()
				}
			}
			m.process = nil
			if err := h.Cgroups.Child(id).Remove(); err != nil {
				return err
			}
		}
		if i < 0 {
			delete(h.machines, id)
			if err := os.RemoveAll(h.machineDir(id)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Hardware) machineDir(id string) string { return filepath.Join(h.Dir, "machines", id) }

func (h *Hardware) namespacesCommand(m *machine) (*exec.Cmd, error) {
	boot := bootSpec{
		Name:      m.Name,
		Image:     h.Root,
		Dir:       h.machineDir(m.ID),
		Boots:     m.Boots,
		NVMe:      m.NVMe,
		Namespace: fabric.NamespaceOf(m.ID),
		Cgroups:   h.Cgroups.Child(m.ID),
		Loops:     map[int]int{},
	}
	for lun, id := range m.Disks {
		boot.Loops[lun] = h.disks[id].number
	}
	encoded, err := json.Marshal(boot)
	command := exec.Command("/proc/self/exe", InitCommand, string(encoded)) //nolint:noctx // It runs until it is stopped.
	command.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	return command, err
}

func (h *Hardware) start(m *machine) error {
	prepare := h.namespacesCommand
	if h.hasOwnKernel(m.Machine) {
		prepare = h.qemuCommand
	}
	command, err := prepare(m)
	if err := errors.Join(err, h.Cgroups.Child(m.ID).Create()); err != nil {
		return err
	}
	console, err := os.Create(filepath.Join(h.machineDir(m.ID), "console.log"))
	if err != nil {
		return err
	}
	defer console.Close()
	command.Stdout, command.Stderr = console, console
	if err := command.Start(); err != nil {
		return err
	}
	name, exited := m.Name, make(chan struct{})
	m.process, m.exited = command.Process, exited
	go func() {
		slog.Info("machine ended", "name", name, "how", command.Wait())
		close(exited)
	}()
	return nil
}
