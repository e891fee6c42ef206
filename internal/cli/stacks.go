package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/lazuli-k8s/lazuli/internal/cli/operate"
	"github.com/lazuli-k8s/lazuli/internal/contract/summary"
)

const stackGroup = "stack"

func stackCommand(use, short, long string) (*cobra.Command, *summary.Source) {
	command := &cobra.Command{
		Use:               use,
		Short:             short,
		Long:              short + ".\n\n" + long,
		GroupID:           stackGroup,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	source, flags := &summary.Source{}, command.Flags()
	flags.StringVarP(&source.Stack, "stack", "s", "", "the stack (default: the selected one)")
	flags.StringVarP(&source.Dir, "cwd", "C", "", "the folder of the Pulumi project (default: this one)")
	flags.StringVar(&source.Cluster, "cluster", "", "the cluster's name, in a stack that has several")
	cobra.CheckErr(command.MarkFlagDirname("cwd"))
	return command, source
}

// on does work on the source's cluster.
func on[T any](
	command *cobra.Command, source *summary.Source, what string, work func(operate.Cluster, context.Context) (T, error),
) (T, error) {
	return during(command, what, func(ctx context.Context) (none T, err error) {
		wanted, err := source.Read(ctx, false)
		if err == nil && wanted.IsPartlySecret() {
			wanted, err = source.Read(ctx, true)
		}
		if err != nil {
			return none, err
		}
		cluster, err := operate.Open(wanted)
		if err != nil {
			return none, err
		}
		return work(cluster, ctx)
	})
}

func logsCommand() *cobra.Command {
	command, source := stackCommand("logs NODE", "Print the end of a node's log",
		"It goes through Azure's guest agent, so it needs neither SSH nor the API.")
	command.Args, command.Example = cobra.ExactArgs(1), "  lazuli logs prod-cp-0 --log etcd"
	format, name := addFormat(command), addChoice(command, "log", operate.DefaultLog, operate.LogNames()...)
	lines := command.Flags().Uint16P("lines", "n", 100, "how many lines, at most")
	command.ValidArgsFunction = func(
		command *cobra.Command, args []string, _ string,
	) (nodes []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			nodes, _ = on(command, source, "", operate.Cluster.Nodes) // A shell has no place for the error.
		}
		return nodes, cobra.ShellCompDirectiveNoFileComp
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		log, err := on(command, source, "Asking "+args[0],
			func(cluster operate.Cluster, ctx context.Context) (operate.Log, error) {
				return cluster.Log(ctx, args[0], name.chosen, int(*lines))
			})
		if err != nil {
			return err
		}
		if !log.Whole {
			command.PrintErrf("warning: Azure carries only the last %d lines\n", len(log.Lines))
		}
		return show(command, format, log, strings.Join(append(log.Lines, ""), "\n"))
	}
	return command
}

func backupCommand() *cobra.Command {
	command, source := stackCommand("backup", "Back etcd up now, and print the backup's name",
		"It is kept as long as a scheduled one.")
	format := addFormat(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		name, err := on(command, source, "Backing up", operate.Cluster.BackUp)
		if err != nil {
			return err
		}
		return show(command, format, map[string]string{"name": name}, name+"\n")
	}
	return command
}

func backupsCommand() *cobra.Command {
	command, source := stackCommand("backups", "List etcd's backups, oldest first",
		"To restore one, set etcd.restoreFrom.backup to its name and run pulumi up.")
	format := addFormat(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		backups, err := on(command, source, "Listing the backups", operate.Cluster.Backups)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "AGE", "SIZE", "KUBERNETES"}}
		for _, backup := range backups {
			rows = append(rows, []string{
				backup.Name,
				duration.HumanDuration(time.Since(backup.Time)),
				fmt.Sprintf("%.1f MB", float64(backup.Bytes)/1e6),
				backup.Kubernetes,
			})
		}
		return show(command, format, map[string][]operate.Backup{"backups": backups}, table(rows))
	}
	return command
}

func table(rows [][]string) string {
	var text strings.Builder
	aligner := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(aligner, strings.Join(row, "\t"))
	}
	_ = aligner.Flush() // A builder takes all.
	return text.String()
}
