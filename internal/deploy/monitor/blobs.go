package monitor

// ReadBlob returns nothing for a blob or a state store that does not exist, and offline.
func (m *Monitor) ReadBlob(container, name string) ([]byte, error) {
	return m.blobs.Read(container, name)
}
