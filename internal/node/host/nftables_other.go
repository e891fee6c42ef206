//go:build !linux

package host

import (
	"context"
	"errors"
)

// LoadTableApart is for Linux.
func LoadTableApart(context.Context, string) error { return errors.ErrUnsupported }
