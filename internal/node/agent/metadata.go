package agent

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"runtime"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
)

func metadata() azure.Metadata {
	return azure.Metadata{URL: cmp.Or(os.Getenv(layout.MetadataVariable), layout.DefaultMetadataURL)}
}

func metadataAddress() (netip.Addr, error) {
	service, err := url.Parse(metadata().URL)
	if err != nil {
		return netip.Addr{}, err
	}
	address, err := netip.ParseAddr(service.Hostname())
	if err != nil {
		return address, fmt.Errorf("%s must name an IP address: %w", layout.MetadataVariable, err)
	}
	return address, nil
}

func describeMachine(ctx context.Context) (render.Machine, error) {
	metadataAddress, err := metadataAddress()
	if err != nil {
		return render.Machine{}, err
	}
	self, err := metadata().Self(ctx)
	if err != nil {
		return render.Machine{}, err
	}
	machine := render.Machine{
		Name:                strings.ToLower(self.Name),
		Address:             self.Address,
		ProviderID:          naming.ProviderID(self.ResourceID),
		Cores:               runtime.NumCPU(),
		MemoryMiB:           host.MemoryMiB(),
		ResolvConf:          "/etc/resolv.conf",
		MetadataAddress:     metadataAddress,
		IdentityEnvironment: map[string]string{},
	}
	// systemd-resolved's stub is on loopback, where CoreDNS would find only itself.
	if upstream := "/run/systemd/resolve/resolv.conf"; host.Exists(upstream) {
		machine.ResolvConf = upstream
	}
	for _, name := range []string{"IDENTITY_ENDPOINT", "IDENTITY_HEADER"} {
		if value := os.Getenv(name); value != "" {
			machine.IdentityEnvironment[name] = value
		}
	}
	return machine, nil
}
