package agent

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// switchOutbound moves the programs that this process starts from one config's proxy and CAs to another's. The process
// itself follows only until its first request.
func switchOutbound(from, to nodeconfig.Config) (err error) {
	for name := range layout.Outbound(from) {
		err = errors.Join(err, os.Unsetenv(name))
	}
	for name, value := range layout.Outbound(to) {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return errors.Join(err, bypassProxyForMetadata())
}

// bypassProxyForMetadata is for an image that names another metadata service, which no config knows of.
func bypassProxyForMetadata() error {
	if os.Getenv(layout.HTTPProxyVariable) == "" {
		return nil
	}
	address, err := metadataAddress()
	bypassed := strings.Split(os.Getenv(layout.NoProxyVariable), ",")
	if err != nil || slices.Contains(bypassed, address.String()) {
		return err
	}
	return os.Setenv(layout.NoProxyVariable, strings.Join(append(bypassed, address.String()), ","))
}

// outboundFlags hand what the boot script has set on to a unit of systemd-run.
func outboundFlags() (flags []string) {
	for _, name := range []string{
		layout.HTTPSProxyVariable, layout.HTTPProxyVariable, layout.NoProxyVariable, layout.CADirVariable,
	} {
		if value := os.Getenv(name); value != "" {
			flags = append(flags, "--setenv="+name+"="+value)
		}
	}
	return flags
}
