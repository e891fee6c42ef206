package toolcache

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReleaseIsUsedOnlyIfItIsThereAndMatchesItsSum(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(program, []byte("etcd itself"), 0o755))
	plain, err := tarOf(map[string]string{"etcd-v3/etcd": program})
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, writeErr := zipper.Write(plain)
	require.NoError(t, errors.Join(err, writeErr, zipper.Close()))
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"etcd.tgz": {Data: packed.Bytes()},
		"right":    {Data: fmt.Appendf(nil, "%x  etcd.tgz\n", sha256.Sum256(packed.Bytes()))},
		"wrong":    {Data: []byte("0")},
	}))
	defer server.Close()

	try := func(sums string) string {
		dir := t.TempDir()
		used := Cache{progress: io.Discard}.tryReleases(t.Context(), map[string]release{
			"etcd": {server.URL + "/etcd.tgz", server.URL + "/" + sums, "etcd"},
		}, dir)
		content, err := os.ReadFile(filepath.Join(dir, "etcd"))
		assert.Equal(t, used, err == nil)
		return string(content)
	}
	t.Setenv(releasesVariable, "")
	assert.Equal(t, "etcd itself", try("right"))
	assert.Empty(t, try("wrong"))
	assert.Empty(t, try("missing"))
	t.Setenv(releasesVariable, "off")
	assert.Empty(t, try("right"))
}
