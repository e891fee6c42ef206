package host

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// LoadTableApart replaces an IPv4 table with that of a file, which has no sets, where nft cannot: up to 1.1.1 it crashes
// on any set that a later one has made in its network namespace. So it runs in an empty one, from which the table is copied.
func LoadTableApart(ctx context.Context, file string) error {
	var batch []netfilterMessage
	loaded := make(chan error)
	go func() {
		runtime.LockOSThread() // It stays locked, so that the thread and its namespace end with this goroutine.
		err := unix.Unshare(unix.CLONE_NEWNET)
		if err == nil {
			err = Do(ctx, "nft", "--file", file)
		}
		if err == nil {
			batch, err = readTable()
		}
		loaded <- err
	}()
	if err := <-loaded; err != nil {
		return err
	}
	// The kernel makes all of a batch's changes or none, and answers only the last unless one fails.
	const create = unix.NLM_F_CREATE | unix.NLM_F_APPEND
	limit := []byte{unix.AF_UNSPEC, unix.NFNETLINK_V0, 0, unix.NFNL_SUBSYS_NFTABLES}
	request := netlinkMessage(unix.NFNL_MSG_BATCH_BEGIN, 0, limit)
	for i, message := range batch {
		switch {
		case message.kind == unix.NFT_MSG_DELTABLE:
			request = append(request, message.encode(0)...)
		case i == len(batch)-1:
			request = append(request, message.encode(create|unix.NLM_F_ACK)...)
		default:
			request = append(request, message.encode(create)...)
		}
	}
	_, err := askNetfilter(append(request, netlinkMessage(unix.NFNL_MSG_BATCH_END, 0, limit)...))
	return err
}

type netfilterMessage struct {
	kind       uint16
	attributes []byte
}

func (m netfilterMessage) encode(flags uint16) []byte {
	return netlinkMessage(unix.NFNL_SUBSYS_NFTABLES<<8|m.kind, flags,
		append([]byte{unix.NFPROTO_IPV4, unix.NFNETLINK_V0, 0, 0}, m.attributes...))
}

func netlinkMessage(kind, flags uint16, body []byte) []byte {
	header, _ := binary.Append(nil, binary.NativeEndian, unix.NlMsghdr{ // It has a fixed size.
		Len: uint32(unix.NLMSG_HDRLEN + len(body)), Type: kind, Flags: flags | unix.NLM_F_REQUEST,
	})
	return append(header, body...)
}

// readTable returns the messages that replace this thread's table elsewhere. They leave out handles and counts.
func readTable() (batch []netfilterMessage, _ error) {
	for _, each := range []struct {
		list  uint16
		write []uint16
		kept  []uint16
	}{
		{
			unix.NFT_MSG_GETTABLE, []uint16{unix.NFT_MSG_NEWTABLE, unix.NFT_MSG_DELTABLE, unix.NFT_MSG_NEWTABLE},
			[]uint16{unix.NFTA_TABLE_NAME},
		},
		{unix.NFT_MSG_GETCHAIN, []uint16{unix.NFT_MSG_NEWCHAIN}, []uint16{
			unix.NFTA_CHAIN_TABLE, unix.NFTA_CHAIN_NAME, unix.NFTA_CHAIN_HOOK, unix.NFTA_CHAIN_POLICY, unix.NFTA_CHAIN_TYPE,
		}},
		{unix.NFT_MSG_GETRULE, []uint16{unix.NFT_MSG_NEWRULE}, []uint16{
			unix.NFTA_RULE_TABLE, unix.NFTA_RULE_CHAIN, unix.NFTA_RULE_EXPRESSIONS,
		}},
	} {
		objects, err := askNetfilter(netfilterMessage{kind: each.list}.encode(unix.NLM_F_DUMP))
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if each.list == unix.NFT_MSG_GETRULE {
				voidOptionFlags(object)
			}
			for _, kind := range each.write {
				batch = append(batch, netfilterMessage{kind, keepAttributes(object, each.kept)})
			}
		}
	}
	return batch, nil
}

// attributes yields each one's kind, and the attribute with its header and padding.
func attributes(all []byte) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for len(all) >= unix.NLA_HDRLEN {
			length := (int(binary.NativeEndian.Uint16(all)) + unix.NLA_ALIGNTO - 1) &^ (unix.NLA_ALIGNTO - 1)
			if !yield(binary.NativeEndian.Uint16(all[2:])&^unix.NLA_F_NESTED, all[:length]) {
				return
			}
			all = all[length:]
		}
	}
}

func keepAttributes(all []byte, kinds []uint16) (kept []byte) {
	for kind, attribute := range attributes(all) {
		if slices.Contains(kinds, kind) {
			kept = append(kept, attribute...)
		}
	}
	return kept
}

// findAttribute returns an empty one if there is none of the kind.
func findAttribute(all []byte, wanted uint16) []byte {
	for kind, attribute := range attributes(all) {
		if kind == wanted {
			return attribute
		}
	}
	return make([]byte, unix.NLA_HDRLEN)
}

// voidOptionFlags is for a rule that sets a TCP option. The kernel lists flags for that, and refuses a rule that has them.
func voidOptionFlags(rule []byte) {
	content := func(all []byte, kind uint16) []byte { return findAttribute(all, kind)[unix.NLA_HDRLEN:] }
	for _, element := range attributes(content(rule, unix.NFTA_RULE_EXPRESSIONS)) {
		expression := element[unix.NLA_HDRLEN:]
		data := content(expression, unix.NFTA_EXPR_DATA)
		if bytes.HasPrefix(content(expression, unix.NFTA_EXPR_NAME), []byte("exthdr\x00")) &&
			len(content(data, unix.NFTA_EXTHDR_SREG)) > 0 {
			binary.NativeEndian.PutUint16(findAttribute(data, unix.NFTA_EXTHDR_FLAGS)[2:], unix.NFTA_EXTHDR_UNSPEC)
		}
	}
}

// askNetfilter returns the attributes of each object in the answer.
func askNetfilter(request []byte) (objects [][]byte, _ error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_NETFILTER)
	if err != nil {
		return nil, err
	}
	defer unix.Close(socket)
	if err := unix.Sendto(socket, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return nil, err
	}
	for {
		// The kernel answers within the calls, so there is nothing to wait for.
		buffer := make([]byte, 64<<10)
		size, _, err := unix.Recvfrom(socket, buffer, unix.MSG_DONTWAIT)
		if err != nil {
			return nil, err
		}
		answers, err := syscall.ParseNetlinkMessage(buffer[:size])
		if err != nil {
			return nil, err
		}
		for _, answer := range answers {
			if answer.Header.Type != unix.NLMSG_DONE && answer.Header.Type != unix.NLMSG_ERROR {
				objects = append(objects, answer.Data[4:])
			} else if code := int32(binary.NativeEndian.Uint32(answer.Data)); code != 0 {
				return nil, fmt.Errorf("netfilter refuses: %w", unix.Errno(-code))
			} else {
				return objects, nil
			}
		}
	}
}
