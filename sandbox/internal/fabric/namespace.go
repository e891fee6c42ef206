//go:build linux

package fabric

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Namespace is a network namespace. The empty one is the daemon's own.
type Namespace string

// Path is where the namespace can be opened, in the daemon's private /run.
func (n Namespace) Path() string {
	if n == "" {
		return "/proc/1/ns/net"
	}
	return "/run/netns/" + string(n)
}

// do runs work on a thread in the namespace, so that its sockets and child processes are there.
func (n Namespace) do(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked: the thread ends with the goroutine.
		err := n.Enter()
		if err == nil {
			err = work()
		}
		done <- err
	}()
	return <-done
}

// Enter moves the calling thread, which must be locked, into the namespace.
func (n Namespace) Enter() error {
	file, err := os.Open(n.Path())
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Setns(int(file.Fd()), unix.CLONE_NEWNET)
}

func (n Namespace) run(input, program string, args ...string) (output string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err = n.do(func() error {
		command := exec.CommandContext(ctx, program, args...)
		command.Stdin = strings.NewReader(input)
		printed, err := command.CombinedOutput()
		if output = string(printed); err != nil {
			return fmt.Errorf("%s in namespace %q: %w: %s", program, n, err, output)
		}
		return nil
	})
	return output, err
}

func (n Namespace) ip(commands ...string) error {
	if len(commands) == 0 {
		return nil
	}
	_, err := n.run(strings.Join(commands, "\n")+"\n", "ip", "-batch", "-")
	return err
}

// Tap is the device that [Namespace.BridgeToTap] makes.
const Tap = "tap0"

// BridgeToTap hands a machine's link over to a VM, which then has the address.
func (n Namespace) BridgeToTap() error {
	return n.ip("address flush dev eth0", "link add vm up type bridge", "tuntap add "+Tap+" mode tap",
		"link set eth0 master vm", "link set "+Tap+" master vm up")
}

func (n Namespace) nft(script string) error {
	_, err := n.run(script, "nft", "--file", "-")
	return err
}

// forward makes the namespace a router. These settings belong to the namespace, not the host.
func (n Namespace) forward() error {
	return n.do(func() error {
		set := func(name, value string) error { return os.WriteFile("/proc/sys/net/ipv4/"+name, []byte(value), 0) }
		return errors.Join(set("ip_forward", "1"), set("conf/all/rp_filter", "0"), set("conf/default/rp_filter", "0"),
			set("conf/all/send_redirects", "0"), set("conf/default/send_redirects", "0"),
			set("fib_multipath_hash_policy", "1"))
	})
}

// The first thread must never be lent to [Namespace.do]: the process is known by its namespaces.
func init() { runtime.LockOSThread() }
