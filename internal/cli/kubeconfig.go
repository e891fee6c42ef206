package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/internal/cli/operate"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

func kubeconfigCommand() *cobra.Command {
	command, source := stackCommand("kubeconfig", "Print the cluster's kubeconfig",
		"Without --user or --as it is an administrator's, so keep it as you would a key.")
	command.Example = "  (umask 077; lazuli kubeconfig --stack prod > kubeconfig)\n" +
		"  lazuli kubeconfig --as ada --group developers --for 8h"
	flags, guest := command.Flags(), operate.Guest{}
	forUser := flags.Bool("user", false, "print the one that holds no credential, and signs a person in")
	flags.StringVar(&guest.Name, "as", "", "print a short-lived one for this user, who has no rights until you bind them")
	flags.StringArrayVar(&guest.Groups, "group", nil, "a group of that user; may be repeated")
	lifetime := flags.String("for", "8h", "how long that user's lasts")
	isForGuest := func() bool { return flags.Changed("as") || flags.Changed("group") || flags.Changed("for") }
	command.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		switch {
		case !isForGuest():
			return nil
		case *forUser:
			return errors.New("--user goes with none of --as, --group and --for")
		}
		var err error
		if guest.Lifetime, err = scalar.Duration(*lifetime); err != nil {
			return fmt.Errorf("--for %q: give a time such as 8h or 7d", *lifetime)
		}
		return guest.Check()
	})
	command.RunE = func(command *cobra.Command, _ []string) error {
		cluster, err := source.Read(command.Context(), !*forUser)
		if err != nil {
			return err
		}
		content := []byte(cluster.Kubeconfig)
		switch {
		case *forUser && cluster.UserKubeconfig == "":
			return errors.New("nobody can sign in to this cluster; set api.authentication.jwt")
		case *forUser:
			content = []byte(cluster.UserKubeconfig)
		case isForGuest():
			var expires time.Time
			if content, expires, err = guest.Kubeconfig(command.Context(), content); err != nil {
				return err
			}
			fmt.Fprintln(command.ErrOrStderr(), "It expires", expires.UTC().Format("2006-01-02 15:04 MST")+".")
		}
		_, err = command.OutOrStdout().Write(content)
		return err
	}
	return command
}
