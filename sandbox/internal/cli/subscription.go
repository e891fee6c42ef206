package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

func subscriptionCommand(h home.Home) *cobra.Command {
	var terms cloud.Terms
	command := &cobra.Command{
		Use:   "subscription",
		Short: "Replace the subscription's quotas, policy and roles; with no flag, allow everything",
		Args:  cobra.NoArgs,
		Example: `  lazuli-sandbox subscription --new --quota standardDSv5Family=6
  lazuli-sandbox subscription --require-tag environment`,
		RunE: func(command *cobra.Command, _ []string) error {
			if !slices.Contains([]cloud.DeployerRole{cloud.Owner, cloud.GroupOwner, cloud.Contributor}, terms.Deployer) {
				return fmt.Errorf("--deployer: %q: use owner, group-owner or contributor", terms.Deployer)
			}
			body, err := json.Marshal(terms)
			if err == nil {
				_, err = control(command.Context(), h, http.MethodPut, "/terms", body)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.BoolVar(&terms.IsNew, "new", false, "close West Europe, and allow 10 cores, 3 spot cores, and none of a v5 family")
	flags.StringToIntVar(&terms.Quotas, "quota", nil, "limit cores, lowPriorityCores or a family, as in cores=20")
	flags.StringVar(&terms.RequiredTag, "require-tag", "", "refuse every resource that takes tags and lacks this one")
	flags.StringVar((*string)(&terms.Deployer), "deployer", string(cloud.Owner),
		"the deployer's role: owner, contributor, or group-owner for a contributor who owns every resource group")
	return command
}
