// Command smoke makes a cluster wherever pulumi and kubectl lead, uses it, upgrades it and removes it.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"sigs.k8s.io/yaml"
)

func main() {
	location := flag.String("location", "", "an Azure region that has zones")
	allow := flag.String("allow", "", "a range that has this machine's public address, such as 203.0.113.7/32")
	volumes := flag.Bool("volumes", true, "also claim a volume")
	var overrides []string
	flag.Func("set", "change a setting, as in nodePools.general.size=Standard_D2as_v5", func(text string) error {
		overrides = append(overrides, "--plaintext=lazuli:cluster."+text)
		return nil
	})
	flag.Parse()
	if *location == "" || *allow == "" {
		log.Fatal("usage: make azure-smoke LOCATION=REGION ALLOW=YOUR_ADDRESS/32 [FLAGS=--help]")
	}

	// Pulumi gets the terminal's interrupt too, and winds down by itself. This process stays for the clean-up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	s, err := newStack(ctx, *location, *allow, overrides)
	if err == nil {
		err = errors.Join(s.exercise(ctx, *volumes), s.remove(ctx))
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
	log.Println("passed, and nothing is left")
}

// stack has a project and a backend of its own in dir, which only its owner can read.
type stack struct{ name, dir string }

const settings = `{kubernetesVersion: ` + older + `, protect: false, etcd: {diskSizeGB: 16},
  controlPlane: {count: 3, size: Standard_D2s_v5, zones: [1, 2, 3], osDisk: {sizeGB: 32}},
  nodePools: {general: {count: 2, size: Standard_D2s_v5, zones: [1], osDisk: {sizeGB: 32}}}}`

func newStack(ctx context.Context, location, allow string, overrides []string) (s stack, err error) {
	_, pulumiErr := exec.LookPath("pulumi")
	_, kubectlErr := exec.LookPath("kubectl")
	program, pathErr := filepath.Abs("cmd/program")
	project, projectErr := yaml.Marshal(map[string]string{"name": "lazuli", "runtime": "go", "main": program})
	if err := errors.Join(pulumiErr, kubectlErr, pathErr, projectErr); err != nil {
		return s, err
	}
	s.name = "smoke-" + strings.ToLower(rand.Text()[:6])
	if s.dir, err = os.MkdirTemp("", "lazuli-smoke"); err != nil {
		return s, err
	}
	err = errors.Join(s.write("Pulumi.yaml", string(project)),
		s.write("Pulumi."+s.name+".yaml", "config:\n  lazuli:cluster: "+strings.ReplaceAll(settings, "\n", "")+"\n"))
	if err == nil {
		err = s.pulumi(ctx, "stack", "init", s.name)
	}
	if err == nil {
		err = s.pulumi(ctx, append([]string{
			"config", "set-all", "--path",
			"--plaintext=azure-native:location=" + location,
			"--plaintext=lazuli:cluster.api.allowedCIDRs[0]=" + allow,
		}, overrides...)...)
	}
	if err != nil {
		return s, errors.Join(err, os.RemoveAll(s.dir))
	}
	log.Printf("the cluster is %s. If this is killed, remove it with: %s", s.name, s.byHand())
	return s, nil
}

func (s stack) write(name, content string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600)
}

func (s stack) byHand() string {
	return fmt.Sprintf(
		"PULUMI_BACKEND_URL=file://%[1]s PULUMI_CONFIG_PASSPHRASE= pulumi destroy --cwd %[1]s --stack %s", s.dir, s.name)
}

// remove keeps the state if anything is left.
func (s stack) remove(ctx context.Context) error {
	log.Println("step: destroy")
	if err := s.pulumi(ctx, "destroy", "--yes", "--skip-preview"); err != nil {
		return fmt.Errorf("resources are left, and cost money; run %s: %w", s.byHand(), err)
	}
	return os.RemoveAll(s.dir)
}

// command is never cut short, which would leave resources that the state does not know.
func (s stack) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.WithoutCancel(ctx), program, args...)
	command.Dir, command.Stderr = s.dir, os.Stderr
	command.Env = append(os.Environ(), "PULUMI_BACKEND_URL=file://"+s.dir, "PULUMI_CONFIG_PASSPHRASE=",
		"KUBECONFIG="+filepath.Join(s.dir, "kubeconfig"))
	return command
}

func (s stack) pulumi(ctx context.Context, args ...string) error {
	command := s.command(ctx, "pulumi", append([]string{"--non-interactive"}, args...)...)
	command.Stdout = os.Stdout
	return command.Run()
}

func (s stack) kubectl(ctx context.Context, args ...string) (string, error) {
	output, err := s.command(ctx, "kubectl", args...).Output()
	return strings.TrimSpace(string(output)), err
}
