package host

import "context"

// System is what Linux and Windows do differently in installing a node's files and services.
type System interface {
	// Path says where one of layout's paths is.
	Path(path string) string
	// SetUp readies the machine for containers. If that takes a restart, it returns the way to ask for one.
	SetUp(ctx context.Context) (restart func(context.Context) error, err error)
	// Enable has a service, whose files are in place, start at each boot.
	Enable(ctx context.Context, service string) error
	// IsUp reports whether a service runs, and starts at each boot.
	IsUp(ctx context.Context, service string) bool
	// Start does nothing to a service that runs.
	Start(ctx context.Context, service string) error
	// Restart also starts a service that is stopped.
	Restart(ctx context.Context, service string) error
	// Log returns what can be had of the end of a service's.
	Log(ctx context.Context, service string) string
}
