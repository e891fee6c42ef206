package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/lazuli-k8s/lazuli/internal/cli/operate"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

func statusCommand() *cobra.Command {
	command, source := stackCommand("status", "Show the nodes, etcd, the last backup and the certificates",
		"All but the nodes' readiness comes from Azure, so it also works with the API down or out of reach.")
	format := addFormat(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		status, err := on(command, source, "Asking Azure and the API",
			func(cluster operate.Cluster, ctx context.Context) (operate.Status, error) {
				withSecrets, _ := source.Read(ctx, true) // The status says so if they cannot be had.
				return cluster.Status(ctx, withSecrets)
			})
		if err == nil {
			err = show(command, format, status, describe(status, time.Now()))
		}
		if err == nil && len(status.Problems) > 0 {
			return errUnwell
		}
		return err
	}
	return command
}

func describe(status operate.Status, now time.Time) string {
	yesNo := map[bool]string{true: "yes", false: "no"}
	rows := [][]string{{"NODE", "POOL", "MACHINE", "READY", "UP TO DATE", "KUBERNETES"}}
	for _, node := range status.Nodes {
		ready := "?"
		if node.Ready != nil {
			ready = yesNo[*node.Ready]
		}
		rows = append(rows, []string{
			node.Name,
			cmp.Or(node.Pool, "(control plane)"),
			node.Machine,
			ready,
			yesNo[node.UpToDate],
			cmp.Or(node.Kubernetes, "?"),
		})
	}

	etcd, up := "no control-plane node reports a quorum", 0
	for _, isUp := range status.Etcd {
		if isUp {
			up++
		}
		etcd = fmt.Sprintf("%d of %d voters are up", up, len(status.Etcd))
	}
	backup, expiry := "none", "not reported"
	if begun, ok := naming.BackupTime(status.LastBackup); ok {
		backup = status.LastBackup + ", " + duration.HumanDuration(now.Sub(begun)) + " ago"
	}
	if !status.CertificatesExpire.IsZero() {
		expiry = "the first expires " + status.CertificatesExpire.UTC().Format("2006-01-02 15:04 MST") +
			", unless it renews itself"
	}
	release := cmp.Or(status.NodeRelease, "none")
	if !status.ImageDate.IsZero() {
		release += "; the control plane's image is " + duration.HumanDuration(now.Sub(status.ImageDate)) + " old"
	}
	text := table(rows) + "\n" + table([][]string{
		{"etcd:", etcd}, {"API:", status.API}, {"Last backup:", backup}, {"Certificates:", expiry},
		{"Node release:", release}, {"Repairs:", cmp.Or(status.Repairs, "none reported")},
	})
	if status.NewerRelease != "" {
		text += "\nNote: " + status.NewerRelease + "\n"
	}
	if status.UnclaimedDisks > 0 {
		text += fmt.Sprintf("\nNote: %d disks or snapshots that the cluster does not know are kept; lazuli volumes lists them\n",
			status.UnclaimedDisks)
	}
	for _, withdrawal := range status.Withdrawals {
		text += "\nWarning: " + withdrawal + "\n"
	}
	for _, rotation := range status.Rotations {
		text += "\nUnder way: " + rotation + "\n"
	}
	if len(status.Problems) > 0 {
		text += "\nProblems:\n"
	}
	for _, problem := range status.Problems {
		text += "  " + problem + "\n"
	}
	return text
}
