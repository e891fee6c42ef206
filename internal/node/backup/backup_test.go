package backup_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/node/backup"
)

type blob struct {
	content  string
	metadata map[string]string
}

type container map[string]*blob

func (c container) List(context.Context, string) ([]string, error) {
	return slices.Collect(maps.Keys(c)), nil
}

func (c container) Upload(_ context.Context, url string, file *os.File, metadata map[string]string) error {
	content, err := os.ReadFile(file.Name())
	c[path.Base(url)] = &blob{string(content), metadata}
	return err
}

func (c container) Write(_ context.Context, url string, content []byte, _ string) error {
	c[path.Base(url)] = &blob{content: string(content)}
	return nil
}

func (c container) Open(_ context.Context, url string) (io.ReadCloser, map[string]string, error) {
	stored := c[path.Base(url)]
	if stored == nil {
		return nil, nil, azure.ErrNoBlob
	}
	return io.NopCloser(bytes.NewBufferString(stored.content)), stored.metadata, nil
}

func (c container) Delete(_ context.Context, url string) error {
	delete(c, path.Base(url))
	return nil
}

// lossy keeps all but the last byte.
type lossy struct{ container }

func (l lossy) Upload(ctx context.Context, url string, file *os.File, metadata map[string]string) error {
	err := l.container.Upload(ctx, url, file, metadata)
	stored := l.container[path.Base(url)]
	stored.content = stored.content[:len(stored.content)-1]
	return err
}

const name = "20260102T030405Z"

var kubernetes = version.Version{Major: 1, Minor: 34, Patch: 3}

// format1 is as it is stored. Later releases must still read it.
func format1() container {
	return container{name: {"data", map[string]string{
		"version":    "1",
		"kubernetes": "1.34.3",
		"seal":       "c51e69774d3c9b31eaab8047d9f57abdb2b7bcc595335f52ec37e597dde612a9",
	}}}
}

func archive(blobs backup.Blobs) backup.Archive {
	return backup.Archive{Blobs: blobs, Keys: [][]byte{[]byte("key"), []byte("former")}}
}

func TestABackupOfAFormerKeyIsRead(t *testing.T) {
	rotated := backup.Archive{Blobs: format1(), Keys: [][]byte{[]byte("new"), []byte("key")}}
	_, err := rotated.Get(t.Context(), name, new(bytes.Buffer))
	require.NoError(t, err)
	rotated.Keys = rotated.Keys[:1]
	_, err = rotated.Get(t.Context(), name, new(bytes.Buffer))
	assert.ErrorContains(t, err, "another cluster's")
}

func TestPutVerifiesWhatItWrote(t *testing.T) {
	snapshot := filepath.Join(t.TempDir(), "snapshot")
	require.NoError(t, os.WriteFile(snapshot, []byte("data"), 0o600))
	sound, faulty := container{}, lossy{container{}}
	require.NoError(t, archive(sound).Put(t.Context(), name, snapshot, kubernetes))
	assert.Equal(t, format1(), sound)
	assert.ErrorContains(t, archive(faulty).Put(t.Context(), name, snapshot, kubernetes), "truncated")
	assert.Empty(t, faulty.container)
}

func TestGet(t *testing.T) {
	var content bytes.Buffer
	written, err := archive(format1()).Get(t.Context(), name, &content)
	require.NoError(t, err)
	assert.Equal(t, kubernetes, written)
	assert.Equal(t, "data", content.String())

	for damage, c := range map[string]struct {
		do   func(container)
		want string
	}{
		"missing": {func(c container) {
			c["20250102T030405Z"] = c[name]
			delete(c, name)
		}, "the newest are [20250102T030405Z]"},
		"truncated":            {func(c container) { c[name].content = "dat" }, "truncated"},
		"altered":              {func(c container) { c[name].content = "date" }, "altered"},
		"relabelled":           {func(c container) { c[name].metadata["kubernetes"] = "1.33.4" }, "altered"},
		"unsealed":             {func(c container) { c[name].metadata = nil }, "altered"},
		"from a later release": {func(c container) { c[name].metadata["version"] = "2" }, `has format "2"`},
	} {
		blobs := format1()
		c.do(blobs)
		_, err := archive(blobs).Get(t.Context(), name, io.Discard)
		assert.ErrorContains(t, err, c.want, damage)
	}
	_, err = archive(container{"20270102T030405Z": format1()[name]}).Get(t.Context(), "20270102T030405Z", io.Discard)
	assert.ErrorContains(t, err, "altered", "an old backup must not pass for a new one")
}

func TestPruneKeepsTheVerifiedTheYoungTheSparedAndWhatIsNoBackup(t *testing.T) {
	blobs := container{
		"20250101T000000Z":              nil,
		"20250101T000000Z.volumes.json": nil,
		"20250102T000000Z":              nil,
		"20260102T020404Z":              nil,
		"20260102T020406Z":              nil,
		name:                            nil,
		"0-notes":                       nil,
	}
	require.NoError(t,
		archive(blobs).Prune(t.Context(), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), time.Hour, "20250102T000000Z"))
	assert.Equal(t, []string{"0-notes", "20250102T000000Z", "20260102T020406Z", name}, slices.Sorted(maps.Keys(blobs)))
}
