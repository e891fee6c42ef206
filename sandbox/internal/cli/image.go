package cli

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

func imageCommand(h home.Home) *cobra.Command {
	const withdrawalFlag = "withdraw-in"
	command := &cobra.Command{
		Use:   "image URN",
		Short: "Publish a version of a marketplace image, or withdraw it",
		Args:  cobra.ExactArgs(1),
		Example: `  lazuli-sandbox image Canonical:ubuntu-24_04-lts:server:24.04.202612150
  lazuli-sandbox image Canonical:ubuntu-24_04-lts:server:24.04.202611170 --withdraw-in 0s`,
	}
	notice := command.Flags().Duration(withdrawalFlag, 0, "schedule its withdrawal after this time")
	command.RunE = func(command *cobra.Command, args []string) error {
		version := cloud.ImageVersion{URN: args[0]}
		if command.Flags().Changed(withdrawalFlag) {
			version.WithdrawnAt = time.Now().Add(*notice)
		}
		body, err := json.Marshal(version)
		if err == nil {
			_, err = control(command.Context(), h, http.MethodPut, "/images", body)
		}
		return err
	}
	return command
}
