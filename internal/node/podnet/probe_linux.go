package podnet

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// A peer that has answered none of the attempts is taken to be down.
const probeAttempts, probePause = 10, 100 * time.Millisecond

// Probe pings each peer's endpoint, which its kernel answers, and its own address to learn whether it is up at all.
func (t *vxlanTunnel) Probe(own Peer, peers map[string]Peer, path nodeconfig.PodNetwork) (map[string]bool, error) {
	// Given a device, the kernel passes over the routes that lead elsewhere.
	byPath := &ipv4.ControlMessage{Src: own.endpoint().AsSlice(), IfIndex: t.device}
	if path == nodeconfig.Routes {
		var err error
		if byPath.IfIndex, err = deviceWith(own.Address); err != nil {
			return nil, err
		}
	}
	socket, err := icmp.ListenPacket("ip4:icmp", "0.0.0.0")
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	p := pinger{conn: socket.IPv4PacketConn(), id: rand.N(1 << 16), heard: map[netip.Addr]bool{}}
	// A packet of the full size finds a network that drops those.
	const headers = ipv4.HeaderLen + 8
	full, small := p.request(t.mtu-headers), p.request(0)
	answered := map[string]bool{}
	for range probeAttempts {
		var asked int
		for _, peer := range peers {
			if p.heard[peer.endpoint()] {
				continue
			}
			if p.send(full, byPath, peer.endpoint()); !p.heard[peer.Address] {
				p.send(small, nil, peer.Address)
			}
			// The socket's buffer holds few answers.
			if asked++; asked%32 == 0 {
				err = errors.Join(err, p.listen(time.Millisecond))
			}
		}
		if asked == 0 {
			break
		}
		err = errors.Join(err, p.listen(probePause))
	}
	for name, peer := range peers {
		if p.heard[peer.endpoint()] || p.heard[peer.Address] {
			answered[name] = p.heard[peer.endpoint()]
		}
	}
	return answered, err
}

func deviceWith(address netip.Addr) (int, error) {
	all, err := netlink.AddrList(nil, netlink.FAMILY_V4)
	for _, each := range all {
		if addressOf(each.IP) == address {
			return each.LinkIndex, nil
		}
	}
	return 0, errors.Join(err, errors.New("no device has the address "+address.String()))
}

type pinger struct {
	conn  *ipv4.PacketConn
	id    int
	heard map[netip.Addr]bool
}

func (p pinger) request(size int) []byte {
	message := icmp.Message{Type: ipv4.ICMPTypeEcho, Body: &icmp.Echo{ID: p.id, Data: make([]byte, size)}}
	packet, _ := message.Marshal(nil) // An echo cannot fail.
	return packet
}

// send takes a packet that cannot leave for one that is lost.
func (p pinger) send(packet []byte, by *ipv4.ControlMessage, to netip.Addr) {
	_ = p.conn.SetWriteDeadline(time.Now().Add(probePause))
	_, _ = p.conn.WriteTo(packet, by, &net.IPAddr{IP: to.AsSlice()})
}

func (p pinger) listen(duration time.Duration) error {
	err := p.conn.SetReadDeadline(time.Now().Add(duration))
	for buffer := make([]byte, 2048); err == nil; {
		var size int
		var from net.Addr
		if size, _, from, err = p.conn.ReadFrom(buffer); err != nil {
			break
		}
		message, parseErr := icmp.ParseMessage(ipv4.ICMPTypeEchoReply.Protocol(), buffer[:size])
		if parseErr != nil || message.Type != ipv4.ICMPTypeEchoReply {
			continue
		}
		if echo, ok := message.Body.(*icmp.Echo); ok && echo.ID == p.id {
			p.heard[addressOf(from.(*net.IPAddr).IP)] = true
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	return err
}
