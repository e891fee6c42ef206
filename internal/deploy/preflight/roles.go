package preflight

import (
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

// CheckRoles refuses a new cluster whose roles the deployer could not make, or could not delete again. For one that
// exists it only warns, since few updates change a role, and any may be a repair.
func (c *Checker) CheckRoles(isNew bool) error {
	if engine.IsOffline(c.Run) {
		return nil
	}
	missing, err := c.missingActions()
	if err != nil {
		return c.Warn("whether the deployer may make and delete roles is not checked: " + err.Error())
	}
	if len(missing) == 0 {
		return nil
	}
	problem := spec.Problem{
		Path:  "the deployer",
		Value: c.Caller.ObjectId,
		Remedy: "it lacks " + strings.Join(missing, ", ") + "; give it the role Owner or User Access Administrator on " +
			"the subscription " + c.Caller.SubscriptionId,
	}
	if isNew {
		return spec.Problems{problem}
	}
	return c.Warn(problem.String() + ", or else a destroy fails, as does an update that changes the cluster's roles")
}

func (c *Checker) missingActions() (missing []string, _ error) {
	const provider = "Microsoft.Authorization/"
	client, err := c.Client()
	if err != nil {
		return nil, err
	}
	// One role is assigned on the subscription. And wherever a role is defined, its ID is the subscription's, and Pulumi
	// deletes it by that.
	granted, err := client.Permissions(c.Run.Context())
	for _, action := range []string{
		"roleAssignments/write", "roleAssignments/delete", "roleDefinitions/write", "roleDefinitions/delete",
	} {
		if !granted.Allow(provider + action) {
			missing = append(missing, provider+action)
		}
	}
	return missing, err
}
