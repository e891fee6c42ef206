package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/site"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/toolcache"
)

// SupplierCommand is the argument that makes this program call [Supply].
const SupplierCommand = "supplier"

// GetKubernetes readies a version for the machines of a running sandbox, and makes its kubectl the sandbox's.
func GetKubernetes(ctx context.Context, h home.Home, version string, progress io.Writer) (toolcache.Site, error) {
	tools, err := toolcache.Open(progress)
	if err != nil {
		return "", err
	}
	release, err := tools.Kubernetes(ctx, version)
	if err != nil {
		return "", err
	}
	draft := h.Path("bin", fmt.Sprint("kubectl.", os.Getpid()))
	return release.Site, errors.Join(os.Symlink(release.Kubectl, draft), os.Rename(draft, h.Path("bin", "kubectl")),
		nameStandIns(progress, release.Site))
}

func nameStandIns(progress io.Writer, sites ...toolcache.Site) error {
	for _, each := range sites {
		standIns, err := each.StandIns()
		if err != nil {
			return err
		}
		for line := range strings.Lines(standIns) {
			fmt.Fprint(progress, "note: ", line)
		}
	}
	return nil
}

// supplied answers a request, which is a version.
type supplied struct{ Dir, Error string }

// Supply gets versions of Kubernetes for the daemon, which has no way out of its namespaces. It ends with its input,
// and so with the daemon.
func Supply(ctx context.Context, h home.Home) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	versions := make(chan string)
	go func() {
		var version string
		for requests := json.NewDecoder(os.Stdin); requests.Decode(&version) == nil; {
			versions <- version
		}
		cancel()
		close(versions)
	}()
	for version := range versions {
		dir, err := GetKubernetes(ctx, h, version, os.Stderr)
		answer := supplied{Dir: string(dir)}
		if err != nil {
			answer.Error = err.Error()
		}
		if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
			return err
		}
	}
	return nil
}

// startSupplier joins a supplier to the standard input and output of a daemon that has yet to start.
func startSupplier(daemon *exec.Cmd) error {
	supplier := exec.Command(daemon.Path, SupplierCommand) //nolint:noctx // It outlives this program.
	supplier.Env, supplier.Stderr, supplier.SysProcAttr = daemon.Env, daemon.Stderr, &syscall.SysProcAttr{Setsid: true}
	requests, requestsErr := supplier.StdinPipe()
	answers, answersErr := supplier.StdoutPipe()
	daemon.Stdin, daemon.Stdout = answers, requests
	return errors.Join(requestsErr, answersErr, supplier.Start())
}

// askSupplier is the daemon's end. It takes one call at a time.
func askSupplier() site.Supply {
	answers := json.NewDecoder(os.Stdin)
	return func(version string) (string, error) {
		var answer supplied
		if err := errors.Join(json.NewEncoder(os.Stdout).Encode(version), answers.Decode(&answer)); err != nil ||
			answer.Error == "" {
			return answer.Dir, err
		}
		return "", errors.New(answer.Error)
	}
}
