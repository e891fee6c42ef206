package surface_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMakeGetsPowerShellFromItsMakersWithoutMicromamba(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	// As in the makers' archive, it is not executable.
	require.NoError(t, errors.Join(files.AddFS(fstest.MapFS{"pwsh": {Data: []byte("#!/bin/sh\necho works"), Mode: 0o644}}),
		files.Close(), zipped.Close()))
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{"pwsh.tar.gz": {Data: archive.Bytes()}}))
	defer server.Close()

	tools, sum := t.TempDir(), fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))
	program := filepath.Join(tools, "powershell-1", "bin", "pwsh")
	install := func(file, sum string) (string, error) {
		printed, err := exec.CommandContext(t.Context(), "make", "--directory=../..", program, "TOOLS="+tools, "MICROMAMBA=",
			"POWERSHELL_URL="+server.URL+"/"+file, "POWERSHELL_SHA256="+sum).CombinedOutput()
		return string(printed), err
	}
	for want, wrong := range map[string][2]string{"error: 404": {"absent", sum}, "FAILED": {"pwsh.tar.gz", strings.Repeat("0", 64)}} {
		printed, err := install(wrong[0], wrong[1])
		require.Error(t, err)
		assert.Contains(t, printed, want)
		_, err = os.Lstat(program)
		assert.ErrorIs(t, err, os.ErrNotExist)
	}
	printed, err := install("pwsh.tar.gz", sum)
	require.NoError(t, err, printed)
	answer, err := exec.CommandContext(t.Context(), program).Output()
	require.NoError(t, err)
	assert.Equal(t, "works\n", string(answer))
}
