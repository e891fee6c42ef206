package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/site"
)

func serveAt(ctx context.Context, address string, secure *tls.Config, handler http.Handler) (net.Addr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	go func() {
		slog.Error("a service ended", "error", (&http.Server{
			Handler:           handler,
			ReadHeaderTimeout: time.Minute,
		}).Serve(listener))
	}()
	return listener.Addr(), nil
}

// startProxy is how the deployer's programs reach hosts by name: Resource Manager, Entra ID, the blob service and, with
// machines, what public zones list. It refuses all else.
func (d *daemon) startProxy(ctx context.Context, h home.Home, authority *site.Authority) error {
	const loopback = "127.0.0.1:0"
	azure, err := serveAt(ctx, loopback, &tls.Config{GetCertificate: authority.ServerCertificate},
		d.azure(http.NotFoundHandler()))
	if err != nil {
		return err
	}
	proxy, err := serveAt(ctx, loopback, nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, port, _ := net.SplitHostPort(r.Host) // What has no port is refused below.
		switch address, listed := d.cloud.Resolve(host); {
		case r.Method == http.MethodConnect &&
			(host == cloud.ManagementHost || host == cloud.EntraHost || strings.HasSuffix(host, cloud.BlobDomain)):
			tunnel(w, r, azure.String())
		case r.Method == http.MethodConnect && listed && d.machines != nil:
			tunnel(w, r, net.JoinHostPort(address.String(), port))
		default:
			http.Error(w, "the sandbox has no such host", http.StatusForbidden)
		}
	}))
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(h.Proxy(), []byte("http://"+proxy.String()), 0o600),
		os.WriteFile(h.PublicCAs(), authority.RootPEM(), 0o600),
		os.WriteFile(h.Path("private-ca.pem"), authority.PrivateRootPEM(), 0o600))
}

func tunnel(w http.ResponseWriter, r *http.Request, address string) {
	far, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(r.Context(), "tcp", address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	// Whichever side ends, so does the other.
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}
