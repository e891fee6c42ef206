package toolcache

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSandboxesTakeTurnsAtInstallingPackages(t *testing.T) {
	dir := t.TempDir()
	// Like the real one, it fails while another runs.
	aptGet := "#!/bin/sh\nset -e; mkdir \"$0.lock\"; sleep 0.05; rmdir \"$0.lock\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "apt-get"), []byte(aptGet), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	var sandboxes sync.WaitGroup
	for range 3 {
		sandboxes.Go(func() { assert.NoError(t, Cache{dir, io.Discard}.aptInstall(t.Context(), "nftables")) })
	}
	sandboxes.Wait()
}
