package cli

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"
	"golang.org/x/mod/semver"

	"github.com/lazuli-k8s/lazuli/internal/cli/project"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
)

func initCommand(version string) *cobra.Command {
	command := &cobra.Command{
		Use:     "init DIR",
		Short:   "Write a small Pulumi project that imports Lazuli, and fetch its Go modules",
		GroupID: fileGroup,
		Args:    cobra.ExactArgs(1),
		Example: "  lazuli init --location northeurope --allow 198.51.100.7/32 platform",
	}
	var wanted project.Project
	// A build from a checkout has no version that Go could fetch.
	if semver.IsValid(version) && semver.Build(version) == "" {
		wanted.Version = version
	}
	flags := command.Flags()
	flags.StringVar(&wanted.Stack, "stack", "dev", "the stack's name, which is also the cluster's")
	flags.StringVar(&wanted.Location, "location", "swedencentral", "the Azure region")
	flags.StringSliceVar(&wanted.AllowedCIDRs, "allow", []string{"203.0.113.0/24"},
		"a CIDR that may reach the API; the default is an example, which no machine on the internet has")
	command.RunE = func(command *cobra.Command, args []string) error {
		wanted.Dir = args[0]
		if err := wanted.Write(); err != nil {
			return err
		}
		if file, err := stackfile.Read(wanted.StackFile()); err == nil {
			advise(command, file)
		}
		if !flags.Changed("allow") {
			command.PrintErrf("warning: before you deploy to Azure, put your public address in api.allowedCIDRs of %s\n",
				wanted.StackFile())
		}
		// Unlike go mod tidy, this leaves out what only the dependencies' own tests import.
		get := exec.CommandContext(command.Context(), "go", "get", ".")
		get.Dir = wanted.Dir
		if output, err := during(command, "Fetching Go modules", func(context.Context) ([]byte, error) {
			return get.CombinedOutput()
		}); err != nil {
			command.PrintErrf("warning: the project's Go modules are not fetched, so run go mod tidy in it: %v\n%s", err, output)
		}
		_, err := fmt.Fprintf(command.OutOrStdout(), "Wrote a project to %s. In that folder:\n"+
			"  To rehearse it on this machine: lazuli-sandbox up\n"+
			"  To deploy it to Azure:          pulumi stack init %s && pulumi up\n"+
			"On Azure it takes %s, which a new subscription may have to ask for.\n", wanted.Dir, wanted.Stack, project.Quota)
		return err
	}
	return command
}
