package rig

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// What the made-up next version of Lazuli changes, beside the agent.
const (
	// NextImage is another SKU of Ubuntu.
	NextImage = "minimal"
	// NextContainerd is the only other one that the sandbox serves.
	NextContainerd = "1.7.24"
	// NextSetting is an edit that only it knows, and that its agent is told of.
	NextSetting = "controlPlane: {greeting: hello}"
)

var nextVersion = []struct{ file, pattern, replacement string }{
	{"internal/deploy/pins/pins.go", `server:latest`, NextImage + ":latest"},
	{"internal/deploy/pins/pins.go", `Containerd: "[\d.]+"`, `Containerd: "` + NextContainerd + `"`},
	{"internal/deploy/noderelease/noderelease.go", `const level = \d+`, "const level = 1000"},
	{"internal/deploy/noderelease/date.txt", `^\d{4}`, "2099"},
	{"internal/deploy/agentbuild/sources.txt", ` \w{8}`, " 00000000"},
	{"nodeconfig/controlplane.go", `type ControlPlane struct {`, "$0\nGreeting string `json:\"greeting,omitempty\"`"},
	{
		"components/spec/controlplane.go", `type ControlPlane struct {`,
		"$0\nGreeting string `json:\"greeting\" change:\"restarts\" since:\"1000\"`",
	},
	{"components/memberconfig.go", `&nodeconfig.ControlPlane{`, "$0\nGreeting: n.args.Spec.Greeting,"},
}

// NextVersion is an edited copy of this checkout, which stands for a later version of Lazuli.
type NextVersion struct{ dir string }

// MakeNextVersion builds its program.
func (s Sandbox) MakeNextVersion(t testing.TB) NextVersion {
	t.Helper()
	next := NextVersion{t.TempDir()}
	s.Program("cp", "-r", "go.mod", "go.sum", "cmd", "components", "internal", "nodeconfig", "stacks", next.dir).Must(t)
	for _, edit := range nextVersion {
		path, pattern := filepath.Join(next.dir, edit.file), regexp.MustCompile(edit.pattern)
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Regexp(t, pattern, string(content), edit.file)
		require.NoError(t, os.WriteFile(path, pattern.ReplaceAll(content, []byte(edit.replacement)), 0o600))
	}
	next.Build(t, s, "program")
	return next
}

// Build returns one of the programs under cmd.
func (n NextVersion) Build(t testing.TB, s Sandbox, name string) string {
	t.Helper()
	program := filepath.Join(n.dir, "bin", name)
	s.Program("go", "-C", n.dir, "build", "-ldflags=-s -w", "-o", program, "./cmd/"+name).Once(t)
	return program
}

// Upgrade has the stack run the next version's program from now on, and returns the node release that a preview offers.
func (s Stack) Upgrade(t testing.TB, next NextVersion) (offered string) {
	t.Helper()
	s.writeProject(t, filepath.Join(next.dir, "cmd", "program"), next.Build(t, s.Sandbox, "program"))
	preview := s.Pulumi("preview", "--expect-no-changes").Must(t)
	offer := regexp.MustCompile(`node release (2099\S+) is newer, and changes containerd \(\S+ to ` + NextContainerd +
		`\), the Ubuntu image for amd64 \(\S+ to \S+` + NextImage + `:latest\), the agent; .* image is \d+ days old`)
	require.Regexp(t, offer, preview)
	return offer.FindStringSubmatch(preview)[1]
}

// NodeRelease is the one that the last update has left the cluster on.
func (s Stack) NodeRelease(t testing.TB) string {
	t.Helper()
	return Decode[string](t, s.Pulumi("stack", "output", "nodeRelease", "--json"))
}
