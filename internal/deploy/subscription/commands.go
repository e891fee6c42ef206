package subscription

import (
	"context"
	"fmt"
	"time"
)

// LongestCommand is how long Azure lets a Run Command take.
const LongestCommand = 90 * time.Minute

// RunCommand is a managed one.
type RunCommand struct {
	Name       string
	Properties struct{ ProvisioningState string }
}

// HasFailed is false while it runs.
func (r RunCommand) HasFailed() bool { return r.Properties.ProvisioningState == "Failed" }

// DeleteRunCommands deletes those of a VM that match, one at a time, and waits until they are gone.
func (c Client) DeleteRunCommands(ctx context.Context, group, vm string, matches func(RunCommand) bool) error {
	path := "virtualMachines/" + vm + "/runCommands"
	commands, err := list[RunCommand](ctx, c,
		"/resourceGroups/"+group+"/providers/Microsoft.Compute/"+path+computeVersion)
	if isNotFound(err) {
		return nil
	}
	for _, command := range commands {
		if !matches(command) {
			continue
		}
		if err := c.delete(ctx, c.computeURL(group, path+"/"+command.Name)+computeVersion); err != nil {
			return fmt.Errorf("delete the Run Command %s from %s: %w", command.Name, vm, err)
		}
	}
	return err
}
