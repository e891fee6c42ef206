package rig

import "testing"

// Versions of the default image.
const (
	Ubuntu = "Canonical:ubuntu-24_04-lts:server:"
	// NewestUbuntu is the newest that a sandbox starts with.
	NewestUbuntu = "24.04.202611170"
	// LaterUbuntu is for a test to publish.
	LaterUbuntu = "24.04.202612150"
)

// PublishUbuntu adds a version to the marketplace.
func (s Sandbox) PublishUbuntu(t testing.TB, version string) {
	t.Helper()
	s.Command("image", Ubuntu+version).Must(t)
}

// WithdrawUbuntu takes a version away after a time.
func (s Sandbox) WithdrawUbuntu(t testing.TB, version, after string) {
	t.Helper()
	s.Command("image", Ubuntu+version, "--withdraw-in="+after).Must(t)
}

// ImageVersion is that of a VM or a worker, or that of a scale set's next workers.
func (s Sandbox) ImageVersion(t testing.TB, id string) string {
	t.Helper()
	type profile struct {
		StorageProfile struct{ ImageReference struct{ Version string } }
	}
	found := Decode[struct {
		Properties struct {
			profile
			VirtualMachineProfile profile
		}
	}](t, s.ARM("GET", id)).Properties
	return found.StorageProfile.ImageReference.Version + found.VirtualMachineProfile.StorageProfile.ImageReference.Version
}
