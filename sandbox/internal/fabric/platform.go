//go:build linux

package fabric

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// servePlatform starts what Azure's hosts give every machine: the metadata service and DNS.
func (r *router) servePlatform() error {
	return r.name.do(func() error {
		var listen net.ListenConfig
		metadata, err := listen.Listen(r.ctx, "tcp", netip.AddrPortFrom(world.Metadata, 80).String())
		if err != nil {
			return err
		}
		names, err := listen.ListenPacket(r.ctx, "udp", netip.AddrPortFrom(world.Platform, 53).String())
		if err != nil {
			return err
		}
		server := &http.Server{
			ReadHeaderTimeout: time.Minute,
			Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				r.fabric.metadata(w, request, r.machineAt(netip.MustParseAddrPort(request.RemoteAddr).Addr()))
			}),
		}
		// Both return only when they are closed.
		go func() { _ = server.Serve(metadata) }()
		go func() { _ = dns.ActivateAndServe(nil, names, dns.HandlerFunc(r.resolve)) }()
		context.AfterFunc(r.ctx, func() { server.Close(); names.Close() })
		return nil
	})
}

func (r *router) machineAt(address netip.Addr) string {
	r.fabric.mutex.Lock()
	defer r.fabric.mutex.Unlock()
	for _, port := range r.network.Ports {
		if port.Address == address {
			return port.MachineID
		}
	}
	return ""
}

var servedDomains = []string{
	"azure.com.", "windows.net.", "microsoft.com.", "k8s.io.", "github.com.", "docker.io.", "sandbox.test.",
	"microsoftonline.com.",
}

// resolve answers from the network's zones, sends the names that the sandbox stands in for to its services, and knows
// no others.
func (r *router) resolve(w dns.ResponseWriter, query *dns.Msg) {
	r.fabric.mutex.Lock()
	names := r.network.Names
	r.fabric.mutex.Unlock()
	answer := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
	answer.RecursionAvailable = true
	for _, question := range query.Question {
		host := strings.ToLower(strings.TrimSuffix(question.Name, "."))
		address, known := names[host]
		if !known && !r.fabric.isServed(host) && !slices.ContainsFunc(servedDomains, func(domain string) bool {
			return dns.IsSubDomain(domain, question.Name)
		}) {
			continue
		}
		if answer.Rcode = dns.RcodeSuccess; question.Qtype == dns.TypeA {
			answer.Answer = append(answer.Answer, &dns.A{
				Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 60},
				A:   cmp.Or(address, world.Services).AsSlice(),
			})
		}
	}
	_ = w.WriteMsg(answer) // The caller will ask again.
}

type probeTarget struct {
	world.Probe
	backend netip.Addr
}

type probeState struct {
	healthy bool
	stop    context.CancelFunc
}

func (r *router) healthy(balancer world.Balancer) []netip.Addr {
	return slices.DeleteFunc(slices.Clone(balancer.Backends), func(backend netip.Addr) bool {
		state := r.probes[probeTarget{balancer.Probe, backend}]
		return balancer.Probe.Port != 0 && (state == nil || !state.healthy)
	})
}

func (r *router) updateProbes() {
	wanted := map[probeTarget]bool{}
	for _, balancer := range r.network.Balancers {
		for _, backend := range balancer.Backends {
			target := probeTarget{balancer.Probe, backend}
			if wanted[target] = true; target.Port != 0 && r.probes[target] == nil {
				ctx, stop := context.WithCancel(r.ctx)
				r.probes[target] = &probeState{stop: stop}
				go r.watch(ctx, target, r.probes[target])
			}
		}
	}
	for target, state := range r.probes {
		if !wanted[target] {
			state.stop()
			delete(r.probes, target)
		}
	}
}

func (r *router) watch(ctx context.Context, target probeTarget, state *probeState) {
	interval := time.Duration(target.Seconds) * time.Second
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		healthy := r.probe(ctx, target, interval) == nil
		r.fabric.mutex.Lock()
		if ctx.Err() == nil && healthy != state.healthy {
			state.healthy = healthy
			slog.Info("probe", "backend", target.backend, "port", target.Port, "healthy", healthy, "error", r.program())
		}
		r.fabric.mutex.Unlock()
	}
}

// probe, like Azure's, checks no certificate, presents none, and takes only 200 for healthy.
func (r *router) probe(ctx context.Context, target probeTarget, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	address := netip.AddrPortFrom(target.backend, target.Port).String()
	var connection net.Conn
	err := r.name.do(func() (err error) {
		connection, err = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: world.Platform.AsSlice()}}).DialContext(ctx, "tcp",
			address)
		return err
	})
	if err != nil {
		return err
	}
	defer connection.Close()
	if target.Scheme == "tcp" {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.Scheme+"://"+address+target.Path, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return connection, nil },
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true, MaxVersion: tls.VersionTLS12},
		DisableKeepAlives: true,
	}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", address, response.Status)
	}
	return nil
}
