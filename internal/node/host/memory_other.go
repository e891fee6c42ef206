//go:build !linux

package host

// ShedPages does nothing here.
func ShedPages() error { return nil }
