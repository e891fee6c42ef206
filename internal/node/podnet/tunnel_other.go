//go:build !linux

package podnet

// NewTunnel has none to return: only Linux nodes have one.
func NewTunnel(int) Tunnel { return nil }
