// Command wire tries the pod network, in a pod or on a machine.
//
//	wire serve                     answers on TCP port 8080 with the caller's address, and notes each datagram to port 9999
//	wire get URL                   prints the answer; /heard lists the datagrams' first words
//	wire send ADDRESS WORD SIZE    sends one datagram
//	wire inject TO NODE FROM POD WORD   sends TO one VXLAN packet for NODE's tunnel, with a datagram from FROM to POD
//	wire call URL ADDRESS          calls for ever, and sends ADDRESS a datagram for each request that fails twice
//	wire measure ADDRESS           prints the gigabits a second that a server sends
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

const datagramPort = 9999

func main() {
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(command string, args []string) error {
	switch command {
	case "serve":
		return serve()
	case "get":
		return get(args[0], os.Stdout)
	case "send":
		size, err := strconv.Atoi(args[2])
		return errors.Join(err, send(args[0], fmt.Appendf(nil, "%-*s", size, args[1])))
	case "inject":
		address := netip.MustParseAddr
		return send(args[0], wrap(address(args[1]), address(args[2]), address(args[3]), args[4]))
	case "call":
		return call(args[0], args[1])
	case "measure":
		return measure(args[0])
	}
	return errors.New("no such command: " + command)
}

func serve() error {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{Port: datagramPort})
	if err != nil {
		return err
	}
	var heard sync.Map
	go func() {
		for buffer := make([]byte, 4096); ; {
			if size, err := socket.Read(buffer); err == nil {
				heard.Store(strings.TrimSpace(string(buffer[:size])), true)
			}
		}
	}()
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, netip.MustParseAddrPort(r.RemoteAddr).Addr().Unmap())
	})
	http.HandleFunc("/heard", func(w http.ResponseWriter, _ *http.Request) {
		for text := range heard.Range {
			fmt.Fprintln(w, text)
		}
	})
	http.HandleFunc("/bulk", func(w http.ResponseWriter, _ *http.Request) {
		for block, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(block)
		}
	})
	return http.ListenAndServe(":8080", nil)
}

func get(url string, answer io.Writer) error {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(answer, response.Body)
	return err
}

func send(address string, content []byte) error {
	socket, err := new(net.Dialer).DialContext(context.Background(), "udp4", address)
	if err != nil {
		return err
	}
	defer socket.Close()
	_, err = socket.Write(content)
	return err
}

// wrap makes what a peer's tunnel would send.
func wrap(node, from, pod netip.Addr, word string) []byte {
	short := func(value int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(value)) }
	udp := slices.Concat(short(datagramPort), short(datagramPort), short(8+len(word)), short(0), []byte(word))
	ip := slices.Concat([]byte{0x45, 0}, short(20+len(udp)), []byte{0, 0, 0, 0, 64, 17, 0, 0}, from.AsSlice(), pod.AsSlice())
	var sum int
	for pair := range slices.Chunk(ip, 2) {
		sum += int(binary.BigEndian.Uint16(pair))
	}
	copy(ip[10:], short(^(sum % 0xffff)))
	ethernet := slices.Concat([]byte{0x02, 0x4c}, node.AsSlice(), []byte{0x02, 0, 0, 0, 0, 1}, short(0x0800))
	return slices.Concat(binary.BigEndian.AppendUint32([]byte{0x08, 0, 0, 0}, layout.TunnelID<<8), ethernet, ip, udp)
}

func call(url, witness string) error {
	name, err := os.Hostname()
	for served := false; err == nil; time.Sleep(250 * time.Millisecond) {
		failure := get(url, io.Discard)
		if failure != nil {
			time.Sleep(time.Second)
			failure = get(url, io.Discard)
		}
		// A DaemonSet's pod does not wait until its node has Services.
		if served = served || failure == nil; failure == nil {
			err = send(witness, []byte("served "+name))
		} else if served {
			err = send(witness, fmt.Appendf(nil, "failed %s at %s: %v", name, time.Now().Format(time.TimeOnly), failure))
		}
	}
	return err
}

func measure(address string) error {
	socket, err := new(net.Dialer).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	const duration = 5 * time.Second
	_, err = io.WriteString(socket, "GET /bulk HTTP/1.0\r\n\r\n")
	err = errors.Join(err, socket.SetDeadline(time.Now().Add(duration)))
	var total int
	for buffer := make([]byte, 1<<20); err == nil; {
		var size int
		size, err = socket.Read(buffer)
		total += size
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	fmt.Print(float64(total) * 8 / 1e9 / duration.Seconds())
	return nil
}
