package subscription

import (
	"context"
	"fmt"
	"time"
)

// LongestCommand is how long Azure lets a Run Command take.
const LongestCommand = 90 * time.Minute

// DeleteRunCommands deletes those of a VM whose names match, one at a time, and waits until they are gone.
func (c Client) DeleteRunCommands(ctx context.Context, group, vm string, matches func(name string) bool) error {
	path := "virtualMachines/" + vm + "/runCommands"
	commands, err := list[struct{ Name string }](ctx, c,
		"/resourceGroups/"+group+"/providers/Microsoft.Compute/"+path+computeVersion)
	if isNotFound(err) {
		return nil
	}
	for _, command := range commands {
		if !matches(command.Name) {
			continue
		}
		if err := c.delete(ctx, c.computeURL(group, path+"/"+command.Name)+computeVersion); err != nil {
			return fmt.Errorf("delete the Run Command %s from %s: %w", command.Name, vm, err)
		}
	}
	return err
}
