package rig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// Release is a commit that users may be running.
type Release string

// WithNodeRelease is the first whose clusters keep their agent under a later program.
const WithNodeRelease Release = "fc3503942879fd211b2bb448b9adcf13a4668730"

// Releases are those that today's code must take over from. To add one, add its line.
var Releases = []Release{
	"f408af809cb2b02ea6801da524e1187f81a1f9ca",
	WithNodeRelease,
}

// NewestRelease shares today's libraries, and so builds in seconds.
func NewestRelease() Release { return Releases[len(Releases)-1] }

// EachRelease runs a test for each of [Releases].
func EachRelease(t *testing.T, test func(*testing.T, Release)) {
	for _, release := range Releases {
		t.Run(string(release[:7]), func(t *testing.T) { test(t, release) })
	}
}

// Dir has the release's files, from Git's history. It stays in the user's cache folder.
func (r Release) Dir(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	dir := filepath.Join(cache, "lazuli", "releases", string(r))
	// The file comes last, and so marks a folder that is whole.
	const extract = `test -e "$2/.extracted" || { mkdir -p "$2" && git archive "$1" | tar -xC "$2" && touch "$2/.extracted"; }`
	Sandbox{}.Program("bash", "-o", "pipefail", "-c", extract, "-", string(r), dir).Once(t)
	return dir
}

// Glob lists the release's files that match, of which there must be some.
func (r Release) Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(r.Dir(t), pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func (r Release) stackFile(t testing.TB, stack string) []byte {
	content, err := os.ReadFile(r.Glob(t, "stacks/Pulumi."+stack+".yaml")[0])
	require.NoError(t, err)
	return content
}

// Kubernetes is the version of the release's stack for the sandbox.
func (r Release) Kubernetes(t testing.TB) string {
	t.Helper()
	var file struct {
		Config struct {
			Cluster struct{ KubernetesVersion string } `json:"lazuli:cluster"`
		}
	}
	require.NoError(t, yaml.Unmarshal(r.stackFile(t, "sandbox"), &file))
	return file.Config.Cluster.KubernetesVersion
}

// Stack is one of the release's own, on its own program and agent. Its users' clusters came up when Azure was kind, so
// the sandbox is too, until [Stack.LeaveRelease].
func (r Release) Stack(t testing.TB, s Sandbox, name string) Stack {
	t.Helper()
	stack := Stack{Sandbox: s, Name: name, Dir: t.TempDir()}
	r.UseProgram(t, stack, "cmd/program")
	stack.create(t, r.stackFile(t, name))
	s.Command("fault", "--lucky").Must(t)
	return stack
}

// UseProgram has a stack run the program in one of the release's folders from now on.
func (r Release) UseProgram(t testing.TB, stack Stack, folder string) {
	t.Helper()
	stack.writeProject(t, filepath.Join(r.Dir(t), folder), r.Build(t, stack.Sandbox, folder))
}

// Build returns the program in one of the release's folders.
func (r Release) Build(t testing.TB, s Sandbox, folder string) string {
	t.Helper()
	dir := r.Dir(t)
	program := filepath.Join(dir, "bin", filepath.Base(folder))
	// Inside the sandbox Go could not download the agent's modules.
	s.Program("go", "-C", dir, "mod", "download").Once(t)
	s.Program("go", "-C", dir, "build", "-ldflags=-s -w", "-o", program, "./"+folder).Once(t)
	return program
}

// LeaveRelease moves a release's stack to today's program, in a sandbox that is as harsh as ever.
func (s Stack) LeaveRelease(t testing.TB) {
	t.Helper()
	s.Command("fault").Must(t)
	s.UseProgram(t, "cmd/program")
}
