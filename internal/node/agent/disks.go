package agent

import (
	"context"
	"fmt"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

func etcdDisk(formatAs string) host.Disk {
	return host.Disk{LUN: layout.EtcdLUN, Dir: layout.EtcdMount, Options: "noatime,nodev,nosuid", FormatAs: formatAs}
}

func (s system) mountEtcdDisk(ctx context.Context) error {
	return s.Mount(ctx, etcdDisk("lazuli-etcd"))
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
