package e2e_test

import (
	"debug/elf"
	"debug/pe"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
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
	for _, folder := range []string{"", "/sandbox"} {
		var archive strings.Builder
		require.NoError(t, zip.CreateFromDir(&archive, gomodule.Version{Path: module + folder, Version: version}, source+folder))
		for name, text := range map[string]string{
			"list":            version,
			version + ".info": `{"Version": "` + version + `"}`,
			version + ".mod":  readFile(t, source+folder, "go.mod"),
			version + ".zip":  archive.String(),
		} {
			writeFile(t, filepath.Join(proxy, module+folder, "@v", name), text)
		}
	}
	t.Setenv("GOPROXY", "file://"+proxy+","+goEnv(t, s, "GOPROXY"))
}

// publishGit has Git take the module's URL for a local repository with one tag.
func publishGit(t *testing.T, s rig.Sandbox, version string) {
	repository := copyCheckout(t, s)
	for _, args := range []string{
		"init", "add .", "-c user.name=test -c user.email=test@example.com commit --message=release", "tag " + version,
		"tag sandbox/" + version,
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

// useEmptyModuleCache starts as a new user does. The usual cache becomes a proxy, which the sandbox cannot reach.
func useEmptyModuleCache(t *testing.T, s rig.Sandbox) {
	s.Program("sh", "-c", "go mod download && go -C sandbox mod download").Must(t)
	proxy := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(goEnv(t, s, "GOMODCACHE"), "cache", "download"))))
	t.Cleanup(proxy.Close)
	empty := t.TempDir()
	t.Cleanup(func() { s.Program("chmod", "-R", "u+w", empty).Must(t) })
	t.Setenv("GOMODCACHE", empty)
	t.Setenv("GOPROXY", proxy.URL+","+goEnv(t, s, "GOPROXY"))
	t.Setenv("GOSUMDB", "off")
}

// install publishes this checkout, and puts both of its commands on the path as a user would.
func install(t *testing.T, way string, publish func(*testing.T, rig.Sandbox, string)) rig.Sandbox {
	awaitTurn(t)
	s, version, bin := rig.New(t), fmt.Sprintf("v0.0.1-%s.%d", way, time.Now().Unix()), t.TempDir()
	useEmptyModuleCache(t, s)
	t.Setenv("GOBIN", bin)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	publish(t, s, version)
	for _, program := range []string{"/cmd/lazuli@", "/sandbox/cmd/lazuli-sandbox@"} {
		s.Program("go", "install", "-ldflags=-s -w", module+program+version).Must(t)
	}
	assert.Contains(t, s.Program("lazuli", "--version").Must(t), version)
	return s
}

// inNewFolder runs a script far from the checkout, and returns all that it prints.
func inNewFolder(t *testing.T, s rig.Sandbox, script string) string {
	command := s.Program("bash", "-ec", "exec 2>&1\n"+script)
	command.Dir = t.TempDir()
	return command.Must(t)
}

func TestLongOutsideTheCheckoutFromGit(t *testing.T) {
	s := install(t, "git", publishGit)
	printed := inNewFolder(t, s, "lazuli init --allow 198.18.0.0/24 shop\nlazuli-sandbox up shop\n"+
		"lazuli-sandbox exec -- kubectl get --raw /readyz")
	assert.Len(t, regexp.MustCompile(`(?m)^dev-\S+ +Ready `).FindAllString(printed, -1), 3)
	assert.NotContains(t, printed, "$PATH")
	assert.True(t, strings.HasSuffix(printed, "ok"), printed)
}

func TestLongTheTutorialFromAModuleZip(t *testing.T) {
	const separator = "--- the next command ---\n"
	var commands []string
	var outputs [][]string
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(
		readFile(t, rig.Checkout(), "docs/tutorial.md"), -1) {
		for line := range strings.Lines(block[1]) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				commands, outputs = append(commands, command), append(outputs, nil)
			} else {
				outputs[len(outputs)-1] = append(outputs[len(outputs)-1], strings.TrimSpace(line))
			}
		}
	}
	printed := strings.Split(inNewFolder(t, install(t, "zip", publishZip), strings.Join(commands, "printf %s '"+separator+"'\n")), separator)
	require.Len(t, printed, len(commands))
	for i, lines := range outputs {
		for _, line := range lines {
			assert.Contains(t, printed[i], line, commands[i])
		}
	}
}

func TestLongAgentsForEachPlatform(t *testing.T) {
	awaitTurn(t)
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
