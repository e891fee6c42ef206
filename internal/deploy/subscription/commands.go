package subscription

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// LongestCommand is how long Azure lets a Run Command take.
const LongestCommand = 90 * time.Minute

// DeleteRunCommands deletes those of a VM whose names match, one at a time, and waits until they are gone.
func (c Client) DeleteRunCommands(ctx context.Context, group, vm string, matches func(name string) bool) error {
	path := "virtualMachines/" + vm + "/runCommands"
	commands, err := list[struct{ Name string }](ctx, c,
		"/resourceGroups/"+group+"/providers/Microsoft.Compute/"+path+computeVersion)
	for _, command := range commands {
		if err != nil || !matches(command.Name) {
			continue
		}
		err = c.delete(ctx, c.computeURL(group, path+"/"+command.Name)+computeVersion, "the Run Command "+command.Name)
	}
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

// delete waits until the resource is gone.
func (c Client) delete(ctx context.Context, address, what string) error {
	if err := c.call(ctx, http.MethodDelete, address, nil, ignoreReply); err != nil {
		return err
	}
	// Compute allows few reads of a VM.
	return retry.Every(ctx, 10*time.Second, 15*time.Minute, func() error {
		err := c.call(ctx, http.MethodGet, address, nil, ignoreReply)
		if errors.Is(err, errNotFound) {
			return nil
		}
		return cmp.Or(err, errors.New(what+" is still being deleted"))
	})
}

func ignoreReply(*http.Response) error { return nil }
