package e2e_test

import (
	"debug/elf"
	"debug/pe"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomodule "golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/lazuli-k8s/lazuli/internal/deploy/agentbuild"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const module = "github.com/lazuli-k8s/lazuli"

func goEnv(t *testing.T, s rig.Sandbox, name string) string {
	return strings.TrimSpace(s.Program("go", "env", name).Must(t))
}

func writeFile(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func readFile(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// copyCheckout returns a directory with the files that Git does not ignore.
func copyCheckout(t *testing.T, s rig.Sandbox) string {
	dir := t.TempDir()
	for name := range strings.FieldsSeq(
		s.Program("git", "ls-files", "--cached", "--others", "--exclude-standard").Must(t)) {
		writeFile(t, filepath.Join(dir, name), readFile(t, rig.Checkout(), name))
	}
	return dir
}

// publishZip lays out a module proxy with one version, packed by Go's own rules, which leave nested modules out.
func publishZip(t *testing.T, s rig.Sandbox, version string) {
	proxy, source := t.TempDir(), copyCheckout(t, s)
	var archive strings.Builder
	require.NoError(t, zip.CreateFromDir(&archive, gomodule.Version{Path: module, Version: version}, source))
	for name, text := range map[string]string{
		"list":            version,
		version + ".info": `{"Version": "` + version + `"}`,
		version + ".mod":  readFile(t, source, "go.mod"),
		version + ".zip":  archive.String(),
	} {
		writeFile(t, filepath.Join(proxy, module, "@v", name), text)
	}
	t.Setenv("GOPROXY", "file://"+proxy+","+goEnv(t, s, "GOPROXY"))
}

// publishGit has Git take the module's URL for a local repository with one tag.
func publishGit(t *testing.T, s rig.Sandbox, version string) {
	repository := copyCheckout(t, s)
	for _, args := range []string{
		"init", "add .", "-c user.name=test -c user.email=test@example.com commit --message=release", "tag " + version,
	} {
		s.Program(append([]string{"git", "-C", repository}, strings.Fields(args)...)...).Must(t)
	}
	for name, value := range map[string]string{
		"GONOPROXY":          module,
		"GIT_ALLOW_PROTOCOL": "file",
		"GIT_CONFIG_COUNT":   "1",
		"GIT_CONFIG_KEY_0":   "url.file://" + repository + ".insteadOf",
		"GIT_CONFIG_VALUE_0": "https://" + module,
	} {
		t.Setenv(name, value)
	}
}

func TestOutsideTheCheckout(t *testing.T) {
	s := newSandbox(t)
	// The other modules come from the cache, as they would from the user's proxy.
	s.Program("go", "mod", "download").Must(t)
	modules := goEnv(t, s, "GOMODCACHE")
	t.Setenv("GOCACHE", goEnv(t, s, "GOCACHE"))
	t.Setenv("GOPROXY", "file://"+filepath.Join(modules, "cache", "download"))
	t.Setenv("GOSUMDB", "off")

	for way, publish := range map[string]func(*testing.T, rig.Sandbox, string){"zip": publishZip, "git": publishGit} {
		t.Run(way, func(t *testing.T) {
			version := fmt.Sprintf("v0.0.1-%s.%d", way, time.Now().Unix())
			publish(t, s, version)
			t.Cleanup(func() {
				s.Program("sh", "-c", `chmod -R u+w "$1" && rm -r "$1" "$2".*`, "-",
					filepath.Join(modules, module+"@"+version), filepath.Join(modules, "cache", "download", module,
						"@v", version)).Must(t)
			})
			// No agent is in this cache.
			caches, stack := t.TempDir(), rig.Stack{Sandbox: s, Name: way, Dir: t.TempDir()}
			t.Setenv("XDG_CACHE_HOME", caches)
			t.Setenv("GOBIN", filepath.Join(caches, "bin"))
			inModule := func(args ...string) string {
				command := s.Program(args...)
				command.Dir = stack.Dir
				return command.Must(t)
			}

			writeFile(t, filepath.Join(stack.Dir, "main.go"), readFile(t, rig.Checkout(), "examples/smallest/main.go"))
			writeFile(t, filepath.Join(stack.Dir, "Pulumi.yaml"), "{name: outside, runtime: go}")
			writeFile(t, stack.File(), exampleConfig)
			inModule("go", "mod", "init", "example.com/outside")
			inModule("go", "get", module+"@"+version)
			inModule("go", "get", ".")
			inModule("go", "install", "-ldflags=-s -w", module+"/cmd/lazuli@"+version)
			lazuli := filepath.Join(caches, "bin", "lazuli")
			assert.Contains(t, inModule(lazuli, "--version"), version)

			stack.Pulumi("stack", "init", way).Must(t)
			upAndDown(t, stack, 2, func() {
				assert.Contains(t, s.Exec(lazuli, "status", "--cwd", stack.Dir).Must(t), "1 of 1 voters are up")
			})
			agents, err := filepath.Glob(filepath.Join(caches, "lazuli", "agents", "*", "lazuli-node"))
			require.NoError(t, err)
			assert.Len(t, agents, 1)
		})
	}
}

func TestRelease(t *testing.T) {
	record(t)
	s := rig.Sandbox{}
	s.Make("release").Must(t)
	assert.Equal(t, 3, strings.Count(s.Program("sh", "-c", "cd dist && sha256sum --check SHA256SUMS").Must(t), ": OK"))
	windows, err := pe.Open(filepath.Join(rig.Checkout(), "dist", "lazuli-node-windows-amd64"))
	require.NoError(t, err)
	assert.EqualValues(t, pe.IMAGE_FILE_MACHINE_AMD64, windows.Machine)
	require.NoError(t, windows.Close())
	for platform, machine := range map[string]elf.Machine{"linux-amd64": elf.EM_X86_64, "linux-arm64": elf.EM_AARCH64} {
		built, err := agentbuild.Build(platform)
		require.NoError(t, err)
		for _, path := range []string{built.Path, filepath.Join(rig.Checkout(), "dist", "lazuli-node-"+platform)} {
			program, err := elf.Open(path)
			require.NoError(t, err)
			assert.Equal(t, machine, program.Machine)
			require.NoError(t, program.Close())
		}
	}
}
