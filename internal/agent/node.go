package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/naming"
	"github.com/lazuli-k8s/lazuli/internal/nodeconfig"
	"github.com/lazuli-k8s/lazuli/internal/render"
)

// node is this machine and the config that it is being brought to.
type node struct {
	config  nodeconfig.Config
	machine render.Machine
	store   azure.Store
	// dormant leaves the starting of services to a restart that is to come.
	dormant bool
}

var system = host.Local()

func marks() host.Marks { return host.Marks{Dir: system.Path(layout.StateDir + "/marks")} }

func apply(ctx context.Context, store azure.Store, configURL string) error {
	n, err := newNode(ctx, store, configURL)
	if err != nil {
		return err
	}
	if n.config.ControlPlane != nil {
		defer reportProgress(ctx, store, n.config, nodeconfig.Apply)()
		return n.applyMember(ctx)
	}
	return n.applyWorker(ctx)
}

func (n node) applyWorker(ctx context.Context) error {
	var restart func(context.Context) error
	err := runSteps(ctx, step{"set the machine up", func(ctx context.Context) (err error) {
		restart, err = system.SetUp(ctx)
		return err
	}})
	if err != nil {
		return err
	}
	n.dormant = restart != nil
	steps := []step{
		{"download", n.download},
		{"write files", n.writeFiles},
		{"mount the data disks", mountDataDisks},
		{"start containerd", n.startContainerd},
		{"join", n.join},
		{"start the kubelet", n.startKubelet},
		{"start kube-proxy", n.startKubeProxy},
		{"start the agent's service", n.startService},
	}
	if n.dormant {
		steps = append(steps, step{"restart", restart})
	}
	return runSteps(ctx, steps...)
}

func newNode(ctx context.Context, store azure.Store, configURL string) (node, error) {
	n := node{store: store}
	err := runSteps(ctx,
		step{"read the config", func(ctx context.Context) (err error) {
			n.config, err = azure.Fetch[nodeconfig.Config](ctx, store, configURL)
			return err
		}},
		step{"read the machine's metadata", func(ctx context.Context) (err error) {
			n.machine, err = describeMachine(ctx)
			return err
		}},
	)
	return n, err
}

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
		Name: strings.ToLower(self.Name), Address: self.Address, ProviderID: naming.ProviderID(self.ResourceID),
		ResolvConf: "/etc/resolv.conf", MetadataAddress: metadataAddress, IdentityEnvironment: map[string]string{},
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

func readConfig(path string) (nodeconfig.Config, error) {
	content, err := os.ReadFile(system.Path(path))
	if err != nil {
		return nodeconfig.Config{}, err
	}
	return nodeconfig.Decode[nodeconfig.Config](content)
}

func writeConfig(path string, config nodeconfig.Config) error {
	content, err := nodeconfig.Encode(config)
	if err != nil {
		return err
	}
	return host.WriteFile(system.Path(path), content, 0o644)
}

// prepare needs nothing off the machine unless a worker's certificate has expired, so a node can
// reboot while Azure's services are down.
func prepare(ctx context.Context) error {
	config, err := readConfig(layout.Config)
	if err != nil {
		return err
	}
	if config.ControlPlane != nil {
		device, err := host.FindDisk(ctx, layout.EtcdLUN)
		if err != nil {
			return err
		}
		if err := host.Mount(ctx, device, layout.EtcdMount, etcdMountOptions); err != nil {
			return err
		}
	}
	if err = mapAPIHost(config); !config.IsWindows() {
		err = errors.Join(err, host.Do(ctx, "nft", "--file", layout.Firewall))
	}
	if err != nil || config.ControlPlane != nil {
		return err
	}
	// A kubelet exits some minutes after its certificate has expired, and so comes here.
	return node{config: config}.join(ctx)
}

// mapAPIHost sends members to their own API server: an internal load balancer does not carry a
// backend's traffic to itself.
func mapAPIHost(config nodeconfig.Config) error {
	file, address := layout.HostsFile, config.Cluster.APIAddress.String()
	if config.IsWindows() {
		file = layout.WindowsHostsFile
	}
	if config.ControlPlane != nil {
		address = "127.0.0.1"
	}
	return host.MapHost(system.Path(file), naming.APIHost(config.Cluster.Name), address)
}
