//go:build linux

package machine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/fabric"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

const guestNetwork = `[Match]
Type=ether
Driver=virtio_net

[Network]
Address=%s/32
LinkLocalAddressing=no

[Route]
Gateway=%s
GatewayOnLink=yes
`

// hasOwnKernel reports whether a machine is a QEMU VM.
func (h *Hardware) hasOwnKernel(m world.Machine) bool {
	return h.OwnKernel != nil && h.OwnKernel.MatchString(m.Name)
}

func (h *Hardware) systemDisk(id string) string { return filepath.Join(h.machineDir(id), "system.img") }

// writeSystemDisk makes a disk of the bootable image with the machine's own files over it.
func (h *Hardware) writeSystemDisk(id string) error {
	dir := h.machineDir(id)
	merged := filepath.Join(dir, "root")
	err := errors.Join(os.Mkdir(merged, 0o755),
		unix.Mount("overlay", merged, "overlay", unix.MS_RDONLY, "lowerdir="+dir+"/upper:"+h.BootableRoot))
	if err != nil {
		return err
	}
	//nolint:noctx // The world is applied whole.
	output, err := exec.Command("mkfs.ext4", "-q", "-L", "system", "-d", merged, h.systemDisk(id), "16G").CombinedOutput()
	if err != nil {
		err = fmt.Errorf("make a system disk: %w: %s", err, output)
	}
	return errors.Join(err, unix.Unmount(merged, 0))
}

// qemuCommand emulates the processor too, so that it needs nothing of the host. As on Azure's NVMe sizes, the system
// disk is the first namespace, and a data disk's is its LUN and two.
func (h *Hardware) qemuCommand(m *machine) (*exec.Cmd, error) {
	if !m.NVMe {
		return nil, errors.New("the sandbox boots a kernel only on sizes with NVMe, such as Standard_D2s_v6")
	}
	network := fabric.NamespaceOf(m.ID)
	args := []string{
		"--net=" + network.Path(), "qemu-system-x86_64", "-nodefaults", "-display", "none", "-serial", "stdio",
		"-machine", "q35", "-accel", "tcg,thread=multi", "-cpu", "max", "-smp", "2", "-m", "3G",
		"-kernel", h.BootableRoot + "/vmlinuz", "-initrd", h.BootableRoot + "/initrd.img",
		"-append", "root=LABEL=system rw console=ttyS0 quiet mitigations=off",
		"-netdev", "tap,id=nic,script=no,downscript=no,ifname=" + fabric.Tap, "-device", "virtio-net-pci,netdev=nic,romfile=",
		"-device", "virtio-rng-pci", "-device", "virtio-serial-pci",
		"-chardev", "socket,id=agent,server=on,wait=off,path=" + agentSocket(m.ID),
		"-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0",
		"-device", "nvme,id=disks,serial=sandbox",
	}
	disks := map[int]string{1: h.systemDisk(m.ID)}
	for lun, id := range m.Disks {
		disks[lun+2] = h.diskPath(id)
	}
	for namespace, path := range disks {
		args = append(args, "-drive", fmt.Sprintf("id=disk%d,if=none,format=raw,cache=unsafe,file=%s", namespace, path),
			"-device", fmt.Sprintf("nvme-ns,bus=disks,drive=disk%[1]d,nsid=%[1]d", namespace))
	}
	command := exec.Command("nsenter", args...) //nolint:noctx // It runs until the machine is stopped.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command, network.BridgeToTap()
}
