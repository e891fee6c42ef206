package host_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// mirrorOf serves files of the host example.test, through a mirror.
func mirrorOf(t *testing.T, files map[string]string) host.Installer {
	t.Helper()
	server := httptest.NewServer(http.StripPrefix("/example.test/",
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			content, found := files[r.URL.Path]
			if !found {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write([]byte(content))
		})))
	t.Cleanup(server.Close)
	return host.Installer{Mirrors: nodeconfig.Mirrors{Files: server.URL}, Patience: time.Minute}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestProgramsAreCheckedBeforeTheyReplaceAnything(t *testing.T) {
	good, bad := digest.Of("new"), digest.Of("other")
	for sums, refusal := range map[string]string{
		good:                    "",
		good + "  runc.amd64\n": "",
		"-----BEGIN PGP SIGNED MESSAGE-----\n\n" + bad + "  runc.arm64\n" + good + " *runc.amd64\n": "",
		bad:                     "wrong checksum",
		good + "  runc.arm64\n": "has no checksum for runc.amd64",
		"<html>":                "has no checksum for runc.amd64",
	} {
		target := filepath.Join(t.TempDir(), "runc")
		require.NoError(t, os.WriteFile(target, []byte("old"), 0o755))
		err := mirrorOf(t, map[string]string{"runc.amd64": "new", "sums": sums}).
			Program(t.Context(), nodeconfig.Download{
				URL:    "https://example.test/runc.amd64",
				SumURL: "https://example.test/sums",
			}, target)
		if refusal == "" {
			require.NoError(t, err, sums)
			assert.Equal(t, "new", read(t, target))
		} else {
			require.ErrorContains(t, err, refusal)
			assert.Equal(t, "old", read(t, target))
		}
	}
}

func TestAnImageVouchesOnlyForTheBuildsThatItLists(t *testing.T) {
	const url = "https://example.test/runc.amd64"
	own := digest.Of("own")
	for list, passes := range map[string]bool{
		"": false,
		"other  " + url + "\n" + own + "  " + url + "\n": true,
		own + "  " + url + "x":                           false,
		digest.Of("x") + "  " + url:                      false,
	} {
		installer := mirrorOf(t, map[string]string{"runc.amd64": "own"})
		installer.OwnBuilds = list
		err := installer.Program(t.Context(), nodeconfig.Download{
			URL:    url,
			SHA256: digest.Of("theirs"),
		}, filepath.Join(t.TempDir(), "runc"))
		assert.Equal(t, passes, err == nil, "%q: %v", list, err)
	}
}

func TestAMissingDownloadIsNamed(t *testing.T) {
	err := mirrorOf(t, nil).Program(t.Context(), nodeconfig.Download{
		URL:    "https://example.test/kubelet",
		SHA256: digest.Of(""),
	}, filepath.Join(t.TempDir(), "a"))
	assert.ErrorContains(t, err, "/example.test/kubelet does not exist")
}

func TestAnArchiveStaysInItsFolder(t *testing.T) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, header := range []*tar.Header{
		{Name: "bin/", Typeflag: tar.TypeDir},
		{Name: "bin/containerd", Mode: 0o755},
		{Name: "../outside"},
		{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "/"},
	} {
		require.NoError(t, archive.WriteHeader(header))
	}
	require.NoError(t, errors.Join(archive.Close(), zipper.Close()))

	dir := t.TempDir()
	require.NoError(t, mirrorOf(t, map[string]string{"a.tgz": packed.String()}).
		Archive(t.Context(), nodeconfig.Download{
			URL:    "https://example.test/a.tgz",
			SHA256: digest.Of(packed.Bytes()),
		}, dir))
	installed, err := filepath.Glob(dir + "/*")
	require.NoError(t, err)
	assert.Equal(t, []string{dir + "/containerd", dir + "/outside"}, installed)
}

func TestOnlyABlankDiskIsFormatted(t *testing.T) {
	disk := func(start string) string {
		path := filepath.Join(t.TempDir(), "disk")
		require.NoError(t, errors.Join(os.WriteFile(path, []byte(start), 0o600), os.Truncate(path, 16<<20)))
		return path
	}
	ours := disk("")
	require.NoError(t, host.FormatIfBlank(t.Context(), ours, "etcd"))
	foreign := disk("")
	require.NoError(t, host.Do(t.Context(), "mkfs.ext4", "-q", "-L", "photos", foreign))

	for path, refusal := range map[string]string{
		ours:                                     "",
		foreign:                                  `label "photos"`,
		disk("what a damaged superblock leaves"): "not blank",
	} {
		before := digest.Of(read(t, path))
		if err := host.FormatIfBlank(t.Context(), path, "etcd"); refusal == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, refusal)
		}
		assert.Equal(t, before, digest.Of(read(t, path)))
	}
}

func TestMapHostKeepsOtherLines(t *testing.T) {
	hosts := filepath.Join(t.TempDir(), "hosts")
	require.NoError(t, os.WriteFile(hosts, []byte("10.0.0.9 api.a\n127.0.0.1 localhost"), 0o644))
	for range 2 {
		require.NoError(t, host.MapHost(hosts, "api.a", "10.0.0.4"))
		assert.Equal(t, "127.0.0.1 localhost\n10.0.0.4 api.a\n", read(t, hosts))
	}
}

func TestHalfDoneWorkIsRepeatedEvenForTheOldFingerprint(t *testing.T) {
	marks, runs := host.Marks{Dir: t.TempDir()}, 0
	work := func() error { runs++; return nil }
	require.NoError(t, errors.Join(marks.Once("a", "1", work), marks.Once("a", "1", work)))
	assert.Equal(t, 1, runs)
	require.Error(t, marks.Once("a", "2", func() error { return errors.New("interrupted") }))
	require.NoError(t, marks.Once("a", "1", work))
	assert.Equal(t, 2, runs)
}
