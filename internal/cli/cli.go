// Package cli is the lazuli command.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// The exit codes.
const (
	succeeded = iota
	failed
	misused
	unwell
)

const about = `Self-managed Kubernetes on Azure, with Pulumi.

Exit codes: 0 for success, 1 for a failure or an invalid file, 2 for a wrong
use of the command, 3 if status finds a problem.`

// errUnwell ends a command that has said what is wrong.
var errUnwell = errors.New("the cluster has problems")

// Run runs the command that args name, and returns its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	understood := false
	root := &cobra.Command{
		Use:              "lazuli",
		Long:             about,
		SilenceUsage:     true,
		SilenceErrors:    true,
		Version:          "(devel)",
		PersistentPreRun: func(*cobra.Command, []string) { understood = true },
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		root.Version = build.Main.Version
	}
	root.AddGroup(&cobra.Group{
		ID:    fileGroup,
		Title: "For a stack file, without Azure:",
	}, &cobra.Group{ID: stackGroup, Title: "For a deployed stack:"})
	root.AddCommand(initCommand(root.Version), validateCommand(), planCommand(), diffCommand(), statusCommand(),
		kubeconfigCommand(), logsCommand(), backupCommand(), backupsCommand(), volumesCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return succeeded
	case errors.Is(err, errUnwell):
		return unwell
	case !understood:
		fmt.Fprintf(stderr, "error: %s\nSee %s --help\n", strings.TrimSpace(err.Error()), command.CommandPath())
		return misused
	}
	fmt.Fprintln(stderr, "error:", err)
	return failed
}

// choice is a flag that takes one of some words.
type choice struct {
	chosen string
	words  []string
}

func (c *choice) String() string { return c.chosen }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(word string) error {
	if c.chosen = strings.ToLower(word); !slices.Contains(c.words, c.chosen) {
		return errors.New("use one of " + strings.Join(c.words, ", "))
	}
	return nil
}

func addChoice(command *cobra.Command, name, fallback string, words ...string) *choice {
	flag := &choice{fallback, words}
	command.Flags().Var(flag, name, "one of "+strings.Join(words, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name,
		cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	return flag
}

const textFormat, jsonFormat = "text", "json"

func addFormat(command *cobra.Command, others ...string) *choice {
	return addChoice(command, "format", textFormat, append([]string{textFormat, jsonFormat}, others...)...)
}

// show prints a result as JSON or as the given text.
func show[T any](command *cobra.Command, format *choice, result T, text string) error {
	if format.chosen != jsonFormat {
		_, err := io.WriteString(command.OutOrStdout(), text)
		return err
	}
	printer := json.NewEncoder(command.OutOrStdout())
	printer.SetIndent("", "  ")
	printer.SetEscapeHTML(false)
	return printer.Encode(result)
}

// during says what is being waited for, on a terminal alone, and takes that back afterwards.
func during[T any](command *cobra.Command, what string, work func(context.Context) (T, error)) (T, error) {
	if file, ok := command.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(file, what+"...")
		defer fmt.Fprint(file, "\r\x1b[K")
	}
	return work(command.Context())
}
