//go:build !linux

package host

import "errors"

// MemoryMiB is not measured here, since Windows' reserve does not follow it.
func MemoryMiB() int { return 0 }

func (local) Space(string) (Space, error) { return Space{}, errors.ErrUnsupported }
