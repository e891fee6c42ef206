package monitor

import (
	"cmp"
	"errors"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// ClearCommands deletes the Run Commands whose names match from a member's VM.
func (m *Monitor) ClearCommands(member string, matches func(name string) bool) error {
	client, err := m.checks.Client()
	if err != nil {
		return err
	}
	return client.DeleteRunCommands(m.checks.Run.Context(), m.Before.Group, member, matches)
}

// RunCommand runs a task of the whole cluster where Pulumi can register no gate, and waits for it.
func (m *Monitor) RunCommand(command subscription.Command) error {
	ctx := m.checks.Run.Context()
	client, err := m.checks.Client()
	if err != nil {
		return err
	}
	operation, err := client.StartCommand(ctx, command)
	if err != nil {
		return err
	}
	var failure error
	err = retry.Every(ctx, 10*time.Second, subscription.LongestCommand+5*time.Minute, func() error {
		client, err := m.checks.Client()
		if err != nil {
			return err
		}
		hasEnded, err := client.CheckOperation(ctx, operation)
		if !hasEnded && !errors.Is(err, subscription.ErrSignedOut) {
			return cmp.Or(err, errors.New("the Run Command "+command.Name+" has not ended"))
		}
		failure = err
		return nil
	})
	if failure == nil {
		return err
	}
	if text := describeFailure(failure.Error(), false); text != "" {
		return errors.New(text)
	}
	return failure
}
