//go:build !windows

package host

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"slices"
	"strings"
)

func localSystem() System { return systemd{} }

type systemd struct{}

func (systemd) Path(path string) string { return path }

func (systemd) SetUp(context.Context) (restart func(context.Context) error, missing error) {
	needed := []string{"systemctl", "ip", "nft", "iptables", "mount", "findmnt", "blkid", "mkfs.ext4", "resize2fs"}
	for _, program := range needed {
		if _, err := exec.LookPath(program); err != nil {
			missing = errors.Join(missing, fmt.Errorf("the machine image lacks %s; use one that has it", program))
		}
	}
	return nil, missing
}

// Enable also makes systemd read the unit again.
func (systemd) Enable(ctx context.Context, service string) error {
	return Do(ctx, "systemctl", "enable", service)
}

func (systemd) IsUp(ctx context.Context, service string) bool {
	states, err := Run(ctx, "systemctl", "show", "--property=ActiveState,UnitFileState", "--value", service)
	return err == nil && slices.Equal(slices.Sorted(strings.FieldsSeq(states)), []string{"active", "enabled"})
}

func (systemd) Start(ctx context.Context, service string) error {
	return Do(ctx, "systemctl", "start", service)
}

func (systemd) Restart(ctx context.Context, service string) error {
	return Do(ctx, "systemctl", "restart", service)
}

func (systemd) Log(ctx context.Context, service string) string {
	// Whatever it prints helps.
	journal, _ := Run(ctx, "journalctl", "--no-pager", "--output=cat", "--lines=20", "--unit", service)
	return journal
}

var errNotWindows = errors.New("only Windows has a use for this command")

// AsService fails here, where systemd runs the programs itself.
func AsService(context.Context, string, func(context.Context)) error { return errNotWindows }

// MakeBridge fails here, where the CNI plugin does it.
func MakeBridge(context.Context, netip.Prefix, netip.Addr) error { return errNotWindows }

// tieToSelf has nothing to do under systemd.
func tieToSelf(int) (release func(), err error) { return func() {}, nil }
