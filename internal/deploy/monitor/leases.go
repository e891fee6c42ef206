package monitor

import (
	"context"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

const (
	// leaseID is the same in every run, so that one can take over from another that was killed.
	leaseID      = "6c617a75-6c69-4000-8000-000000000001"
	leaseSeconds = 30
)

// LeaseBlob keeps a blob from being deleted until end is called, or until half a minute after the program ends. end is
// nil if there is no such blob.
func (m *Monitor) LeaseBlob(container, name string) (end func() error, err error) {
	blob, err := m.blobs.Client(container, name)
	if err != nil {
		return nil, err
	}
	client, err := lease.NewBlobClient(blob, &lease.BlobClientOptions{LeaseID: new(leaseID)})
	if err != nil {
		return nil, err
	}
	// Taking a lease again renews it, also if it has lapsed.
	acquire := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		_, err := client.AcquireLease(ctx, leaseSeconds, nil)
		return err
	}
	run := m.checks.Run.Context()
	if err := acquire(run); bloberror.HasCode(err, bloberror.BlobNotFound, bloberror.ContainerNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	renewing, stop := context.WithCancel(run)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// A renewal that is cut short might still arrive after the release.
		retry.Forever(renewing, "renew a lease", 5*time.Second, func(context.Context) error { return acquire(run) })
	}()
	return func() error {
		stop()
		<-stopped
		ctx, cancel := context.WithTimeout(run, 10*time.Second)
		defer cancel()
		_, err := client.ReleaseLease(ctx, nil)
		return err
	}, nil
}
