package etcd

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
)

// oneBlob uses its content as its ETag.
type oneBlob struct{ content string }

func (b *oneBlob) Read(context.Context, string) ([]byte, string, error) {
	if b.content == "" {
		return nil, "", azure.ErrNoBlob
	}
	return []byte(b.content), b.content, nil
}

func (b *oneBlob) Write(_ context.Context, _ string, content []byte, etag string) error {
	if etag != b.content {
		return azure.ErrChanged
	}
	b.content = string(content)
	return nil
}

type fixedPeers Standing

func (p fixedPeers) Standing(context.Context) Standing              { return Standing(p) }
func (fixedPeers) AddLearner(context.Context, bool) (string, error) { return "peers", nil }

// These are format 1 as it is stored. Later releases must still read them.
const (
	founding  = `{"version":1,"generation":1,"owner":"a","phase":"founding"}`
	running   = `{"version":1,"generation":1,"owner":"a","phase":"running"}`
	stampOfA  = `{"version":1,"generation":1,"cluster":"c","member":"a"}`
	stampOfB  = `{"version":1,"generation":1,"cluster":"c","member":"b","joinedPeers":"earlier"}`
	restoring = `{"version":1,"generation":2,"owner":"a","phase":"restoring","restored":["one"]}`
	restored  = `{"version":1,"generation":2,"owner":"a","phase":"running","restored":["one"]}`
	newFormat = `{"version":2}`
)

func TestEntry(t *testing.T) {
	for name, c := range map[string]struct {
		member, record, stamp string
		data, broken          bool
		standing              Standing

		refusal, joinedPeers, recordAfter string
		dataAfter                         bool
	}{
		"the first member founds": {member: "a", recordAfter: founding},
		"an interrupted founder goes on": {
			member:      "a",
			record:      founding,
			stamp:       stampOfA,
			recordAfter: founding,
		},
		"another waits for the record": {member: "b", refusal: "has not founded"},
		"another waits for the founder": {
			member:      "b",
			record:      founding,
			standing:    NotListed,
			refusal:     "has not finished",
			recordAfter: founding,
		},
		"another joins": {
			member:      "b",
			record:      running,
			standing:    NotListed,
			joinedPeers: "peers",
			recordAfter: running,
		},
		"the founder with a blank disk joins": {
			member:      "a",
			record:      running,
			standing:    Listed,
			joinedPeers: "peers",
			recordAfter: running,
		},
		"and alone it never founds again": {
			member:      "a",
			record:      running,
			refusal:     "never founds a second cluster",
			recordAfter: running,
		},
		"nor when only the record is lost": {member: "a", standing: Listed, refusal: "its record is gone"},
		"nor when it is stale": {
			member:      "a",
			record:      founding,
			standing:    Listed,
			refusal:     "its record is stale",
			recordAfter: founding,
		},
		"a member with data resumes alone": {
			member:      "b",
			record:      running,
			stamp:       stampOfB,
			data:        true,
			joinedPeers: "earlier",
			recordAfter: running,
			dataAfter:   true,
		},
		"a removed member starts afresh": {
			member:      "b",
			record:      running,
			stamp:       stampOfB,
			data:        true,
			standing:    NotListed,
			joinedPeers: "peers",
			recordAfter: running,
		},
		"broken data is replaced from the others": {
			member:      "b",
			record:      running,
			stamp:       stampOfB,
			data:        true,
			broken:      true,
			standing:    Listed,
			joinedPeers: "peers",
			recordAfter: running,
		},
		"but never without their quorum": {
			member:      "b",
			record:      running,
			stamp:       stampOfB,
			data:        true,
			broken:      true,
			joinedPeers: "earlier",
			recordAfter: running,
			dataAfter:   true,
		},
		"outdated data waits for the restore": {
			member:      "b",
			record:      restoring,
			stamp:       stampOfB,
			data:        true,
			refusal:     "not finished restoring",
			recordAfter: restoring,
			dataAfter:   true,
		},
		"and is never resumed": {
			member:      "b",
			record:      restored,
			stamp:       stampOfB,
			data:        true,
			refusal:     "no quorum",
			recordAfter: restored,
			dataAfter:   true,
		},
		"but replaced": {
			member:      "b",
			record:      restored,
			stamp:       stampOfB,
			data:        true,
			standing:    NotListed,
			joinedPeers: "peers",
			recordAfter: restored,
		},
		"another member's disk is left alone": {
			member:    "a",
			stamp:     stampOfB,
			data:      true,
			refusal:   "belongs to b",
			dataAfter: true,
		},
		"data of unknown origin is left alone": {
			member:    "a",
			data:      true,
			refusal:   "Lazuli did not write",
			dataAfter: true,
		},
		"a later release's disk is left alone": {
			member:    "a",
			stamp:     newFormat,
			data:      true,
			refusal:   "has format 2",
			dataAfter: true,
		},
		"a later release's record is not touched": {
			member:      "a",
			record:      newFormat,
			refusal:     "has format 2",
			recordAfter: newFormat,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, blob := t.TempDir(), &oneBlob{c.record}
			disk := Disk{Mount: dir, DataDir: filepath.Join(dir, "data")}
			if c.stamp != "" {
				require.NoError(t, os.WriteFile(disk.stampPath(), []byte(c.stamp), 0o600))
			}
			if c.data {
				require.NoError(t, os.MkdirAll(filepath.Join(disk.DataDir, "member", "wal"), 0o700))
			}
			entry := Entry{
				Cluster:      "c",
				Member:       c.member,
				MayFound:     c.member == "a",
				Disk:         disk,
				Records:      RecordStore{Blobs: blob},
				Peers:        fixedPeers(c.standing),
				DataIsBroken: c.broken,
			}
			stamp, err := entry.try(t.Context(), false)
			if c.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.refusal)
			}
			assert.Equal(t, c.joinedPeers, stamp.JoinedPeers)
			assert.Equal(t, c.recordAfter, blob.content)
			assert.Equal(t, c.dataAfter, disk.HasData())
		})
	}
}

func TestFinishOpensTheClusterToJoins(t *testing.T) {
	blob := &oneBlob{founding}
	require.NoError(t, Entry{Member: "a", Records: RecordStore{Blobs: blob}}.Finish(t.Context(), Stamp{Generation: 1}))
	assert.Equal(t, running, blob.content)
}
