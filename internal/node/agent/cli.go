// Package agent is lazuli-node, the program that makes a machine a node and keeps it one.
package agent

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const usage = `usage: lazuli-node COMMAND

  apply  --client-id ID CONFIG_URL   converge this machine to a node config
  settle --client-id ID CONFIG_URL   finish a control plane whose members have all applied it
  roll   --client-id ID ROLLOUT_URL  bring scale sets to their wanted sizes
  backup                             back etcd up now, and print the backup's name
  bridge                             on Windows, make the pods' network; runs before kube-proxy
  mount                              mount a worker's data disks; runs before containerd
  prepare                            restore what a reboot loses; runs before the kubelet
  registry-login                     give the kubelet a password for an Azure container registry
  serve                              look after this node and, on the control plane, the cluster
  supervise SERVICE                  on Windows, run a service and keep its log`

// Run runs the command that args name.
func Run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New(usage)
	}
	s := system{host.Local()}
	if err := loadEnvironment(s.Path(layout.Environment)); err != nil {
		return err
	}
	work, isTask := map[bootscript.Task]taskFunc{
		bootscript.Apply:  apply,
		bootscript.Settle: settle,
		bootscript.Roll:   roll,
	}[bootscript.Task(args[0])]
	// A task has the proxy and the CAs of its own config, from the boot script.
	var installed nodeconfig.Config
	if !isTask {
		installed, _ = s.readConfig(layout.Config) // A command that needs it says what is wrong.
	}
	if err := switchOutbound(nodeconfig.Config{}, installed); err != nil {
		return err
	}
	switch args[0] {
	case render.RegistryLogin:
		return s.logInToRegistry(ctx)
	case "backup":
		return s.backUpNow(ctx)
	case "bridge":
		return s.bridge(ctx)
	case "supervise":
		return s.supervise(ctx, args[len(args)-1])
	case "mount":
		return s.mountDataDisks(ctx)
	case "prepare":
		return s.prepare(ctx)
	case "serve":
		return s.serve(ctx)
	}

	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	clientID := flags.String("client-id", "", "the managed identity to sign in as")
	report := flags.String("report", "", "do the work in this process, and write a failure to this file")
	if !isTask || flags.Parse(args[1:]) != nil || flags.NArg() != 1 || *clientID == "" {
		return errors.New(usage)
	}
	job := task{system: s, name: args[0], work: work, clientID: *clientID, url: flags.Arg(0)}
	// Nothing on Windows is a gate, whose work would have to outlive it.
	if *report == "" && runtime.GOOS != "windows" {
		return job.runInUnit(ctx)
	}
	err := job.runHere(ctx)
	if err != nil && *report != "" {
		return errors.Join(err, os.WriteFile(*report, []byte(err.Error()), 0o600))
	}
	return err
}

// loadEnvironment takes on the machine image's settings, if it has any.
func loadEnvironment(path string) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		name, value, found := strings.Cut(line, "=")
		if !found || os.Setenv(name, strings.Trim(value, `"'`)) != nil {
			return fmt.Errorf("%s: %q: write NAME=value", path, line)
		}
	}
	return nil
}
