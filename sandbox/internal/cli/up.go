package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/daemon"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/toolcache"
)

const stackUsage = "the stack to rehearse (default: sandbox if the project has that, or else its only one)"

func upCommand(h home.Home) *cobra.Command {
	var stack string
	command := &cobra.Command{
		Use:   "up [DIR]",
		Short: "Start the sandbox, deploy the Pulumi project in this folder or in DIR, and show its nodes",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			found, err := findProject(strings.Join(args, ""), stack)
			if err != nil {
				return err
			}
			return up(command.Context(), h, found)
		},
	}
	command.Flags().StringVar(&stack, "stack", "", stackUsage)
	return command
}

func pulumiCommand(h home.Home) *cobra.Command {
	var stack string
	command := &cobra.Command{
		Use:     "pulumi ARGUMENT...",
		Short:   "Run Pulumi on the rehearsal of the project in this folder, with its settings as they are now",
		Args:    cobra.MinimumNArgs(1),
		Example: "  lazuli-sandbox pulumi preview\n  lazuli-sandbox pulumi destroy --yes",
		RunE: func(command *cobra.Command, args []string) error {
			found, err := findProject("", stack)
			if err != nil {
				return err
			}
			run, err := found.enter(command.Context(), h)
			if err != nil {
				return err
			}
			return run(os.Stdout, append([]string{"pulumi"}, args...)...)
		},
	}
	command.Flags().StringVar(&stack, "stack", "", stackUsage)
	command.Flags().SetInterspersed(false)
	return command
}

func up(ctx context.Context, h home.Home, p project) error {
	if err := daemon.Start(ctx, h, daemon.Options{}, os.Stderr); err != nil {
		return err
	}
	// Without a version in the file, the sandbox gets the one that a machine asks for.
	if version := p.kubernetesVersion(); version != "" {
		if _, err := daemon.GetKubernetes(ctx, h, version, os.Stderr); err != nil {
			return fmt.Errorf("kubernetesVersion: %w", err)
		}
	}
	fmt.Fprintln(os.Stderr, "Building the program and the node agent, which takes about five minutes the first time")
	if err := p.build(ctx); err != nil {
		return err
	}
	run, err := p.enter(ctx, h)
	if err != nil {
		return err
	}
	if err := run(os.Stdout, "pulumi", "up", "--yes", "--skip-preview"); err != nil {
		return err
	}
	var state bytes.Buffer
	if err := run(&state, "pulumi", "stack", "export", "--show-secrets"); err != nil {
		return err
	}
	kubeconfig, err := kubeconfigIn(state.Bytes())
	if err != nil {
		return err
	}
	if err := os.WriteFile(h.Path("kubeconfig"), []byte(kubeconfig), 0o600); err != nil {
		return err
	}
	if err := run(os.Stdout, "kubectl", "get", "nodes", "--label-columns",
		"topology.kubernetes.io/zone,lazuli.io/pool"); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\nUse it with: %[1]s exec -- kubectl get pods --all-namespaces\nRemove it with: %[1]s stop\n",
		os.Args[0])
	return nil
}

// build also downloads the modules, which Go could not do inside the sandbox.
func (p project) build(ctx context.Context) error {
	env := append(os.Environ(), toolcache.GoEnvironment...)
	goIn := func(dir string, args ...string) (string, error) {
		command := exec.CommandContext(ctx, "go", args...)
		command.Dir, command.Env, command.Stderr = dir, env, os.Stderr
		output, err := command.Output()
		return strings.TrimSpace(string(output)), err
	}
	if _, err := goIn(p.programDir(), "build", "-ldflags=-s -w", "-o", os.DevNull, "."); err != nil {
		return fmt.Errorf("build the program in %s: %w", p.programDir(), err)
	}
	library, err := goIn(p.programDir(), "list", "-m", "-f={{.Dir}}", "github.com/lazuli-k8s/lazuli")
	if err != nil {
		return fmt.Errorf("find Lazuli among the program's modules: %w", err)
	}
	// The agent is built in the library's own module, outside any workspace, and needs other modules on each platform.
	env = append(env, "GOWORK=off")
	if _, err := goIn(library, "mod", "download"); err != nil {
		return fmt.Errorf("download the node agent's modules: %w", err)
	}
	if _, err := goIn(library, "list", "-export", "./cmd/lazuli-node"); err != nil {
		return fmt.Errorf("compile the node agent: %w", err)
	}
	return nil
}

// runner runs a command in the sandbox, in the folder of a rehearsal.
type runner func(output io.Writer, args ...string) error

// enter brings the project's rehearsal up to date, and selects its stack.
func (p project) enter(ctx context.Context, h home.Home) (runner, error) {
	if _, err := runningState(h); err != nil {
		return nil, err
	}
	dir, err := p.rehearsal(h)
	if err != nil {
		return nil, err
	}
	run := func(output io.Writer, args ...string) error {
		command, err := inside(ctx, h, args...)
		if err != nil {
			return err
		}
		command.Dir, command.Stdout = dir, output
		return command.Run()
	}
	return run, run(os.Stderr, "pulumi", "stack", "select", "--create", p.stack)
}

// kubeconfigIn takes the first cluster's from a stack's state, so that a program need not export it.
func kubeconfigIn(state []byte) (kubeconfig string, err error) {
	var export struct {
		Deployment struct {
			Resources []struct {
				Type    string
				Outputs json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(state, &export); err != nil {
		return "", err
	}
	for _, resource := range export.Deployment.Resources {
		if resource.Type == "lazuli:index:ControlPlane" {
			var outputs struct{ Kubeconfig struct{ Plaintext string } }
			if err := json.Unmarshal(resource.Outputs, &outputs); err != nil {
				return "", err
			}
			err = json.Unmarshal([]byte(outputs.Kubeconfig.Plaintext), &kubeconfig)
			return kubeconfig, err
		}
	}
	return "", errors.New("the program has made no cluster")
}
