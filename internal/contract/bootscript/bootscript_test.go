package bootscript_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/pwsh"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const document = "it's \"quoted\"\n---\n$(touch pwned) `id` \\ {a: b} #\u2019; touch pwned #"

const fakeAgent = "#!/bin/sh\nprintf '[%s]' \"$@\"\n"

// boot runs the script in a temporary folder against one server, which is also its metadata service.
func boot(t *testing.T, windows bool, sha256 string, serveAgent http.HandlerFunc) (string, error) {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/agent", serveAgent)
	mux.HandleFunc("/metadata/identity/oauth2/token", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "true", r.Header.Get("Metadata"))
		fmt.Fprintf(w, `{"access_token":"token-of-%s","token_type":"Bearer"}`, r.URL.Query().Get("client_id"))
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	config := nodeconfig.Config{
		Azure: nodeconfig.Azure{ClientID: "workers"},
		Agent: nodeconfig.Download{URL: server.URL + "/agent", SHA256: sha256},
		Pool:  &nodeconfig.Pool{Windows: windows},
	}
	dir := t.TempDir()
	script := strings.NewReplacer(layout.DefaultMetadataURL, server.URL, layout.StateDir, dir, layout.LogDir, dir,
		layout.Environment, dir+"/none").
		Replace(bootscript.Render(config, bootscript.Apply, document))
	require.NotContains(t, script, "169.254")
	command := exec.CommandContext(t.Context(), "sh", "-c", script)
	if command.Env = []string{"PATH=/usr/bin:/bin"}; windows {
		// Windows runs a file by its name, and here it takes a mode.
		command = pwsh.Command(t, "function Move-Item { mv -f $args[-2] $args[-1]; chmod +x $args[-1] }\n"+script)
	}
	command.Dir = dir
	output, err := command.CombinedOutput()
	assert.NoFileExists(t, dir+"/pwned")
	return string(output), err
}

func TestScripts(t *testing.T) {
	for name, windows := range map[string]bool{"sh": false, "PowerShell": true} {
		t.Run(name+" outlasts a refusal and passes text as text", func(t *testing.T) { checkFetch(t, windows) })
		t.Run(name+" checks a prebuilt agent and sends its host no token",
			func(t *testing.T) { checkPrebuilt(t, windows) })
		t.Run(name+" fails if the agent is missing or fails", func(t *testing.T) {
			output, err := boot(t, windows, "", http.NotFound)
			require.Error(t, err)
			assert.Regexp(t, `failed at step "fetch the agent": \S+/agent does not exist`, output)

			const failing = "#!/bin/sh\necho report >&2; exit 3\n"
			output, err = boot(t, windows, digest.Of(failing), func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, failing)
			})
			require.EqualError(t, err, "exit status 3")
			assert.Equal(t, "report\n", output)
		})
	}
}

func TestAWorkerBootsUntilItSucceeds(t *testing.T) {
	const corruptDownloads = 8
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, _ = io.WriteString(w, fakeAgent); calls.Add(1) <= corruptDownloads {
			_, _ = io.WriteString(w, "echo corrupt")
		}
	}))
	defer server.Close()
	dir, config := t.TempDir(), nodeconfig.Config{Agent: nodeconfig.Download{URL: server.URL, SHA256: digest.Of(fakeAgent)}}
	script := strings.NewReplacer(layout.DefaultMetadataURL, server.URL, layout.StateDir, dir, layout.LogDir, dir,
		layout.Environment, dir+"/none", "/etc/systemd/system", dir).Replace(bootscript.CustomData(config, "url"))
	const sayCall = "#!/bin/sh\necho \"${0##*/} $*\"\n"
	for name, content := range map[string]string{"custom-data": script, "sleep": sayCall, "systemctl": sayCall} {
		require.NoError(t, os.WriteFile(dir+"/"+name, []byte(content), 0o700))
	}
	run := func(args ...string) string {
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Env = []string{"PATH=" + dir + ":/usr/bin:/bin"}
		output, err := command.Output()
		require.NoError(t, err)
		return string(output)
	}
	assert.Equal(t, "systemctl enable --now --no-block lazuli-boot\n", run("sh", dir+"/custom-data"))
	unit, err := os.ReadFile(dir + "/lazuli-boot.service")
	require.NoError(t, err)
	start := regexp.MustCompile(`(?m)^ExecStart=(.+)`).FindSubmatch(unit)
	require.NotEmpty(t, start)
	assert.Equal(t, "sleep 5\nsleep 10\nsleep 20\nsleep 40\nsleep 80\nsleep 160\nsleep 300\nsleep 300\n"+
		"[apply][--client-id][][url]systemctl disable lazuli-boot\n", run(strings.Fields(string(start[1]))...))
}

func checkFetch(t *testing.T, windows bool) {
	var calls atomic.Int32
	output, err := boot(t, windows, "", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer token-of-workers", r.Header.Get("Authorization"))
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("x-ms-meta-sha256", digest.Of(fakeAgent))
		_, _ = io.WriteString(w, fakeAgent)
	})
	require.NoError(t, err, output)
	assert.Equal(t, "[apply][--client-id][workers]["+document+"]", output)
}

func checkPrebuilt(t *testing.T, windows bool) {
	serve := func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		_, _ = io.WriteString(w, fakeAgent)
	}
	output, err := boot(t, windows, strings.ToUpper(digest.Of(fakeAgent)), serve)
	require.NoError(t, err, output)

	output, err = boot(t, windows, digest.Of("another"), serve)
	require.Error(t, err)
	assert.Regexp(t, `(?s)^node \S+ failed at step "fetch the agent": wrong checksum .*end of \S+/boot.log:`, output)
	assert.NotContains(t, output, "[apply]")
}
