package host_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/pwsh"
)

// The commands that only Windows has are stood in for, so this tests the script's own logic.
const windowsCommands = `
function icacls.exe { [Console]::WriteLine("close $($args[0])"); $global:LASTEXITCODE = 0 }
function Get-PartitionSupportedSize { @{ SizeMax = 128GB } }
function Get-Partition { @{ Size = $(if ($fresh) { 30GB } else { 128GB }) } }
function Resize-Partition { [Console]::WriteLine("resize $($args[-1] / 1GB)") }
function Get-NetFirewallRule { -not $fresh }
function New-NetFirewallRule { [Console]::WriteLine("open $($args[-1])") }
function Get-WindowsFeature { @{ InstallState = $(if ($fresh) { 'Available' } else { 'Installed' }) } }
function Install-WindowsFeature { [Console]::WriteLine("install $($args[-1])"); @{ Success = $true } }
`

func TestSettingWindowsUp(t *testing.T) {
	script, err := os.ReadFile("setup.ps1")
	require.NoError(t, err)
	keys := filepath.Join(t.TempDir(), "keys")
	for fresh, want := range map[string]string{
		"$true":  "resize 128\nopen 10250 10256 30000-32767\ninstall Containers\nrestart: Yes\n",
		"$false": "restart: No\n",
	} {
		output, err := pwsh.Command(t, "$fresh = "+fresh+windowsCommands+string(script), keys).CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, "close "+keys+"\n"+want, string(output))
	}
	assert.DirExists(t, keys)
}

// stopAt ends a supervision once a word has been logged.
type stopAt struct {
	word string
	stop func()
	log  strings.Builder
}

func (s *stopAt) Write(text []byte) (int, error) {
	if strings.Contains(string(text), s.word) {
		s.stop()
	}
	return s.log.Write(text)
}

func TestAServiceStartsOnlyAfterWhatMustComeFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, stop := context.WithCancel(t.Context())
	output := &stopAt{word: "running", stop: stop}
	host.Supervise(ctx, [][]string{
		{"sh", "-c", "echo preparing; test -e tried || { touch tried; exit 7; }"},
		{"sh", "-c", "echo running >&2; exec sleep 600"},
	}, output)
	assert.Regexp(t, `^preparing\n\S+ sh ended: exit status 7\npreparing\nrunning\n\S+ sh ended: signal: killed\n$`,
		output.log.String())
}
