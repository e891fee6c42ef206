package agent

import (
	"context"
	"fmt"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

var etcdDisk = host.Disk{LUN: layout.EtcdLUN, Dir: layout.EtcdMount, Options: "noatime,nodev,nosuid"}

func (n node) mountEtcdDisk(ctx context.Context) error {
	disk := etcdDisk
	disk.FormatAs, disk.GrowToGB = "lazuli-etcd", n.config.ControlPlane.EtcdDiskGB
	// A format that is cut short would leave a disk that is neither blank nor usable.
	if err := n.Mount(context.WithoutCancel(ctx), disk); err != nil {
		return err
	}
	return n.checkEtcdDisk()
}

// checkEtcdDisk fails if etcd cannot make the next two files of its log.
func (s system) checkEtcdDisk() error {
	const needed = 128 << 20
	space, err := s.Space(layout.EtcdMount)
	if err != nil || space.Free >= needed {
		return err
	}
	return fmt.Errorf("the etcd disk at %s is full; raise etcd.diskSizeGB, or delete what is there beside the folder data "+
		"and the files lazuli*.json", layout.EtcdMount)
}

// mountDataDisks runs before each start of containerd on a worker that has any.
func (s system) mountDataDisks(ctx context.Context) error {
	config, err := s.readConfig(layout.Config)
	if err != nil || config.Pool == nil {
		return err
	}
	for _, disk := range config.Pool.DataDisks {
		label := fmt.Sprint("lazuli-data-", disk.LUN)
		err := s.Mount(ctx, host.Disk{LUN: disk.LUN, Dir: disk.MountPath, Options: "noatime", FormatAs: label})
		if err != nil {
			return fmt.Errorf("mount %s: %w", disk.MountPath, err)
		}
	}
	return nil
}
