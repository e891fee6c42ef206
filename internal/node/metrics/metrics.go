// Package metrics has what a member's agent tells Prometheus. Users' alerts rest on these names.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// The default registry has the metrics of etcd's libraries, which would pass for etcd's own.
var registry = prometheus.NewRegistry()

func gauge(name, help string) prometheus.Gauge {
	return promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
}

func counter(name, help string) prometheus.Counter {
	return promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
}

// Those that the agent's parts set themselves.
var (
	EtcdSize       = gauge("lazuli_etcd_database_bytes", "The size of this node's etcd database.")
	EtcdQuota      = gauge("lazuli_etcd_quota_bytes", "The size at which etcd refuses writes.")
	EtcdDisk       = gauge("lazuli_etcd_disk_bytes", "The size of the file system on this node's etcd disk.")
	EtcdDiskFree   = gauge("lazuli_etcd_disk_free_bytes", "What is left of that file system.")
	WorkersMissing = gauge("lazuli_workers_missing", "The usable workers that the pools lack. Only the leader counts them.")
	JoinsAdmitted  = counter("lazuli_joins_admitted_total", "The workers that this node has given a certificate.")
	JoinsRefused   = counter("lazuli_joins_refused_total", "The requests for one that it has refused.")
	Repairs        = counter("lazuli_repairs_total", "The broken workers that this node has deleted.")
	PutBack        = counter("lazuli_put_back_total", "The parts that this node has put back, on itself or in the API.")
)

var (
	healthy        = gauge("lazuli_member_healthy", "1 if this node's etcd takes writes and its API server answers.")
	faulty         = gauge("lazuli_installation_faulty", "1 if this node reports a part that is broken, here or elsewhere.")
	lastBackup     = gauge("lazuli_backup_timestamp_seconds", "When the newest backup that this node knows of was begun.")
	backupInterval = gauge("lazuli_backup_interval_seconds", "The time between two backups.")
	expiry         = gauge("lazuli_certificate_expiry_timestamp_seconds", "When the first of this node's certificates expires.")
)

// Observe sets those that a heartbeat has.
func Observe(beat heartbeat.Beat) {
	healthy.Set(map[bool]float64{true: 1}[beat.Problem == ""])
	faulty.Set(map[bool]float64{true: 1}[beat.Fault+beat.ObjectFault+beat.WorkerFault+beat.ServiceProblem != ""])
	backupInterval.Set(float64(beat.BackupSeconds))
	if !beat.Expires.IsZero() {
		expiry.Set(float64(beat.Expires.Unix()))
	}
	if begun, known := naming.BackupTime(beat.Backup); known {
		lastBackup.Set(float64(begun.Unix()))
	}
}

// Serve answers on every path until ctx ends.
func Serve(ctx context.Context, address string) error {
	server := http.Server{
		Addr:         address,
		Handler:      promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 10 * time.Second,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	return server.ListenAndServe()
}
