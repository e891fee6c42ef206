package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// node is this machine and the config that it is being brought to.
type node struct {
	dependencies
	config  nodeconfig.Config
	machine render.Machine
	// awaitsReboot leaves the starting of services to a restart that is to come.
	awaitsReboot bool
	// changes says that the config differs from the last good one in a way that restarts something.
	changes bool
	// rollsBack says that the config is an earlier one, whose agent may not be the one that runs.
	rollsBack bool
}

func (s system) marks() host.Marks { return host.Marks{Dir: s.Path(layout.StateDir + "/marks")} }

func apply(ctx context.Context, deps dependencies, configURL string) error {
	n, err := newNode(ctx, deps, configURL)
	if err != nil {
		return err
	}
	if n.config.ControlPlane != nil {
		defer reportProgress(ctx, deps.store, n.config, bootscript.Apply)()
		return n.applyMember(ctx)
	}
	return n.applyWorker(ctx)
}

func (n node) applyWorker(ctx context.Context) error {
	var restart func(context.Context) error
	err := runSteps(ctx, step{"set the machine up", func(ctx context.Context) (err error) {
		restart, err = n.SetUp(ctx)
		return err
	}})
	if err != nil {
		return err
	}
	n.awaitsReboot = restart != nil
	services := inTurn("start the services",
		step{"start the kubelet", n.startKubelet},
		step{"start kube-proxy", n.startKubeProxy},
		step{"start the agent's service", n.startService},
	)
	steps := []step{
		{"stop putting things back", func(context.Context) error { return n.forgetInstalled() }},
		{"download", n.download},
		{"write files", n.writeFiles},
		{"mount the data disks", n.mountDataDisks},
		{"start containerd", n.startContainerd},
		{"check the kernel settings", n.checkSysctls},
		sideBySide(headStart("pull images", n.pullForKubelet), inTurn("enter the cluster",
			step{"join", n.join},
			sideBySide(headStart("pull kube-router's image", n.pullPolicyImage), services),
		)),
		{"record what is installed", n.recordInstalled},
	}
	if n.awaitsReboot {
		steps = append(steps, step{"restart", restart})
	}
	return runSteps(ctx, steps...)
}

func newNode(ctx context.Context, deps dependencies, configURL string) (node, error) {
	n := node{dependencies: deps}
	err := runSteps(ctx,
		step{"read the config", func(ctx context.Context) (err error) {
			n.config, err = azure.Fetch[nodeconfig.Config](ctx, n.store, configURL)
			return err
		}},
		step{"read the machine's metadata", func(ctx context.Context) (err error) {
			n.machine, err = describeMachine(ctx)
			return err
		}},
	)
	return n, err
}

func (s system) readConfig(path string) (nodeconfig.Config, error) {
	content, err := os.ReadFile(s.Path(path))
	if err != nil {
		return nodeconfig.Config{}, err
	}
	return nodeconfig.Decode[nodeconfig.Config](content)
}

// readLastGood passes over what it does not know. After a step back to this agent, that config is a later one's.
func (s system) readLastGood() (nodeconfig.Config, error) {
	var stored struct{ Spec nodeconfig.Config }
	content, err := os.ReadFile(s.Path(lastGoodConfig))
	if err == nil && (json.Unmarshal(content, &stored) != nil || stored.Spec.ControlPlane == nil) {
		err = fmt.Errorf("%s is not a control-plane node's config; delete it", lastGoodConfig)
	}
	return stored.Spec, err
}

func (s system) writeConfig(path string, config nodeconfig.Config) error {
	content, err := nodeconfig.Encode(config)
	if err != nil {
		return err
	}
	return host.WriteFile(s.Path(path), content, 0o644)
}

// prepare needs nothing off the machine unless a worker's certificate has expired, so a node can
// reboot while Azure's services are down.
func (s system) prepare(ctx context.Context) error {
	config, err := s.readConfig(layout.Config)
	if err != nil {
		return err
	}
	if config.ControlPlane != nil {
		if err := s.Mount(ctx, etcdDisk); err != nil {
			return err
		}
	}
	if err = s.mapAPIHost(config); !layout.IsWindows(config) {
		err = errors.Join(err, s.loadFirewall(ctx))
	}
	if err != nil || config.ControlPlane != nil {
		return err
	}
	// A kubelet exits some minutes after its certificate has expired, and so comes here.
	return node{dependencies: dependencies{system: s}, config: config}.join(ctx)
}

func (s system) loadFirewall(ctx context.Context) error {
	err := s.Do(ctx, "nft", "--file", layout.Firewall)
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && !ended.Exited() {
		slog.Warn("nft has crashed, so it runs in a network namespace of its own", "error", err)
		return host.LoadTableApart(ctx, layout.Firewall)
	}
	return err
}

// mapAPIHost sends members to their own API server: an internal load balancer does not carry a
// backend's traffic to itself.
func (s system) mapAPIHost(config nodeconfig.Config) error {
	file, address := layout.HostsFile, config.Cluster.APIAddress.String()
	if layout.IsWindows(config) {
		file = layout.WindowsHostsFile
	}
	if config.ControlPlane != nil {
		address = "127.0.0.1"
	}
	return host.MapHost(s.Path(file), naming.APIHost(config.Cluster.Name), address)
}
