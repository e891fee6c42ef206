package agent

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// program is one download, which may be an archive of several.
type program struct {
	name      string
	download  nodeconfig.Download
	isArchive bool
	target    string
	// mayBeReplaced is for files over which a pod network writes its own.
	mayBeReplaced bool
}

func (n node) programs() []program {
	software := n.config.Software
	single := func(name string, download nodeconfig.Download) program {
		return program{name: name, download: download, target: layout.Program(n.config, layout.BinDir+"/"+name)}
	}
	return slices.DeleteFunc([]program{
		{name: "containerd", download: software.Containerd, isArchive: true, target: layout.BinDir},
		{
			name: "cni-plugins", download: software.CNIPlugins, isArchive: true, target: layout.CNIBinDir,
			mayBeReplaced: !n.config.Cluster.PodNetwork.IsBuiltIn(),
		},
		single("runc", software.Runc),
		single("kubelet", software.Kubelet),
		single("kube-proxy", software.KubeProxy),
		single("kubeadm", software.Kubeadm),
		single("kubectl", software.Kubectl),
	}, func(each program) bool { return each.download.URL == "" })
}

func (n node) download(ctx context.Context) error { return n.installAll(ctx, n.programs()) }

// downloadRuntime is enough to pull images with. containerd asks runc for its features when it starts.
func (n node) downloadRuntime(ctx context.Context) error {
	return n.installAll(ctx, slices.DeleteFunc(n.programs(), func(each program) bool {
		return each.name != "containerd" && each.name != "runc"
	}))
}

func (n node) installAll(ctx context.Context, programs []program) error {
	var steps []step
	for _, each := range programs {
		steps = append(steps, step{"download " + each.name, func(ctx context.Context) error { return n.install(ctx, each) }})
	}
	return sideBySide(steps...).run(ctx)
}

// programFiles says how each file of a download looked once it was in place.
type programFiles struct {
	Version int               `json:"version"`
	Looks   map[string]string `json:"looks"`
}

func (p program) filesPath() string { return layout.StateDir + "/programs/" + p.name + ".json" }

// lookOf stands in for a checksum, which would read hundreds of megabytes each time. It is empty for a missing file.
func lookOf(path string) string {
	file, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(file.Size(), file.Mode(), file.ModTime().Unix())
}

// damageOf names a file of the program that is no longer as it was installed, if there is one.
func (s system) damageOf(p program) string {
	files, _, err := readState[programFiles](s, p.filesPath())
	if err != nil || files.Version != installedVersion {
		return p.name
	}
	for _, path := range slices.Sorted(maps.Keys(files.Looks)) {
		if look := lookOf(path); look == "" || (look != files.Looks[path] && !p.mayBeReplaced) {
			return path
		}
	}
	return ""
}

// install does nothing if the program is there and whole.
func (n node) install(ctx context.Context, p program) error {
	mark := "download-" + p.name
	if n.damageOf(p) != "" {
		if err := n.marks().Forget(mark); err != nil {
			return err
		}
	}
	return n.marks().Once(mark, downloadMark(p.download), func() error {
		files := programFiles{Version: installedVersion, Looks: map[string]string{}}
		ownBuilds, _ := os.ReadFile(n.Path(layout.OwnBuilds)) // Without it only the makers' files pass.
		installer := host.Installer{
			Mirrors: n.config.Mirrors, OwnBuilds: string(ownBuilds), Patience: 5 * time.Minute,
			Installed: func(path string) { files.Looks[path] = lookOf(path) },
		}
		install := installer.Program
		if p.isArchive {
			install = installer.Archive
		}
		if err := install(ctx, p.download, n.Path(p.target)); err != nil {
			return err
		}
		return writeState(n.system, p.filesPath(), files)
	})
}

// downloadMark is stored on the machine. With another, the file would be fetched again and its service restarted.
func downloadMark(download nodeconfig.Download) string {
	return "{" + download.URL + " " + download.SHA256 + " " + download.SumURL + "}"
}
