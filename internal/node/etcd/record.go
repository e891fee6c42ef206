// Package etcd decides how a member enters the etcd cluster, and manages its membership.
package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

// formatVersion is that of the cluster record and of the stamp on each disk.
const formatVersion = 1

// Phase is how far a generation of the cluster has come.
type Phase string

// Each generation is founded or restored by its owner, and then runs.
const (
	Founding  Phase = "founding"
	Restoring Phase = "restoring"
	Running   Phase = "running"
)

// Record is kept in the state store, and ensures that the cluster is founded only once, and that no restore is
// repeated.
type Record struct {
	Version    int    `json:"version"`
	Generation int    `json:"generation"`
	Owner      string `json:"owner"`
	Phase      Phase  `json:"phase"`
	// Restored ends with the one that is under way, if any.
	Restored restore.History `json:"restored,omitempty"`
}

// outdates reports whether a restore has begun since the disk was stamped. Either may be nil.
func (r *Record) outdates(stamp *Stamp) bool {
	return r != nil && stamp != nil && stamp.Generation < r.Generation
}

// isBehind reports whether the record is missing, or older than the disk's stamp. Either may be nil.
func (r *Record) isBehind(stamp *Stamp) bool {
	return r == nil || (stamp != nil && r.Generation < stamp.Generation)
}

func (r *Record) restored() restore.History {
	if r == nil {
		return nil
	}
	return r.Restored
}

// Stamp is kept on a member's disk. It says which cluster the data belongs to and how the member entered it.
type Stamp struct {
	Version    int    `json:"version"`
	Generation int    `json:"generation"`
	Cluster    string `json:"cluster"`
	Member     string `json:"member"`
	// JoinedPeers is the membership at the time of joining, or empty for the founder.
	JoinedPeers string `json:"joinedPeers,omitempty"`
	// Restored is a copy of the record's, from which a lost record is written again.
	Restored restore.History `json:"restored,omitempty"`
}

// Blobs is the part of the state store that the record needs.
type Blobs interface {
	Read(ctx context.Context, url string) (content []byte, etag string, err error)
	Write(ctx context.Context, url string, content []byte, etag string) error
}

// RecordStore keeps the record at URL.
type RecordStore struct {
	Blobs Blobs
	URL   string
}

// read returns nil if there is no record yet.
func (s RecordStore) read(ctx context.Context) (record *Record, etag string, err error) {
	content, etag, err := s.Blobs.Read(ctx, s.URL)
	if errors.Is(err, azure.ErrNoBlob) {
		return nil, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	record = &Record{}
	return record, etag, decodeVersioned(s.URL, content, record, &record.Version)
}

func (s RecordStore) write(ctx context.Context, record Record, etag string) error {
	record.Version = formatVersion
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return s.Blobs.Write(ctx, s.URL, content, etag)
}

// Disk is a member's mounted data disk.
type Disk struct{ Mount, DataDir string }

func (d Disk) stampPath() string { return filepath.Join(d.Mount, "lazuli.json") }

// readStamp returns nil for a disk that has none.
func (d Disk) readStamp() (*Stamp, error) {
	content, err := os.ReadFile(d.stampPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	stamp := &Stamp{}
	return stamp, decodeVersioned(d.stampPath(), content, stamp, &stamp.Version)
}

func (d Disk) writeStamp(stamp Stamp) error {
	stamp.Version = formatVersion
	content, err := json.Marshal(stamp)
	if err != nil {
		return err
	}
	return host.WriteFile(d.stampPath(), content, 0o600)
}

// HasData goes by the write-ahead log, as etcd does.
func (d Disk) HasData() bool { return host.Exists(filepath.Join(d.DataDir, "member", "wal")) }

// setDataAside empties the data folder but keeps one former copy.
func (d Disk) setDataAside() error {
	if !host.Exists(d.DataDir) {
		return nil
	}
	aside := d.DataDir + ".removed"
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	return os.Rename(d.DataDir, aside)
}

func decodeVersioned[T Record | Stamp](source string, content []byte, target *T, version *int) error {
	if err := json.Unmarshal(content, target); err != nil {
		return fmt.Errorf("%s is damaged: %w", source, err)
	}
	if *version != formatVersion {
		return fmt.Errorf("%s has format %d, and this agent reads %d; use the Lazuli release that wrote it", source,
			*version, formatVersion)
	}
	return nil
}
