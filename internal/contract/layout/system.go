package layout

import "github.com/lazuli-k8s/lazuli/nodeconfig"

// IsWindows reports whether a config is for Windows workers.
func IsWindows(config nodeconfig.Config) bool { return config.Pool != nil && config.Pool.Windows }

// Program completes the path of a program for a config's system.
func Program(config nodeconfig.Config, path string) string {
	if IsWindows(config) {
		return path + ".exe"
	}
	return path
}
