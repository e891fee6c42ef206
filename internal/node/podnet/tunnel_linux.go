package podnet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// removalDelay outlasts a new leader's election, so a record that someone deletes is back before its peer is cut off.
const removalDelay = 20 * time.Second

// vxlanTunnel is the kernel's VXLAN, with static entries only. It learns nothing from the packets that it gets.
type vxlanTunnel struct {
	mtu int

	// own is the Peer that the device has been checked for, and entries are the kernel's since then.
	own     Peer
	device  int
	entries map[entryKey]netip.Addr
	// unwanted says since when each entry has been.
	unwanted map[entryKey]time.Time
}

// NewTunnel touches nothing yet.
func NewTunnel(mtu int) Tunnel { return &vxlanTunnel{mtu: mtu} }

func (t *vxlanTunnel) Forget() { t.own, t.entries = Peer{}, nil }

func (t *vxlanTunnel) Program(own Peer, peers map[string]Peer, path nodeconfig.PodNetwork) error {
	handle, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer handle.Close()
	if t.own != own {
		if t.device, err = ensureDevice(handle, own, t.mtu); err != nil {
			return fmt.Errorf("the device %s: %w", layout.TunnelDevice, err)
		}
	}
	kernel := entryTables{handle, t.device}
	if t.own != own {
		if t.entries, err = kernel.list(); err != nil {
			return err
		}
		t.own = own
	}
	wanted := make(map[entryKey]bool, len(t.entries))
	for _, peer := range peers {
		for _, each := range entriesOf(peer, path) {
			if wanted[each.entryKey] = true; t.entries[each.entryKey] == each.value {
				continue
			}
			// One peer's trouble must not keep the others out.
			if setErr := kernel.set(each); setErr != nil {
				err = cmp.Or(err, fmt.Errorf("the entry for %s: %w", each.to, setErr))
				break
			}
			t.entries[each.entryKey] = each.value
		}
	}
	return errors.Join(err, t.removeOthers(kernel, wanted, path))
}

func (t *vxlanTunnel) removeOthers(kernel entryTables, wanted map[entryKey]bool, path nodeconfig.PodNetwork) (err error) {
	earlier := t.unwanted
	t.unwanted = map[entryKey]time.Time{}
	for key, value := range t.entries {
		if wanted[key] {
			continue
		}
		since := cmp.Or(earlier[key], time.Now())
		if isOfFormerPath := key.kind == podRoute && path != nodeconfig.Overlay; !isOfFormerPath &&
			time.Since(since) < removalDelay && !key.to.Overlaps(t.own.Pods) {
			t.unwanted[key] = since
			continue
		}
		err = cmp.Or(err, kernel.remove(entry{key, value}))
		delete(t.entries, key)
	}
	return err
}

// ensureDevice returns its index. It keeps one that fits, so that a restart of the agent drops no packet.
func ensureDevice(handle *netlink.Handle, own Peer, mtu int) (int, error) {
	wanted := &netlink.Vxlan{
		LinkAttrs: netlink.LinkAttrs{Name: layout.TunnelDevice, MTU: mtu, TxQLen: -1, HardwareAddr: macOf(own.Address)},
		VxlanId:   layout.TunnelID,
		Port:      layout.TunnelPort,
		SrcAddr:   own.Address.AsSlice(),
		// With a checksum the receiver can merge packets before it unpacks them.
		UDPCSum: true,
	}
	device, err := handle.LinkByName(layout.TunnelDevice)
	if live, ok := device.(*netlink.Vxlan); err == nil && (!ok || live.VxlanId != wanted.VxlanId || live.Port != wanted.Port ||
		live.Learning || !live.SrcAddr.Equal(wanted.SrcAddr) || !slices.Equal(live.HardwareAddr, wanted.HardwareAddr)) {
		device, err = nil, handle.LinkDel(device)
	}
	if _, isMissing := errors.AsType[netlink.LinkNotFoundError](err); err != nil && !isMissing {
		return 0, err
	}
	if device == nil {
		slog.Info("making the tunnel", "address", own.Address, "pods", own.Pods)
		if device, err = wanted, handle.LinkAdd(wanted); err != nil {
			return 0, err
		}
	}
	// The firewall sees only IPv4.
	err = os.WriteFile("/proc/sys/net/ipv6/conf/"+layout.TunnelDevice+"/disable_ipv6", []byte("1"), 0)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return device.Attrs().Index, errors.Join(err, handle.LinkSetMTU(device, mtu), ensureAddress(handle, device, own.endpoint()),
		handle.LinkSetUp(device), ensurePeersRule(handle))
}

// ensureAddress adds before it deletes, since a device loses its routes with its last address.
func ensureAddress(handle *netlink.Handle, device netlink.Link, address netip.Addr) error {
	wanted := netlink.Addr{IPNet: ipNet(hostRange(address))}
	present, err := handle.AddrList(device, unix.AF_INET)
	if err == nil && !slices.ContainsFunc(present, wanted.Equal) {
		err = handle.AddrAdd(device, &wanted)
	}
	for _, other := range slices.DeleteFunc(present, wanted.Equal) {
		err = errors.Join(err, handle.AddrDel(device, &other))
	}
	return err
}

// ensurePeersRule lets the firewall look an address up in the peers' table.
func ensurePeersRule(handle *netlink.Handle) error {
	rule := netlink.NewRule()
	rule.Family, rule.Priority, rule.Mark, rule.Table = unix.AF_INET, layout.PeersTable, layout.PeersTable, layout.PeersTable
	if err := handle.RuleAdd(rule); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil
}

// macOf is a locally administered address that has the node's in it, so that no record need say it.
func macOf(node netip.Addr) net.HardwareAddr {
	return append(net.HardwareAddr{0x02, 0x4c}, node.AsSlice()...)
}
