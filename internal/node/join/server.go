package join

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/metrics"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
)

// Server is the control plane's side of the join.
type Server struct {
	SubscriptionID string
	Trust          *Trust
	Workers        *azure.Directory
	// ClaimName fails if the worker may not register under its name.
	ClaimName func(ctx context.Context, worker azure.Machine) error
	Authority pki.Authority
}

// Handler serves joins, and /healthz for the load balancer.
func (s Server) Handler() http.Handler {
	mux, limits, logging := http.NewServeMux(), newLimits(), rate.Sometimes{Interval: time.Second}
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		caller, _ := netip.ParseAddrPort(r.RemoteAddr) // An invalid address is no worker's.
		if !limits.allow(caller.Addr()) {
			logging.Do(func() { slog.Warn("join refused", "caller", r.RemoteAddr, "reason", "too many requests") })
			http.Error(w, "too many requests", http.StatusTooManyRequests)
			return
		}
		certificate, err := s.admit(w, r, caller)
		if err != nil {
			metrics.JoinsRefused.Inc()
			slog.Warn("join refused", "caller", r.RemoteAddr, "reason", err)
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		metrics.JoinsAdmitted.Inc()
		_, _ = w.Write(certificate) // A caller that has gone will ask again.
	})
	return mux
}

// admit makes the checks that cost nothing first, and those that call out last.
func (s Server) admit(w http.ResponseWriter, r *http.Request, caller netip.AddrPort) ([]byte, error) {
	var proof request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&proof); err != nil {
		return nil, fmt.Errorf("the request is malformed: %w", err)
	}
	csr, err := x509.ParseCertificateRequest(proof.CSR)
	if err != nil || csr.CheckSignature() != nil {
		return nil, errors.New("the certificate request is malformed or not signed by its key")
	}
	attested, err := parseDocument(proof.Document)
	if err != nil {
		return nil, err
	}
	if attested.Nonce != nonceFor(csr.RawSubjectPublicKeyInfo) {
		return nil, errors.New("the document was made for another key")
	}
	if err := attested.checkFresh(time.Now()); err != nil {
		return nil, err
	}
	if !strings.EqualFold(attested.SubscriptionID, s.SubscriptionID) {
		return nil, fmt.Errorf("the document is from another subscription, %q", attested.SubscriptionID)
	}

	ctx := r.Context()
	worker, err := s.Workers.Find(ctx, func(worker azure.Machine) bool {
		return strings.EqualFold(worker.VMID, attested.VMID)
	})
	if err != nil {
		return nil, fmt.Errorf("VM %q: %w", attested.VMID, err)
	}
	if caller.Addr().Unmap() != worker.Address {
		return nil, fmt.Errorf("the caller's address, %s, is not that of the attested VM", caller.Addr())
	}
	if err := s.Trust.check(ctx, attested.signer, attested.enclosed); err != nil {
		return nil, err
	}
	if err := s.ClaimName(ctx, worker); err != nil {
		return nil, err
	}
	slog.Info("join admitted", "node", worker.Name, "caller", r.RemoteAddr)
	return s.Authority.SignClient(pki.NodeSubject(worker.Name), csr.PublicKey)
}
