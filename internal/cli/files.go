package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/cli/plan"
	"github.com/lazuli-k8s/lazuli/internal/deploy/advice"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
)

const fileGroup = "file"

func fileCommand(name, short string) *cobra.Command {
	return &cobra.Command{
		Use:               name + " FILE",
		Short:             short,
		GroupID:           fileGroup,
		Args:              cobra.ExactArgs(1),
		Example:           "  lazuli " + name + " stacks/Pulumi.prod.yaml",
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
	}
}

type problem struct {
	Path   string `json:"path"`
	Value  string `json:"value"`
	Remedy string `json:"remedy"`
}

type verdict struct {
	Valid    bool      `json:"valid"`
	Problems []problem `json:"problems"`
}

func validateCommand() *cobra.Command {
	command := fileCommand("validate", "Check a stack file, and list every problem")
	format := addFormat(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := stackfile.Read(args[0])
		if err != nil {
			return err
		}
		problems, unchecked := file.Check()
		for _, secret := range unchecked {
			command.PrintErrf("warning: %s is secret, and so is not checked\n", secret.Path)
		}
		if len(problems) == 0 {
			advise(command, file.WithoutSecrets())
		}
		result, text := verdict{Valid: len(problems) == 0, Problems: []problem{}}, "valid\n"
		for _, found := range problems {
			result.Problems, text = append(result.Problems, problem(found)), ""
		}
		if err := show(command, format, result, text); err != nil {
			return err
		}
		return inFile(args[0], problems)
	}
	return command
}

func advise(command *cobra.Command, file stackfile.File) {
	settings, _ := file.Settings() // The caller has checked them.
	for _, warning := range advice.On(settings, file.Config[stackfile.LocationKey], time.Now()) {
		command.PrintErrln("warning:", warning)
	}
}

// readValid reads a stack file that has no problems, with stand-ins for its secrets.
func readValid(command *cobra.Command, path string, read func(string) (stackfile.File, error)) (stackfile.File, error) {
	file, err := read(path)
	if err != nil {
		return file, err
	}
	problems, unchecked := file.Check()
	if len(problems) > 0 {
		return file, inFile(path, problems)
	}
	for _, secret := range unchecked {
		command.PrintErrf("warning: %s is secret, so an example stands in for it\n", secret.Path)
	}
	file = file.WithoutSecrets()
	_, problems = file.Settings()
	for i := range problems {
		problems[i].Remedy = "nothing can stand in for a secret that this rests on; use pulumi preview"
	}
	return file, inFile(path, problems)
}

func inFile(path string, problems spec.Problems) error {
	if len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", path, problems)
}

func planCommand() *cobra.Command {
	const mermaidFormat = "mermaid"
	command := fileCommand("plan", "Show what a first pulumi up would create")
	format := addFormat(command, mermaidFormat)
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := readValid(command, args[0], stackfile.Read)
		if err != nil {
			return err
		}
		planned, err := plan.Of(command.Context(), file, command.ErrOrStderr())
		if err != nil {
			return err
		}
		if format.chosen == mermaidFormat {
			return show(command, format, planned, planned.Mermaid())
		}
		return show(command, format, planned, planned.Text())
	}
	return command
}
