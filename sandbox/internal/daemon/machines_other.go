//go:build !linux

package daemon

import (
	"context"
	"errors"
	"syscall"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cgroups"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

var errNotLinux = errors.New("machines need Linux; use a Linux VM, or start with --no-machines")

// MachineInit is the hidden command that becomes a machine, and its argument.
var MachineInit, MachineInitCommand = func(string) error { return errNotLinux }, "machine-init"

func checkHost() (cgroups.Group, error) { return nil, errNotLinux }

func isolation(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func hasEnded(pid int) bool { return syscall.Kill(pid, 0) != nil }

func (*daemon) startMachines(context.Context, home.Home, home.State) (machines, error) {
	return nil, errNotLinux
}
