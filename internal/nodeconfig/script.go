package nodeconfig

import (
	_ "embed"
	"regexp"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/layout"
)

// Task is a command of the agent that a script can run.
type Task string

const (
	// Apply converges a machine to a [Config].
	Apply Task = "apply"
	// Settle finishes a control plane whose members have all applied a [Config].
	Settle Task = "settle"
	// Roll carries out a [Rollout].
	Roll Task = "roll"
)

var (
	//go:embed boot.sh
	shellBody string
	//go:embed boot.ps1
	powerShellBody string
)

// PowerShell also takes typographic single quotes for quotes.
var powerShellQuotes = regexp.MustCompile("['\u2018-\u201b]")

// Script returns the only shell on a node, which on Windows is PowerShell: it fetches the config's agent and has
// it run the task on the document at documentURL. It serves as custom data and as a Run Command.
func (c Config) Script(task Task, documentURL string) string {
	script, body := "#!/bin/sh\nset -eu\n\n", shellBody
	assign := func(name, value string) string { return name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'\n" }
	if c.IsWindows() {
		script, body = "", powerShellBody
		assign = func(name, value string) string {
			return "$" + name + " = '" + powerShellQuotes.ReplaceAllString(value, "$0$0") + "'\n"
		}
	}
	for _, variable := range [][2]string{
		{"task", string(task)},
		{"document_url", documentURL},
		{"client_id", c.Azure.ClientID},
		{"agent_url", c.Agent.URL},
		{"agent_sha256", strings.ToLower(c.Agent.SHA256)},
		{"agent", c.Program(layout.StateDir + "/agents/" + digest.Short(c.Agent.URL+c.Agent.SHA256))},
		{"environment_file", layout.Environment},
		{"default_metadata_url", layout.DefaultMetadataURL},
		{"log_dir", layout.LogDir},
	} {
		script += assign(variable[0], variable[1])
	}
	return script + strings.ReplaceAll(body, "\r\n", "\n")
}

// RunCustomData is the command with which an extension runs a Windows machine's custom data. Windows only stores that,
// and the script itself would not fit a command line.
const RunCustomData = `powershell.exe -NoProfile -NonInteractive -Command ` +
	`"& ([scriptblock]::Create([IO.File]::ReadAllText($env:SystemDrive + '/AzureData/CustomData.bin')))"`
