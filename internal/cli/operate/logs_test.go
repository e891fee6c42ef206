package operate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/testhelp/pwsh"
)

func TestALogsEndFitsWhatAzureReturns(t *testing.T) {
	var numbers strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&numbers, 100_000+i)
	}
	for system, packer := range map[string]func(path string, lines int) *exec.Cmd{
		"linux": func(path string, lines int) *exec.Cmd {
			return exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf(packingScript, "cat "+path, lines))
		},
		"windows": func(path string, lines int) *exec.Cmd {
			return pwsh.Command(t, fmt.Sprintf(windowsPackingScript, path, lines))
		},
	} {
		read := func(content string, lines int) Log {
			path := filepath.Join(t.TempDir(), "a.log")
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
			output, err := packer(path, lines).Output()
			require.NoError(t, err)
			require.Less(t, len(output), 4096)
			log, err := unpack(string(output))
			require.NoError(t, err)
			return log
		}
		assert.Equal(t, Log{Lines: []string{"b", "[2Jc"}, Whole: true}, read("a\nb\n\033[2Jc\n", 2), system)

		long := read(numbers.String(), 5000)
		assert.False(t, long.Whole)
		assert.Greater(t, 7*len(long.Lines), 4096)
		for i, line := range long.Lines {
			require.Equal(t, fmt.Sprint(200000-len(long.Lines)+i), line, system)
		}
	}
}
