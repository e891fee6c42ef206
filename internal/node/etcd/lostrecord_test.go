package etcd

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALostOrStaleRecordCausesNoRestore(t *testing.T) {
	const (
		// The first release wrote no list of backups on the disk.
		bareStamp = `{"version":1,"generation":2,"cluster":"c","member":"a"}`
		fullStamp = `{"version":1,"generation":2,"cluster":"c","member":"a","restored":["one"]}`
		second    = `{"version":1,"generation":2,"owner":"a","phase":"restoring","restored":["two"]}`
	)
	for name, c := range map[string]struct {
		record, stamp, backup string
		cameUpOn              *string
		standing              Standing

		restores             bool
		refusal, recordAfter string
	}{
		"lost, and the disk remembers":  {stamp: fullStamp, backup: "one", recordAfter: restored},
		"stale, and the disk remembers": {record: running, stamp: fullStamp, backup: "one", recordAfter: restored},
		"lost, and asked for again":     {stamp: fullStamp, backup: "one", cameUpOn: new(""), recordAfter: restored},
		"lost, and not asked for":       {stamp: fullStamp, recordAfter: restored},
		"lost, and the member remembers": {
			stamp: bareStamp, backup: "one", cameUpOn: new("one"), recordAfter: restored,
		},
		"lost with the disk": {backup: "one", cameUpOn: new("one"), standing: Listed},
		"stale, with the disk lost": {
			record: running, backup: "one", cameUpOn: new("one"), standing: Listed, recordAfter: running,
		},
		"from the middle of the restore, with the disk lost": {
			record: restoring, backup: "one", cameUpOn: new("one"), standing: Listed, recordAfter: restored,
		},
		"lost, and nobody remembers": {stamp: bareStamp, backup: "one", refusal: "cannot tell whether backup one"},
		"lost with all of the first member": {
			backup: "one", standing: Listed, refusal: "cannot tell whether backup one",
		},
		"lost, and a new backup is asked for": {
			stamp: stampOfA, backup: "two", cameUpOn: new(""), restores: true, recordAfter: second,
		},
		"none yet": {
			backup: "one", restores: true,
			recordAfter: `{"version":1,"generation":1,"owner":"a","phase":"restoring","restored":["one"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, blob, stopped := t.TempDir(), &oneBlob{c.record}, false
			disk := Disk{Mount: dir, DataDir: filepath.Join(dir, "data")}
			if c.stamp != "" {
				require.NoError(t, os.WriteFile(disk.stampPath(), []byte(c.stamp), 0o600))
				require.NoError(t, os.MkdirAll(filepath.Join(disk.DataDir, "member", "wal"), 0o700))
			}
			err := Restore{
				Entry: Entry{
					Cluster: "c", Member: "a", MayFound: true,
					Disk: disk, Records: RecordStore{Blobs: blob}, Peers: fixedPeers(c.standing),
				},
				Backup:       c.backup,
				CameUpOn:     c.cameUpOn,
				Stage:        func(_ context.Context, _ string, _ int, dir string) error { return os.Mkdir(dir, 0o700) },
				AwaitStopped: func(context.Context) error { stopped = true; return nil },
			}.Run(t.Context())
			if c.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.refusal)
			}
			assert.Equal(t, c.restores, stopped)
			assert.Equal(t, c.recordAfter, blob.content)
		})
	}
}
