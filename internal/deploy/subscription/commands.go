package subscription

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// LongestCommand is how long Azure lets a Run Command take.
const LongestCommand = 90 * time.Minute

// Command is a managed Run Command.
type Command struct{ Group, VM, Name, Location, Script string }

// StartCommand returns the address of its operation, which fails if the script does.
func (c Client) StartCommand(ctx context.Context, command Command) (operation string, err error) {
	var body struct {
		Location   string `json:"location"`
		Properties struct {
			Source struct {
				Script string `json:"script"`
			} `json:"source"`
			Timeout       int  `json:"timeoutInSeconds"`
			ReportFailure bool `json:"treatFailureAsDeploymentFailure"`
		} `json:"properties"`
	}
	body.Location, body.Properties.Source.Script = command.Location, command.Script
	body.Properties.Timeout, body.Properties.ReportFailure = int(LongestCommand.Seconds()), true
	content, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	address := c.computeURL(command.Group, "virtualMachines/"+command.VM+"/runCommands/"+command.Name) + computeVersion
	err = c.call(ctx, http.MethodPut, address, content, func(response *http.Response) error {
		if operation = response.Header.Get("Azure-AsyncOperation"); operation == "" {
			return retry.Stop(errors.New("the reply to a new Run Command names no operation"))
		}
		return nil
	})
	return operation, err
}

// CheckOperation returns the error of one that has ended and failed.
func (c Client) CheckOperation(ctx context.Context, operation string) (hasEnded bool, err error) {
	var state struct {
		Status string
		Error  json.RawMessage
	}
	if err := c.get(ctx, operation, &state); err != nil {
		return false, err
	}
	if state.Status == "Failed" || state.Status == "Canceled" {
		return true, fmt.Errorf("%s: %s", state.Status, state.Error)
	}
	return state.Status == "Succeeded", nil
}

// DeleteRunCommands deletes those of a VM whose names match, one at a time, and waits until they are gone.
func (c Client) DeleteRunCommands(ctx context.Context, group, vm string, matches func(name string) bool) error {
	path := "virtualMachines/" + vm + "/runCommands"
	commands, err := list[struct{ Name string }](ctx, c,
		"/resourceGroups/"+group+"/providers/Microsoft.Compute/"+path+computeVersion)
	for _, command := range commands {
		if err != nil || !matches(command.Name) {
			continue
		}
		address := c.computeURL(group, path+"/"+command.Name) + computeVersion
		if err = c.call(ctx, http.MethodDelete, address, nil, ignoreReply); err == nil {
			err = c.awaitGone(ctx, address)
		}
	}
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

func (c Client) awaitGone(ctx context.Context, address string) error {
	// Compute allows few reads of a VM.
	return retry.Every(ctx, 10*time.Second, 15*time.Minute, func() error {
		err := c.call(ctx, http.MethodGet, address, nil, ignoreReply)
		if errors.Is(err, errNotFound) {
			return nil
		}
		return cmp.Or(err, errors.New("a former Run Command is still being deleted"))
	})
}

func ignoreReply(*http.Response) error { return nil }
