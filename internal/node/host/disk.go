package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// findDisk waits for the data disk at lun. Device letters move between boots; these links do not.
func findDisk(ctx context.Context, lun int) (device string, err error) {
	links := []string{fmt.Sprintf("/dev/disk/azure/scsi1/lun%d", lun), fmt.Sprintf("/dev/disk/azure/data/by-lun/%d", lun)}
	err = retry.Poll(ctx, time.Minute, func() error {
		i := slices.IndexFunc(links, Exists)
		if i < 0 {
			return fmt.Errorf("no disk at %s", strings.Join(links, " or "))
		}
		device = links[i]
		return nil
	})
	return device, err
}

// FormatIfBlank gives a blank device an ext4 file system with this label. It accepts one that has
// that already, and refuses all else.
func FormatIfBlank(ctx context.Context, device, label string) error {
	found, err := probe(ctx, device)
	switch {
	case err != nil:
		return err
	case found["TYPE"] == "ext4" && found["LABEL"] == label:
		return nil
	case len(found) > 0:
		return fmt.Errorf("%s holds something else (type %q, label %q); Lazuli formats only blank disks", device,
			found["TYPE"]+found["PTTYPE"], found["LABEL"])
	}
	if blank, err := startsWithZeros(device); err != nil || !blank {
		return errors.Join(err,
			fmt.Errorf("%s has no file system but is not blank; "+
				"repair it with fsck.ext4, or give the machine a new disk", device))
	}
	return Do(ctx, "mkfs.ext4", "-q", "-F", "-L", label, device)
}

// mount mounts the device's file system on dir by its UUID.
func mount(ctx context.Context, device, dir, options string) error {
	found, err := probe(ctx, device)
	if err != nil {
		return err
	}
	if found["UUID"] == "" {
		return fmt.Errorf("%s has no file system", device)
	}
	if Do(ctx, "findmnt", "--source", "UUID="+found["UUID"], "--mountpoint", dir) == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return Do(ctx, "mount", "-o", options, "UUID="+found["UUID"], dir)
}

// Grow waits until a device has the size, and has its file system fill it. That may be mounted.
func Grow(ctx context.Context, device string, size int64) error {
	file, err := os.Open(device)
	if err != nil {
		return err
	}
	defer file.Close()
	err = retry.Poll(ctx, 2*time.Minute, func() error {
		found, err := file.Seek(0, io.SeekEnd)
		if err != nil || found >= size {
			return err
		}
		// Linux learns by itself that an NVMe disk has grown, and must be told of a SCSI disk.
		node, err := filepath.EvalSymlinks(device)
		if rescan := "/sys/class/block/" + filepath.Base(node) + "/device/rescan"; Exists(rescan) {
			err = os.WriteFile(rescan, []byte("1"), 0o200)
		}
		return errors.Join(err, fmt.Errorf("%s has %d GiB, and not yet %d", device, found>>30, size>>30))
	})
	if err != nil {
		return err
	}
	return Do(ctx, "resize2fs", device)
}

func probe(ctx context.Context, device string) (map[string]string, error) {
	const nothingFound = 2
	output, err := Run(ctx, "blkid", "--probe", "--output", "export", device)
	found := map[string]string{}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == nothingFound {
		return found, nil
	}
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		found[key] = value
	}
	return found, err
}

func startsWithZeros(device string) (bool, error) {
	file, err := os.Open(device)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start := make([]byte, 4<<20)
	if _, err := io.ReadFull(file, start); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(start, func(b byte) bool { return b != 0 }), nil
}
