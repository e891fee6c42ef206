// Package home is the folder that holds one sandbox, and the way in to it.
package home

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
)

// Variable chooses another folder than the default, for a second sandbox.
const Variable = "LAZULI_SANDBOX_HOME"

// Home is a sandbox's folder.
type Home string

// Find returns the folder that the environment names, or the default one.
func Find() (Home, error) {
	if dir := os.Getenv(Variable); dir != "" {
		absolute, err := filepath.Abs(dir)
		return Home(absolute), err
	}
	cache, err := os.UserCacheDir()
	return Home(filepath.Join(cache, "lazuli", "sandbox")), err
}

// Path names something in the folder.
func (h Home) Path(parts ...string) string {
	return filepath.Join(append([]string{string(h)}, parts...)...)
}

// Socket takes the deployer's calls.
func (h Home) Socket() string { return h.Path("socket") }

// Proxy names the file with the URL of the deployer's proxy.
func (h Home) Proxy() string { return h.Path("proxy") }

// PublicCAs names the file with the one CA that is trusted in the sandbox.
func (h Home) PublicCAs() string { return h.Path("public-cas.pem") }

// ControlHost answers for what is the sandbox's own rather than Azure's.
const (
	ControlHost = "control"
	ControlURL  = "http://" + ControlHost
)

// Client reaches every host of the sandbox through its socket, as the deployer, and nothing else.
func (h Home) Client() *http.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		connection, err := (&net.Dialer{}).DialContext(ctx, "unix", h.Socket())
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotRunning, err)
		}
		return connection, nil
	}
	return &http.Client{Transport: &http.Transport{DialContext: dial, DialTLSContext: dial}}
}

// ErrNotRunning says that there is no sandbox in the folder.
var ErrNotRunning = errors.New("no sandbox is running; start one with lazuli-sandbox start")

// State is what "start" leaves for the daemon and for later commands.
type State struct {
	PID int
	// Azurite is the script that starts the blob server.
	Azurite string
	// The rest is empty without machines.
	Root  string
	Sites []string
	// OwnKernel, if set, matches the names of the machines that boot BootableRoot under QEMU.
	OwnKernel    *regexp.Regexp
	BootableRoot string
	// OwnBuilds is for the machines' image: the sums of the downloads that were built here.
	OwnBuilds string
	// Cgroups are the sandbox's own, one in each hierarchy, by the hierarchy's mount point.
	Cgroups map[string]string
}

// HasMachines reports whether VMs really boot.
func (s State) HasMachines() bool { return s.Root != "" }

// State reads the state, or fails with [ErrNotRunning].
func (h Home) State() (state State, err error) {
	content, err := os.ReadFile(h.Path("sandbox.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return state, ErrNotRunning
	}
	if err != nil {
		return state, err
	}
	return state, json.Unmarshal(content, &state)
}

// Save writes the state in one step.
func (h Home) Save(state State) error {
	content, err := json.Marshal(state)
	if err == nil {
		err = os.WriteFile(h.Path("sandbox.json.new"), content, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(h.Path("sandbox.json.new"), h.Path("sandbox.json"))
}
