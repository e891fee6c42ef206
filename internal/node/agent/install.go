package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func (n node) download(ctx context.Context) error {
	ownBuilds, _ := os.ReadFile(n.Path(layout.OwnBuilds)) // Without it only the makers' files pass.
	installer := host.Installer{Mirrors: n.config.Mirrors, OwnBuilds: string(ownBuilds), Patience: 5 * time.Minute}
	software := n.config.Software
	program := func(name string) string { return layout.Program(n.config, layout.BinDir+"/"+name) }
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range []struct {
		name     string
		download nodeconfig.Download
		install  func(context.Context, nodeconfig.Download, string) error
		target   string
	}{
		{"containerd", software.Containerd, installer.Archive, layout.BinDir},
		{"cni-plugins", software.CNIPlugins, installer.Archive, layout.CNIBinDir},
		{"runc", software.Runc, installer.Program, program("runc")},
		{"kubelet", software.Kubelet, installer.Program, program("kubelet")},
		{"kube-proxy", software.KubeProxy, installer.Program, program("kube-proxy")},
		{"kubeadm", software.Kubeadm, installer.Program, program("kubeadm")},
		{"kubectl", software.Kubectl, installer.Program, program("kubectl")},
	} {
		if item.download.URL == "" {
			continue
		}
		group.Go(func() error {
			err := n.marks().Once("download-"+item.name, downloadMark(item.download), func() error {
				return item.install(ctx, item.download, n.Path(item.target))
			})
			if err != nil {
				return stepError{"download " + item.name, err}
			}
			return nil
		})
	}
	return group.Wait()
}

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
	if n.config.ControlPlane != nil {
		if err := host.Link(agent, n.Path(layout.Etcdctl)); err != nil {
			return err
		}
	}
	// The kubelet watches the manifests' folder only if it exists when the kubelet starts.
	return errors.Join(os.MkdirAll(n.Path(layout.ManifestDir), 0o755),
		host.Link(agent, n.Path(layout.Program(n.config, layout.Agent))), n.writeConfig(layout.Config, n.config),
		n.mapAPIHost(n.config))
}

// downloadMark is stored on the machine. With another, the file would be fetched again and its service restarted.
func downloadMark(download nodeconfig.Download) string {
	return "{" + download.URL + " " + download.SHA256 + " " + download.SumURL + "}"
}
