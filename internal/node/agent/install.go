package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func (n node) writeFiles(context.Context) error {
	files, err := render.Files(n.config, n.machine)
	if err != nil {
		return err
	}
	mirrors, _ := filepath.Glob(n.Path(layout.RegistryDir + "/*/hosts.toml")) // The pattern is well formed.
	for _, file := range files {
		mirrors = slices.DeleteFunc(mirrors, func(path string) bool { return path == n.Path(file.Path) })
		if err := host.WriteFile(n.Path(file.Path), file.Content, 0o644); err != nil {
			return err
		}
	}
	for _, unwanted := range mirrors {
		if err := os.Remove(unwanted); err != nil {
			return err
		}
	}
	agent, err := os.Executable()
	if err != nil {
		return err
	}
	if n.rollsBack {
		agent = n.Path(bootscript.AgentPath(n.config))
	}
	for _, link := range agentLinks(n.config) {
		if err := host.Link(agent, n.Path(link)); err != nil {
			return err
		}
	}
	// The kubelet watches the manifests' folder only if it exists when the kubelet starts.
	return errors.Join(os.MkdirAll(n.Path(layout.ManifestDir), 0o755), n.writeConfig(layout.Config, n.config),
		n.mapAPIHost(n.config), n.renewCNIConfig())
}

// agentLinks are the names by which the agent is run.
func agentLinks(config nodeconfig.Config) (links []string) {
	if config.ControlPlane != nil {
		links = append(links, layout.Etcdctl)
	}
	if config.Cluster.PodNetwork.IsBuiltIn() && !layout.IsWindows(config) {
		links = append(links, layout.CNIBinDir+"/"+layout.PolicyPluginName)
	}
	return append(links, layout.Program(config, layout.Agent))
}
