// Package pwsh lets tests run PowerShell.
package pwsh

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Environment keeps it from calling its makers, and from needing ICU.
var Environment = []string{
	"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
}

// Command prepares a run of a script with no proxy.
func Command(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	program, err := exec.LookPath("pwsh")
	require.NoError(t, err, "put PowerShell on the PATH, as make test does")
	dir := t.TempDir()
	file := filepath.Join(dir, "script.ps1")
	require.NoError(t, os.WriteFile(file, []byte(script), 0o600))
	command := exec.CommandContext(t.Context(), program, append([]string{
		"-NoProfile", "-NonInteractive", "-File", file,
	}, args...)...)
	command.Env = append([]string{"PATH=/usr/bin:/bin", "HOME=" + dir}, Environment...)
	return command
}
