package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/lazuli-k8s/lazuli/internal/cli/operate"
)

func volumesCommand() *cobra.Command {
	command, source := stackCommand("volumes", "List the disks and snapshots of volumes, with the deleted ones",
		"A deleted one stays for volumes.keepDeleted. An unclaimed one, which the cluster does not know, "+
			"stays until you delete it.")
	format := addFormat(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		volumes, err := on(command, source, "Listing the volumes", operate.Cluster.Volumes)
		if err != nil {
			return err
		}
		rows := [][]string{{"OWNER", "KIND", "STATE", "SIZE", "ZONE", "NAME"}}
		for _, volume := range volumes {
			state := volume.State
			if !volume.Deleted.IsZero() {
				state += " " + duration.HumanDuration(time.Since(volume.Deleted)) + " ago"
			}
			rows = append(rows, []string{
				cmp.Or(volume.Owner, "?"), volume.Kind, state, fmt.Sprint(volume.SizeGB, " GB"),
				cmp.Or(volume.Zone, "-"), volume.Name,
			})
		}
		return show(command, format, map[string][]operate.Volume{"volumes": volumes}, table(rows))
	}
	return command
}
