// Package bootscript renders the only shell on a node, which fetches the agent and has it run a task.
package bootscript

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Task is a command of the agent that a script can run.
type Task string

const (
	// Apply converges a machine to a [nodeconfig.Config].
	Apply Task = "apply"
	// Settle finishes a control plane whose members have all applied a [nodeconfig.Config].
	Settle Task = "settle"
	// Roll carries out a [nodeconfig.Rollout].
	Roll Task = "roll"
)

var (
	//go:embed boot.sh
	shellBody string
	//go:embed repeat.sh
	repeatingPart string
	//go:embed trust.sh
	trustingPart string
	//go:embed boot.ps1
	powerShellBody string
)

// PowerShell also takes typographic single quotes for quotes.
var powerShellQuotes = regexp.MustCompile("['\u2018-\u201b]")

// Render returns the script, which on Windows is PowerShell, that has the config's agent run the task on the document
// at documentURL. It serves as a Run Command.
func Render(c nodeconfig.Config, task Task, documentURL string) string {
	return render(c, task, documentURL, "")
}

// CustomData returns the script with which a worker applies its config. On Linux it tries until it succeeds.
func CustomData(c nodeconfig.Config, configURL string) string {
	return render(c, Apply, configURL, repeatingPart)
}

func render(c nodeconfig.Config, task Task, documentURL, firstPart string) string {
	script, body := "#!/bin/sh\nset -eu\n\n", shellBody
	assign := func(name, value string) string { return name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'\n" }
	if layout.IsWindows(c) {
		script, firstPart, body = "", "", powerShellBody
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
		{"agent", AgentPath(c)},
		{"environment_file", layout.Environment},
		{"default_metadata_url", layout.DefaultMetadataURL},
		{"log_dir", layout.LogDir},
	} {
		script += assign(variable[0], variable[1])
	}
	outbound := layout.Outbound(c)
	for _, name := range slices.Sorted(maps.Keys(outbound)) {
		script += "export " + assign(name, outbound[name])
	}
	if c.TrustedCAs != "" {
		script += assign("trusted_cas", c.TrustedCAs) + assign("trusted_file", layout.TrustedCAFile(c)) +
			assign("public_file", layout.PublicCAs)
		firstPart += trustingPart
	}
	return script + strings.ReplaceAll(firstPart+body, "\r\n", "\n")
}

// AgentPath is where the script keeps a config's agent.
func AgentPath(c nodeconfig.Config) string {
	return layout.Program(c, layout.StateDir+"/agents/"+digest.Short(c.Agent.URL+c.Agent.SHA256))
}

// RunCustomData is the command with which an extension runs a Windows machine's custom data. Windows only stores that,
// and the script itself would not fit a command line.
const RunCustomData = `powershell.exe -NoProfile -NonInteractive -Command ` +
	`"& ([scriptblock]::Create([IO.File]::ReadAllText($env:SystemDrive + '/AzureData/CustomData.bin')))"`
