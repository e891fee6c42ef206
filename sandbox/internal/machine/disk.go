//go:build linux

package machine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// disk is a loop device over a sparse file. The kernel frees it when its last user has gone, so
// none is left even if the daemon is killed.
type disk struct {
	number int
	device *os.File
}

func (h *Hardware) applyDisks(wanted map[string]int64) (err error) {
	dir := filepath.Join(h.Dir, "disks")
	for id, attached := range h.disks {
		if _, kept := wanted[id]; !kept {
			delete(h.disks, id)
			err = errors.Join(err, attached.device.Close(), os.Remove(filepath.Join(dir, id)))
		}
	}
	for id, size := range wanted {
		if err == nil && h.disks[id] == nil {
			var created *disk
			if created, err = newDisk(filepath.Join(dir, id), size); err == nil {
				h.disks[id] = created
			}
		}
	}
	return err
}

func newDisk(path string, size int64) (*disk, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	backing, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer backing.Close()
	control, err := os.Open("/dev/loop-control")
	if err := errors.Join(err, backing.Truncate(size)); err != nil {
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
		err = unix.IoctlLoopConfigure(int(device.Fd()), &unix.LoopConfig{Fd: uint32(backing.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}})
		if err == nil {
			return &disk{number, device}, nil
		}
		if device.Close(); !errors.Is(err, unix.EBUSY) { // Busy means that another program took it first.
			return nil, err
		}
	}
}
