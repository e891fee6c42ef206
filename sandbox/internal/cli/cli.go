// Package cli is the lazuli-sandbox command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/daemon"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/plugin"
)

// Main runs the command, or the Pulumi plugin that it was started as, and returns the exit code.
func Main() int {
	err := run()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok &&
		err == error(failed) { //nolint:errorlint // A wrapped one has more to say.
		return max(1, failed.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return 0
}

func run() error {
	if serve := plugin.Programs[filepath.Base(os.Args[0])]; serve != nil {
		return serve(os.Args[len(os.Args)-1])
	}
	if err := daemon.MachineInit(os.Args[1:]); err != nil {
		return err
	}
	h, err := home.Find()
	if err != nil {
		return err
	}
	if filepath.Base(os.Args[0]) == daemon.AzureCLI {
		return actAsAzureCLI(h, os.Args[1:])
	}
	root := &cobra.Command{
		Use:           "lazuli-sandbox",
		Short:         "A local stand-in for Azure that boots real clusters",
		SilenceUsage:  true,
		SilenceErrors: true,
		Long: "A local stand-in for Azure that boots real clusters.\n\nIts state is in " + string(h) +
			"; set " + home.Variable + " for another folder.",
	}
	root.AddCommand(startCommand(h), upCommand(h), pulumiCommand(h), loadCommand(h), execCommand(h), shellCommand(h),
		armCommand(h), faultCommand(h), imageCommand(h), subscriptionCommand(h), statusCommand(h),
		&cobra.Command{
			Use:   "stop",
			Short: "End the sandbox and delete everything in it",
			Args:  cobra.NoArgs,
			RunE:  func(*cobra.Command, []string) error { return daemon.Stop(h) },
		},
		&cobra.Command{
			Use:    daemon.Command,
			Hidden: true,
			RunE:   func(command *cobra.Command, _ []string) error { return daemon.Serve(command.Context(), h) },
		},
		&cobra.Command{
			Use:    daemon.SupplierCommand,
			Hidden: true,
			RunE:   func(command *cobra.Command, _ []string) error { return daemon.Supply(command.Context(), h) },
		},
	)
	return root.ExecuteContext(context.Background())
}

func startCommand(h home.Home) *cobra.Command {
	var options daemon.Options
	var versions []string
	command := &cobra.Command{
		Use:   "start",
		Short: "Install what is missing and start the sandbox",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			err := daemon.Start(command.Context(), h, options, command.ErrOrStderr())
			for _, version := range versions {
				if err == nil {
					_, err = daemon.GetKubernetes(command.Context(), h, version, command.ErrOrStderr())
				}
			}
			return err
		},
	}
	command.Flags().BoolVar(&options.NoMachines, "no-machines", false,
		"boot nothing and run no gate; needs neither root nor Linux")
	command.Flags().StringSliceVar(&versions, "kubernetes", nil,
		"get these versions now, rather than while a machine waits for its download")
	command.Flags().BoolVar(&options.Suite, "suite", false,
		"also get Kubernetes' own tests, as e2e.test and ginkgo, and their images")
	command.Flags().BoolVar(&options.Cilium, "cilium", false,
		"also build Cilium's images, and link its chart as bin/cilium-chart in the sandbox's folder")
	command.Flags().StringVar(&options.OwnKernel, "own-kernel", "",
		"run the machines whose names match this pattern under QEMU, slowly, with a kernel of their own")
	command.MarkFlagsMutuallyExclusive("no-machines", "own-kernel")
	command.MarkFlagsMutuallyExclusive("no-machines", "kubernetes")
	command.MarkFlagsMutuallyExclusive("no-machines", "suite")
	command.MarkFlagsMutuallyExclusive("no-machines", "cilium")
	return command
}
