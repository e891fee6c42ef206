package monitor

// ClearCommands deletes the Run Commands whose names match from a member's VM.
func (m *Monitor) ClearCommands(member string, matches func(name string) bool) error {
	client, err := m.checks.Client()
	if err != nil {
		return err
	}
	return client.DeleteRunCommands(m.checks.Run.Context(), m.Before.Group, member, matches)
}
