package monitor

import "slices"

// ReadBlob returns nothing for a blob or a state store that does not exist, and offline.
func (m *Monitor) ReadBlob(container, name string) ([]byte, error) {
	return m.blobs.Read(container, name)
}

// FindBlob returns a blob's URL, or nothing unless it is known to exist.
func (m *Monitor) FindBlob(container, name string) string {
	if names, _ := m.blobs.List(container, name); !slices.Contains(names, name) { // A firewall may keep the deployer out.
		return ""
	}
	return m.blobs.URL(container, name)
}
