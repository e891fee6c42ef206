package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/daemon"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/toolcache"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

const ownStack = "sandbox"

func upCommand(h home.Home) *cobra.Command {
	var stack string
	command := &cobra.Command{
		Use:   "up",
		Short: "Start the sandbox, deploy one of the repository's stacks and show its nodes",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return up(command.Context(), h, stack) },
	}
	command.Flags().StringVar(&stack, "stack", ownStack, "the stack to rehearse")
	return command
}

func up(ctx context.Context, h home.Home, stack string) error {
	checkout, err := toolcache.Checkout()
	if err != nil {
		return err
	}
	settings, err := os.ReadFile(filepath.Join(checkout, "stacks", "Pulumi."+stack+".yaml"))
	if err != nil {
		return fmt.Errorf("there is no stack %q: %w", stack, err)
	}
	version, hasPolicy := needsOf(settings)
	if err := daemon.Start(ctx, h, daemon.Options{NetworkPolicy: hasPolicy}, os.Stderr); err != nil {
		return err
	}
	// The program explains what is wrong with a file in which this finds no version.
	if version != "" {
		if _, err := daemon.GetKubernetes(ctx, h, version, os.Stderr); err != nil {
			return fmt.Errorf("kubernetesVersion: %w", err)
		}
	}
	// Inside the sandbox Go could not download modules.
	fmt.Fprintln(os.Stderr, "Building the program and the node agent, which takes about five minutes the first time")
	build := exec.CommandContext(ctx, "go", "build", "./stacks", "./internal/node/agent")
	build.Dir, build.Env, build.Stderr = checkout, append(os.Environ(), toolcache.GoEnvironment...), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}

	project := checkout
	if stack != ownStack {
		if project, err = rehearsalProject(h, checkout, stack, settings); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "Rehearsing a copy of the stack in", project)
	}
	return deploy(ctx, h, project, stack)
}

func needsOf(settings []byte) (kubernetes string, networkPolicy bool) {
	var file struct {
		Config struct {
			Cluster struct {
				Version string `yaml:"kubernetesVersion"`
				Network struct{ Policy string }
			} `yaml:"lazuli:cluster"`
		}
	}
	_ = yaml.Unmarshal(settings, &file) // The version then stays empty.
	return file.Config.Cluster.Version, strings.EqualFold(file.Config.Cluster.Network.Policy, "true")
}

func deploy(ctx context.Context, h home.Home, project, stack string) error {
	var kubeconfig bytes.Buffer
	run := func(output io.Writer, args ...string) error {
		command, err := inside(ctx, h, args...)
		if err != nil {
			return err
		}
		command.Dir, command.Stdout = project, output
		return command.Run()
	}
	if err := run(os.Stdout, "pulumi", "stack", "select", "--create", stack); err != nil {
		return err
	}
	if err := run(os.Stdout, "pulumi", "up", "--yes", "--skip-preview"); err != nil {
		return err
	}
	if err := run(&kubeconfig, "pulumi", "stack", "output", "kubeconfig", "--show-secrets"); err != nil {
		return err
	}
	if err := os.WriteFile(h.Path("kubeconfig"), kubeconfig.Bytes(), 0o600); err != nil {
		return err
	}
	if err := run(os.Stdout, "kubectl", "get", "nodes", "--label-columns",
		"topology.kubernetes.io/zone,lazuli.io/pool"); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr,
		"\nUse it with: bin/lazuli-sandbox exec -- kubectl get pods --all-namespaces\nRemove it with: make down")
	return nil
}

// rehearsalProject copies a stack that is meant for Azure, so that the sandbox's passphrase stays out
// of the real file. The copy takes the default runtime, needs nothing of the company's, and lets the deployer in.
func rehearsalProject(h home.Home, checkout, stack string, original []byte) (string, error) {
	var file struct {
		Config map[string]any `yaml:"config"`
	}
	if err := yaml.Unmarshal(original, &file); err != nil {
		return "", err
	}
	if cluster, ok := file.Config["lazuli:cluster"].(map[string]any); ok {
		for _, setting := range []string{"containerRegistryIds", "mirrors", "proxy", "software"} {
			delete(cluster, setting)
		}
		if network, ok := cluster["network"].(map[string]any); ok {
			delete(network, "dnsServers")
		}
		if api, ok := cluster["api"].(map[string]any); ok {
			api["allowedCIDRs"] = []string{world.Deployer.String() + "/32"}
		}
	}
	delete(file.Config, "azure-native:subscriptionId")
	settings, err := yaml.Marshal(file)
	if err != nil {
		return "", err
	}
	dir := h.Path("rehearsal")
	project, err := yaml.Marshal(map[string]string{
		"name":    "lazuli",
		"runtime": "go",
		"main":    filepath.Join(checkout, "cmd", "program"),
	})
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	// Pulumi keeps the stack's salt in its file, and a later run must find the same one.
	path := filepath.Join(dir, "Pulumi."+stack+".yaml")
	previous, _ := os.ReadFile(path)
	settings = append(saltLine.Find(previous), settings...)
	return dir, errors.Join(os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), project, 0o600),
		os.WriteFile(path, settings, 0o600))
}

var saltLine = regexp.MustCompile(`(?m)^encryptionsalt: .*\n`)
