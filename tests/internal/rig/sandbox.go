// Package rig drives the sandbox as a user does, through its command.
package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Checkout is the repository's root, as seen from a package under tests/.
var Checkout = sync.OnceValue(func() string {
	root, err := filepath.Abs("../..")
	if err != nil {
		panic(err)
	}
	return root
})

// The first start builds the sandbox's tools.
const commandLimit = 70 * time.Minute

// Sandbox is one sandbox in a folder of its own.
type Sandbox struct{ Home string }

// New reserves a sandbox that is stopped when the test ends. It does not start it.
func New(t testing.TB) Sandbox {
	t.Helper()
	// Not t.TempDir: machines need a disk, and the sandbox's socket a short path.
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(cache, "lazuli"), 0o755))
	dir, err := os.MkdirTemp(filepath.Join(cache, "lazuli"), "test")
	require.NoError(t, err)
	s := Sandbox{Home: dir}
	s.Make("sandbox").Once(t)
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(dir, "daemon.log")) // It only adds detail.
			t.Logf("end of the sandbox's log:\n%s", log[max(0, len(log)-3000):])
			disk, _ := s.Program("df", "--human-readable", "--output=size,avail", dir).Try()
			t.Logf("kubelets evict pods once under 15%% of the disk is available:\n%s", disk)
			s.keepEvidence(t)
		}
		if t.Failed() && os.Getenv("KEEP_SANDBOX") != "" {
			t.Logf("the sandbox is left running: LAZULI_SANDBOX_HOME=%s", dir)
			return
		}
		s.Command("stop").Must(t)
		require.NoError(t, os.RemoveAll(dir))
	})
	return s
}

// Kubernetes is the version of the stack files.
const Kubernetes = "1.37.3"

// Start starts a new sandbox. With no flags it has machines, and [Kubernetes] ready for them.
func Start(t testing.TB, flags ...string) Sandbox {
	t.Helper()
	s := New(t)
	// Inside the sandbox Go could not download modules.
	s.Program("go", "mod", "download").Once(t)
	s.Program("go", "list", "-export", "./stacks", "./cmd/lazuli-node").Once(t)
	if len(flags) == 0 {
		flags = []string{"--kubernetes=" + Kubernetes}
	}
	s.Command(append([]string{"start"}, flags...)...).Must(t)
	return s
}

// Command is a program that has yet to run.
type Command struct {
	Dir   string
	Stdin string
	args  []string
	home  string
}

// Program runs a program in the repository, outside the sandbox.
func (s Sandbox) Program(args ...string) Command {
	return Command{Dir: Checkout(), args: args, home: s.Home}
}

// Make runs a target of the Makefile, without the flags of a make that runs the test.
func (s Sandbox) Make(args ...string) Command {
	return s.Program(append([]string{"env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "make"}, args...)...)
}

// Command runs lazuli-sandbox.
func (s Sandbox) Command(args ...string) Command {
	return s.Program(append([]string{filepath.Join(Checkout(), "bin", "lazuli-sandbox")}, args...)...)
}

// Exec runs a program against the sandbox.
func (s Sandbox) Exec(args ...string) Command {
	return s.Command(append([]string{"exec", "--"}, args...)...)
}

// Shell runs a shell command on a machine.
func (s Sandbox) Shell(machine, script string) Command {
	return s.Command("shell", machine, "--", "sh", "-c", script)
}

// ARM calls Resource Manager behind Pulumi's back.
func (s Sandbox) ARM(method, path string, body ...string) Command {
	return s.Command(append([]string{"arm", method, path}, body...)...)
}

// Prepare returns the process, for a test that starts and ends it itself.
func (c Command) Prepare(ctx context.Context) *exec.Cmd {
	command := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	command.Dir = c.Dir
	command.Env = append(os.Environ(), "LAZULI_SANDBOX_HOME="+c.home)
	command.Stdin = strings.NewReader(c.Stdin)
	command.WaitDelay = 5 * time.Second
	return command
}

// Try returns the standard output, or an error with everything that was printed.
func (c Command) Try() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := c.Prepare(ctx)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		printed := stdout.String() + stderr.String()
		return stdout.String(), fmt.Errorf("%s: %w\n%s", strings.Join(c.args, " "), err,
			printed[max(0, len(printed)-12000):])
	}
	return stdout.String(), nil
}

// Must returns the standard output of a program that must succeed.
func (c Command) Must(t testing.TB) string {
	t.Helper()
	output, err := c.Try()
	if err != nil {
		t.Fatal(err)
	}
	return output
}

var builds sync.Map

// Once runs a build that must succeed, unless another test of this package has.
func (c Command) Once(t testing.TB) {
	t.Helper()
	build, _ := builds.LoadOrStore(strings.Join(c.args, " "), sync.OnceValues(c.Try))
	_, err := build.(func() (string, error))()
	require.NoError(t, err)
}

// Build returns the program in one of the repository's folders. Its file stays, so that Go links it again only after a
// change.
func (s Sandbox) Build(t testing.TB, dir string) string {
	t.Helper()
	program := filepath.Join(Checkout(), "bin", "tests", filepath.Base(dir))
	s.Program("go", "build", "-ldflags=-s -w", "-o", program, "./"+dir).Once(t)
	return program
}

// MustFail returns what a program that must fail printed, without the quoting of nested errors.
func (c Command) MustFail(t testing.TB) string {
	t.Helper()
	output, err := c.Try()
	require.Error(t, err, "it succeeded:\n%s", output[max(0, len(output)-3000):])
	return strings.ReplaceAll(err.Error(), `\`, "")
}

// Decode reads what a program prints as JSON.
func Decode[T any](t testing.TB, c Command) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(c.Must(t)), &value))
	return value
}

// Eventually fails with check's last error unless it passes within the limit.
func Eventually(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(time.Second) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", limit, err)
		}
	}
}

// Step runs one part of a scenario, and ends the scenario if it fails.
func Step(t *testing.T, name string, part func(t *testing.T)) {
	t.Helper()
	if !t.Run(name, part) {
		t.FailNow()
	}
}
