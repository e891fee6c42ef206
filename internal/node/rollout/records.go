package rollout

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Blobs is the part of [azure.Store] that holds the records.
type Blobs interface {
	azure.Reader
	Write(ctx context.Context, url string, content []byte, etag string) error
	Delete(ctx context.Context, url string) error
	List(ctx context.Context, containerURL string) ([]string, error)
}

// Records keeps the record of each scale set in the state store, which no restore of etcd rewinds, and a copy in the
// cluster. Which sets exist is never their word, but Azure's.
type Records struct {
	Copies kube.SetRecords
	Store  Blobs
	// ContainerURL is that of the records, beside which the state store's other containers are.
	ContainerURL string
}

func (r Records) url(blob ownership.Blob) string {
	return r.ContainerURL[:strings.LastIndex(r.ContainerURL, "/")+1] + blob.Container + "/" + blob.Name
}

// storedRecord is a blob as it was read. Its record is nil if that is lost, damaged or of an earlier set.
type storedRecord struct {
	record  *kube.SetRecord
	content []byte
	etag    string
}

func (r Records) read(ctx context.Context, set azure.Set) (stored storedRecord, err error) {
	stored.content, stored.etag, err = r.Store.Read(ctx, r.url(ownership.Record(set.Name)))
	if errors.Is(err, azure.ErrNoBlob) {
		return storedRecord{}, nil
	}
	stored.record = onlyOf(set, kube.DecodeSetRecord(set.Name, stored.content))
	return stored, err
}

func onlyOf(set azure.Set, record *kube.SetRecord) *kube.SetRecord {
	if record == nil || (record.UniqueID != "" && record.UniqueID != set.UniqueID) {
		return nil
	}
	record.UniqueID = set.UniqueID
	return record
}

// write fails if another has written since the blob was read.
func (r Records) write(ctx context.Context, record kube.SetRecord, over storedRecord) error {
	if content := record.Encode(); !bytes.Equal(content, over.content) {
		return r.Store.Write(ctx, r.url(ownership.Record(record.Name)), content, over.etag)
	}
	return nil
}

// put writes the state store first, so that [Records.find] never takes the newer of the two for the older.
func (r Records) put(ctx context.Context, record kube.SetRecord) error {
	return retry.Poll(ctx, time.Minute, func() error {
		stored, err := r.read(ctx, azure.Set{Name: record.Name})
		if err == nil {
			err = r.write(ctx, record, stored)
		}
		if err != nil {
			return err
		}
		return r.Copies.Put(ctx, record)
	})
}

// find returns a set's record, or nil if both are lost. It mends either from the other, and has change edit both.
func (r Records) find(
	ctx context.Context, set azure.Set, change func(*kube.SetRecord),
) (found *kube.SetRecord, err error) {
	err = retry.Poll(ctx, 30*time.Second, func() error {
		return r.Copies.Edit(ctx, set.Name, func(copied *kube.SetRecord) (_ *kube.SetRecord, err error) {
			found, err = r.merge(ctx, set, onlyOf(set, copied), change)
			return found, err
		})
	})
	return found, err
}

func (r Records) merge(
	ctx context.Context, set azure.Set, copied *kube.SetRecord, change func(*kube.SetRecord),
) (*kube.SetRecord, error) {
	stored, err := r.read(ctx, set)
	record := stored.record
	switch {
	case err != nil, record == nil && copied == nil:
		return nil, err
	case record == nil:
		// The claim may have been lost with the record.
		record = new(*copied)
		record.Claimed, record.Removal = false, ownership.Removal{}
	}
	if !record.Claimed {
		if record.Claimed, err = r.isClaimed(ctx, record.Owner); err != nil {
			return nil, err
		}
	}
	if change != nil {
		change(record)
	}
	if err := r.write(ctx, *record, stored); err != nil {
		return nil, err
	}
	if copied != nil {
		// A restore brings back the labels and taints of its time, on the Nodes too.
		record.TakeOver(*copied)
	}
	return record, nil
}

// isClaimed reports whether the owner is a pool by itself, and a stack has it. Either of two blobs says so, since one may
// be lost, or about to be written again.
func (r Records) isClaimed(ctx context.Context, owner string) (bool, error) {
	if !ownership.IsOnePool(owner) {
		return false, nil
	}
	for _, blob := range []ownership.Blob{ownership.Claim(owner), ownership.Outline(owner)} {
		if _, _, err := r.Store.Read(ctx, r.url(blob)); !errors.Is(err, azure.ErrNoBlob) {
			return err == nil, err
		}
	}
	return false, nil
}

func (r Records) forget(ctx context.Context, set string) error {
	if err := r.Store.Delete(ctx, r.url(ownership.Record(set))); err != nil {
		return err
	}
	return r.Copies.Delete(ctx, set)
}

// knownSet is one that Azure has. Its record is nil if both are lost.
type knownSet struct {
	set    azure.Set
	record *kube.SetRecord
}

// mend brings the records in line with each other and with Azure. It leaves out the sets for which that fails.
func (r Records) mend(ctx context.Context, fleet Fleet) (known []knownSet, err error) {
	// A set is older than its record, so one that is missing from the later list is gone.
	recorded, recordedErr := r.recordedSets(ctx)
	sets, setsErr := fleet.Sets(ctx)
	if err := errors.Join(recordedErr, setsErr); err != nil {
		return nil, err
	}
	for _, set := range sets {
		record, setErr := r.find(ctx, set, nil)
		if err = errors.Join(err, setErr); setErr == nil {
			known = append(known, knownSet{set, record})
		}
	}
	for _, name := range recorded {
		if !slices.ContainsFunc(sets, func(set azure.Set) bool { return set.Name == name }) {
			slog.Info("forgetting a scale set that is gone", "set", name)
			err = errors.Join(err, r.forget(ctx, name))
		}
	}
	return known, err
}

func (r Records) recordedSets(ctx context.Context) (names []string, err error) {
	copies, copiesErr := r.Copies.List(ctx)
	blobs, blobsErr := r.Store.List(ctx, r.ContainerURL)
	for _, copied := range copies {
		names = append(names, copied.Name)
	}
	for _, blob := range blobs {
		if set, ok := ownership.SetOfRecord(blob); ok && !slices.Contains(names, set) {
			names = append(names, set)
		}
	}
	return names, errors.Join(copiesErr, blobsErr)
}
