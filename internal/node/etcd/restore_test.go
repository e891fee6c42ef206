package etcd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRestore(t *testing.T) {
	dir, record := t.TempDir(), &oneBlob{running}
	disk := Disk{Mount: dir, DataDir: filepath.Join(dir, "data")}
	writeData := func(dir, content string) error {
		return errors.Join(os.MkdirAll(filepath.Join(dir, "member"), 0o700),
			os.WriteFile(filepath.Join(dir, "member", "wal"), []byte(content), 0o600))
	}
	require.NoError(t,
		errors.Join(writeData(disk.DataDir, "live"), os.WriteFile(disk.stampPath(), []byte(stampOfA), 0o600)))
	entry := Entry{
		Cluster:  "c",
		Member:   "a",
		MayFound: true,
		Disk:     disk,
		Records:  RecordStore{Blobs: record},
		Peers:    fixedPeers(NoAnswer),
	}

	var stops int
	run := func(backup string, stageErr, stopErr error) error {
		return Restore{
			Entry: entry, Backup: backup,
			Stage: func(_ context.Context, backup string, _ int, dir string) error {
				return errors.Join(stageErr, writeData(dir, backup))
			},
			AwaitStopped: func(context.Context) error { stops++; return stopErr },
		}.Run(t.Context())
	}
	check := func(why, wantRecord, wantData string, wantStops int) {
		t.Helper()
		data, err := os.ReadFile(filepath.Join(disk.DataDir, "member", "wal"))
		require.NoError(t, err)
		assert.Equal(t, []any{wantRecord, wantData, wantStops}, []any{record.content, string(data), stops}, why)
	}
	failure := errors.New("failure")

	require.NoError(t, run("", nil, nil))
	require.ErrorIs(t, run("one", failure, nil), failure)
	check("a bad backup changes nothing", running, "live", 0)

	require.ErrorIs(t, run("one", nil, failure), failure)
	check("the data stays while a member runs", restoring, "live", 1)
	agreement, err := entry.Compare(t.Context())
	require.NoError(t, err)
	assert.Equal(t, DiskOutdated, agreement)

	require.NoError(t, run("", nil, nil))
	check("once begun it is finished, even if no longer asked for", restoring, "one", 2)
	require.NoError(t, os.RemoveAll(disk.DataDir))
	require.NoError(t, run("one", nil, nil))
	check("also if it ended between the stamp and the data", restoring, "one", 3)

	require.NoError(t, writeData(disk.DataDir, "written since"))
	require.NoError(t, run("one", nil, nil))
	stamp, err := entry.try(t.Context(), false)
	require.NoError(t, err)
	require.NoError(t, entry.Finish(t.Context(), stamp))
	require.NoError(t, run("one", nil, nil))
	check("it runs once", restored, "written since", 3)

	require.NoError(t, run("two", nil, nil))
	require.NoError(t, run("one", nil, nil))
	check("also after another", `{"version":1,"generation":3,"owner":"a","phase":"restoring","restored":["one","two"]}`,
		"two", 4)
}

func TestAHigherAttemptRestoresAgainAndIsCorrectedOnce(t *testing.T) {
	dir := t.TempDir()
	disk := Disk{Mount: dir, DataDir: filepath.Join(dir, "data")}
	entry := Entry{Cluster: "c", Member: "a", MayFound: true, Disk: disk, Records: RecordStore{Blobs: &oneBlob{restored}}, Peers: fixedPeers(NoAnswer)}
	var staged []string
	for _, name := range []string{"one", "one#3", "one#3", "one#2", "one"} {
		require.NoError(t, Restore{
			Entry: entry, Backup: name, AwaitStopped: func(context.Context) error { return nil },
			Stage: func(_ context.Context, backup string, _ int, dir string) error {
				staged = append(staged, backup)
				return os.MkdirAll(filepath.Join(dir, "member", "wal"), 0o700)
			},
		}.Run(t.Context()))
	}
	assert.Equal(t, []string{"one"}, staged)

	var corrections int
	correct := func(err error) error { return disk.IfJustRestored(func() error { corrections++; return err }) }
	require.ErrorIs(t, correct(assert.AnError), assert.AnError)
	require.NoError(t, errors.Join(correct(nil), correct(nil)))
	assert.Equal(t, 2, corrections)
}
