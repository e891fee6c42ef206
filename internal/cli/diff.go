package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

type difference struct {
	outline.Summary
	Refused  bool      `json:"refused"`
	Problems []problem `json:"problems"`
}

func diffCommand() *cobra.Command {
	command := fileCommand("diff", "Say what going from one stack file to another does to a running cluster")
	command.Use, command.Args = "diff OLD NEW", cobra.ExactArgs(2)
	command.Long = command.Short + ".\n\nIt exits with 1 if the edit would be refused. It cannot see a change to a secret.\n" +
		"A file may also hold the settings alone, as they are under lazuli:cluster."
	command.Example = "  lazuli diff <(git show main:./Pulumi.prod.yaml) Pulumi.prod.yaml"
	format := addFormat(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		was, err := readValid(command, args[0], stackfile.ReadEither)
		if err != nil {
			return err
		}
		now, err := readValid(command, args[1], stackfile.ReadEither)
		problems, isInvalid := errors.AsType[spec.Problems](err)
		if err != nil && !isInvalid {
			return err
		}
		result := difference{Summary: outline.Compare(outline.Outline{}, outline.Outline{}), Problems: []problem{}}
		if !isInvalid {
			advise(command, now)
			result.Summary, problems = compare(was, now)
		}
		text := result.Text()
		for _, warning := range result.Warnings {
			text += "Warning: " + warning + ".\n"
		}
		for _, found := range problems {
			result.Refused, result.Problems, text = true, append(result.Problems, problem(found)), ""
		}
		return cmp.Or(show(command, format, result, text), inFile(args[1], problems))
	}
	return command
}

// compare takes both files for the same stack, whatever they are called.
func compare(oldFile, newFile stackfile.File) (outline.Summary, spec.Problems) {
	newFile.Stack = cmp.Or(newFile.Stack, oldFile.Stack, "cluster")
	oldFile.Stack = newFile.Stack
	was, _ := oldFile.Settings() // Both have been checked.
	now, _ := newFile.Settings()
	now.NodeRelease = cmp.Or(now.NodeRelease, was.NodeRelease) // Unset, it keeps what the cluster has.
	was, now, doubts, problems := onPodNetworks(was, now)
	location := func(file stackfile.File) string { return arm.Location(file.Config[stackfile.LocationKey]) }
	if len(problems) == 0 {
		problems = slices.Concat(outline.CannotChange("location", location(oldFile), location(newFile)),
			outline.Refusals(was, now))
	}
	if len(problems) > 0 {
		return outline.Compare(outline.Outline{}, outline.Outline{}), problems
	}
	summary := outline.Compare(outlineOf(was), outlineOf(now))
	summary.Warnings = append(summary.Warnings, doubts...)
	return summary, nil
}

// onPodNetworks takes the cluster for one that was made from the old file, unless the new one fits only a cluster from before
// the overlay. Only the cluster knows which it is.
func onPodNetworks(was, now spec.Cluster) (_, _ spec.Cluster, doubts []string, problems spec.Problems) {
	var has spec.PodNetwork
	asNew, _ := was.OnPodNetwork(has) // Its defaults have been checked.
	_, err := now.OnPodNetwork(spec.PodNetwork{CNI: asNew.Network.CNI})
	namesFirstRange := was.Network.PodCIDR == "" && now.Network.PodCIDR == health.FirstPodNetwork.PodCIDR
	if was.Network.CNI == "" && (err != nil || namesFirstRange) {
		has = health.FirstPodNetwork
		doubts = []string{"the old file does not name its pod network; a cluster on the overlay refuses this edit"}
	}
	was, wasErr := was.OnPodNetwork(has)
	now, err = now.OnPodNetwork(spec.PodNetwork{CNI: was.Network.CNI, PodCIDR: was.Network.PodCIDR})
	problems, _ = errors.AsType[spec.Problems](cmp.Or(err, wasErr))
	return was, now, doubts, problems
}

func outlineOf(settings spec.Cluster) outline.Outline {
	keys := nodeconfig.Keys{Authorities: nodeconfig.Rotation{To: settings.Rotate.CertificateAuthorities}}
	return outline.Cluster{Settings: settings, Keys: keys}.Whole()
}
