package monitor

import "github.com/lazuli-k8s/lazuli/internal/deploy/subscription"

// ClearCommands deletes the Run Commands that match from a member's VM.
func (m *Monitor) ClearCommands(member string, matches func(subscription.RunCommand) bool) error {
	client, err := m.checks.Client()
	if err != nil {
		return err
	}
	return client.DeleteRunCommands(m.checks.Run.Context(), m.Before.Group, member, matches)
}
