package host_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

func TestAFileSystemGrowsWithItsDisk(t *testing.T) {
	disk := filepath.Join(t.TempDir(), "disk")
	require.NoError(t, os.WriteFile(disk, make([]byte, 16<<20), 0o600))
	require.NoError(t, host.Do(t.Context(), "mkfs.ext4", "-q", "-b", "4096", disk))
	require.NoError(t, os.Truncate(disk, 32<<20))
	for range 2 {
		require.NoError(t, host.Grow(t.Context(), disk, 32<<20))
		described, err := host.Run(t.Context(), "dumpe2fs", "-h", disk)
		require.NoError(t, err)
		assert.Regexp(t, `Block count: +8192\n`, described)
	}
}
