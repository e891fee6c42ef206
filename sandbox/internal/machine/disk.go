//go:build linux

package machine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// disk is a loop device over a sparse file. The kernel frees it when its last user has gone, so
// none is left even if the daemon is killed.
type disk struct {
	number int
	device *os.File
	bytes  int64
}

func (h *Hardware) diskPath(id string) string { return filepath.Join(h.Dir, "disks", id) }

// addDisks also grows those that there are.
func (h *Hardware) addDisks(wanted map[string]world.Disk) (err error) {
	for id, spec := range wanted {
		if h.disks[id] == nil {
			if h.disks[id], err = h.newDisk(id, spec.Source); err != nil {
				delete(h.disks, id)
				return err
			}
		}
		if attached := h.disks[id]; attached.bytes != spec.Bytes {
			if err := errors.Join(os.Truncate(h.diskPath(id), spec.Bytes),
				unix.IoctlSetInt(int(attached.device.Fd()), unix.LOOP_SET_CAPACITY, 0)); err != nil {
				return err
			}
			attached.bytes = spec.Bytes
		}
	}
	return nil
}

func (h *Hardware) removeDisks(wanted map[string]world.Disk) (err error) {
	for id, attached := range h.disks {
		if _, kept := wanted[id]; !kept {
			delete(h.disks, id)
			err = errors.Join(err, attached.device.Close(), os.Remove(h.diskPath(id)))
		}
	}
	return err
}

func (h *Hardware) newDisk(id, source string) (*disk, error) {
	path := h.diskPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if source != "" {
		// As on Azure, the copy lacks what a machine has yet to write out.
		//nolint:noctx // The world is applied whole.
		if output, err := exec.Command("cp", "--sparse=always", h.diskPath(source),
			path).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("copy a disk: %w: %s", err, output)
		}
	}
	backing, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer backing.Close()
	control, err := os.Open("/dev/loop-control")
	if err != nil {
		return nil, err
	}
	defer control.Close()
	for {
		number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, err
		}
		device, err := os.OpenFile(fmt.Sprint("/dev/loop", number), os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		err = unix.IoctlLoopConfigure(int(device.Fd()), &unix.LoopConfig{
			Fd:   uint32(backing.Fd()),
			Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR},
		})
		if err == nil {
			return &disk{number: number, device: device}, nil
		}
		if device.Close(); !errors.Is(err, unix.EBUSY) { // Busy means that another program took it first.
			return nil, err
		}
	}
}

// slot is a disk's place in a machine.
type slot struct {
	lun, loop, boots int
	nvme             bool
}

// names are those of the device, and of two links that each lead to the one before.
func (s slot) names() (device, kernel, byLUN string) {
	// As on Azure, the kernel's name differs from boot to boot, and only the LUN's link can be trusted.
	place := s.lun + s.boots%24
	if device = fmt.Sprint("loop", s.loop); s.nvme {
		return device, fmt.Sprint("/dev/nvme0n", 2+place), fmt.Sprint("/dev/disk/azure/data/by-lun/", s.lun)
	}
	return device, fmt.Sprintf("/dev/sd%s%c", strings.Repeat("a", place/24),
		'b'+place%24), fmt.Sprint("/dev/disk/azure/scsi1/lun", s.lun)
}

func (b *builder) plug(s slot) {
	device, kernel, byLUN := s.names()
	var host unix.Stat_t
	b.do("find "+device, func() error { return unix.Stat("/dev/"+device, &host) })
	b.device(device, unix.S_IFBLK|0o660, int(unix.Major(host.Rdev)), int(unix.Minor(host.Rdev)))
	b.link(device, kernel)
	b.link(kernel, byLUN)
}

// replug gives a running machine these disks.
func (h *Hardware) replug(m *machine, wanted map[int]string) error {
	if h.hasOwnKernel(m.Machine) || !hasBooted(m.process.Pid) {
		return errors.New("the sandbox does not model changing a machine's disks while it boots, or under QEMU")
	}
	b := &builder{root: fmt.Sprintf("/proc/%d/root", m.process.Pid)}
	for lun, id := range m.Disks {
		if wanted[lun] != id {
			device, kernel, byLUN := slot{lun, h.disks[id].number, m.Boots, m.NVMe}.names()
			b.do("unplug "+device, func() error {
				return errors.Join(os.Remove(b.root+byLUN), os.Remove(b.root+kernel), os.Remove(b.root+"/dev/"+device))
			})
		}
	}
	for lun, id := range wanted {
		if m.Disks[lun] != id {
			b.plug(slot{lun, h.disks[id].number, m.Boots, m.NVMe})
		}
	}
	return b.err
}
