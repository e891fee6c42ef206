package cli

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/daemon"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/toolcache"
)

// passphrase guards nothing: it is fixed so that the sandbox's stack file can be committed.
const passphrase = "sandbox"

func runningState(h home.Home) (home.State, error) {
	if !daemon.IsRunning(h) {
		return home.State{}, home.ErrNotRunning
	}
	return h.State()
}

// inside prepares a command to run against the sandbox: in its network, with its own Pulumi home,
// backend and plugins, and with none of the caller's credentials or proxies.
func inside(ctx context.Context, h home.Home, args ...string) (*exec.Cmd, error) {
	state, err := runningState(h)
	if err != nil {
		return nil, err
	}
	proxy, err := os.ReadFile(h.Proxy())
	if err != nil {
		return nil, err
	}
	// env looks the program up on the new path.
	args = append([]string{"env", "--"}, args...)
	if state.HasMachines() {
		args = append([]string{"nsenter", "--target", strconv.Itoa(state.PID), "--net"}, args...)
	}
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "ARM_") ||
			strings.HasPrefix(name, "AZURE_") ||
			name == "PULUMI_ACCESS_TOKEN" || name == "PULUMI_CONFIG_PASSPHRASE_FILE" ||
			name == "PULUMI_IGNORE_AMBIENT_PLUGINS"
	})
	command.Env = slices.Concat(command.Env, toolcache.GoEnvironment, []string{
		home.Variable + "=" + string(h),
		"PATH=" + h.Path("bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"KUBECONFIG=" + h.Path("kubeconfig"),
		"KUBECACHEDIR=" + h.Path("kube-cache"),
		"PULUMI_HOME=" + h.Path("pulumi"),
		"PULUMI_BACKEND_URL=file://" + h.Path("backend"),
		"PULUMI_CONFIG_PASSPHRASE=" + passphrase,
		// The SDK's default chain would try the link-local metadata address.
		"AZURE_TOKEN_CREDENTIALS=AzureCLICredential",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"SSL_CERT_FILE=" + h.PublicCAs(), "CURL_CA_BUNDLE=" + h.PublicCAs(), "HTTPS_PROXY=" + string(proxy),
	})
	// Without a network of the sandbox's own, the proxy must also refuse addresses: the Kubernetes provider calls the
	// cluster's whenever it starts.
	if state.HasMachines() {
		command.Env = append(command.Env, "NO_PROXY=0.0.0.0/1,128.0.0.0/1") // curl does not take /0.
	} else {
		command.Env = append(command.Env, "HTTP_PROXY="+string(proxy))
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command, nil
}

// become replaces this process, so that signals and the exit code are the command's own.
func become(command *exec.Cmd) error {
	if command.Err != nil {
		return command.Err
	}
	return syscall.Exec(command.Path, command.Args, command.Environ())
}

func execCommand(h home.Home) *cobra.Command {
	command := &cobra.Command{
		Use:     "exec -- COMMAND...",
		Short:   "Run pulumi, kubectl or a program of your own against the sandbox",
		Args:    cobra.MinimumNArgs(1),
		Example: "  lazuli-sandbox exec -- kubectl get nodes",
		RunE: func(command *cobra.Command, args []string) error {
			prepared, err := inside(command.Context(), h, args...)
			if err != nil {
				return err
			}
			return become(prepared)
		},
	}
	command.Flags().SetInterspersed(false)
	return command
}

func shellCommand(h home.Home) *cobra.Command {
	return &cobra.Command{
		Use:     "shell VM [-- COMMAND...]",
		Short:   "Run a command, or a shell, as root on a machine",
		Args:    cobra.MinimumNArgs(1),
		Example: "  lazuli-sandbox shell sandbox-cp-0 -- journalctl -u kubelet",
		RunE: func(command *cobra.Command, args []string) error {
			state, err := runningState(h)
			if err != nil {
				return err
			}
			pid, err := control(command.Context(), h, "GET", "/machines/"+url.PathEscape(args[0])+"/pid", nil)
			if err != nil {
				return err
			}
			if len(args) == 1 {
				args = append(args, "bash")
			}
			// The machine's process has its number in the daemon's PID namespace, so that is entered first.
			return become(exec.CommandContext(command.Context(), "nsenter", slices.Concat([]string{
				"--target",
				strconv.Itoa(state.PID), "--pid", "--mount", "nsenter", "--target",
				strings.TrimSpace(string(pid)), "--all",
				"/usr/bin/env", "-i", "HOME=/root",
				"TERM=" + os.Getenv("TERM"), "PATH=/usr/local/bin:/usr/sbin:/usr/bin",
			}, args[1:])...))
		},
	}
}
