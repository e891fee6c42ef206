// Package cli is the lazuli command.
package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/internal/stackfile"
)

// New returns the root command.
func New() *cobra.Command {
	root := &cobra.Command{Use: "lazuli", Short: "Self-managed Kubernetes on Azure, with Pulumi", SilenceUsage: true}
	root.AddCommand(&cobra.Command{
		Use:     "validate FILE",
		Short:   "Check a stack file offline",
		Example: "  lazuli validate stacks/Pulumi.prod.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			content, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			if err := stackfile.Check(args[0], content); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), "valid")
			return err
		},
	})
	return root
}
