package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
)

const (
	// installedFile exists from the end of an apply until the next begins, or until a static pod is stopped on purpose.
	// Without it nothing is put back.
	installedFile    = layout.StateDir + "/installed.json"
	installedVersion = 1
)

// installed is what an apply has left on the machine. It has the node's keys.
type installed struct {
	Version int `json:"version"`
	// Agent is the program that the agent's links lead to.
	Agent string     `json:"agent"`
	Files []fileCopy `json:"files"`
}

type fileCopy struct {
	Path    string      `json:"path"`
	Content []byte      `json:"content"`
	Mode    fs.FileMode `json:"mode"`
	// Service reads the file when it starts.
	Service string `json:"service,omitempty"`
	// MayChange is for a file that renewals, or other programs, rewrite. The copy follows while the file is well formed,
	// so that it never takes the place of a newer key.
	MayChange bool `json:"mayChange,omitempty"`
}

func (s system) forgetInstalled() error { return os.RemoveAll(s.Path(installedFile)) }

func (s system) writeInstalled(record installed) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return host.WriteFile(s.Path(installedFile), content, 0o600)
}

func (n node) recordInstalled(context.Context) error {
	rendered, renderErr := render.Files(n.config, n.machine)
	agent, agentErr := os.Readlink(n.Path(layout.Program(n.config, layout.Agent)))
	files, err := n.memberFiles()
	if err := errors.Join(renderErr, agentErr, err); err != nil {
		return err
	}
	for _, file := range rendered {
		files = slices.DeleteFunc(files, func(other fileCopy) bool { return other.Path == file.Path })
		// Installers of other runtimes, such as those for GPUs, add theirs to containerd's settings.
		files = append(files, fileCopy{Path: file.Path, Service: file.Service, MayChange: file.Path == render.ContainerdConfig})
	}
	files = append(files, fileCopy{Path: layout.Config}, fileCopy{Path: layout.KubeletCredential, MayChange: true})
	for i := range files {
		content, contentErr := os.ReadFile(n.Path(files[i].Path))
		file, err := os.Stat(n.Path(files[i].Path))
		if err := errors.Join(contentErr, err); err != nil {
			return err
		}
		files[i].Content, files[i].Mode = content, file.Mode().Perm()
	}
	return n.writeInstalled(installed{Version: installedVersion, Agent: agent, Files: files})
}

// memberFiles lists those that are not rendered.
func (n node) memberFiles() (files []fileCopy, _ error) {
	if n.config.ControlPlane == nil {
		return nil, nil
	}
	files = []fileCopy{{Path: layout.KubeadmConfig}, {Path: layout.EncryptionConfig, MayChange: true}}
	for _, user := range kubeadmUsers {
		files = append(files, fileCopy{Path: kubeconfigOf(user), MayChange: true})
	}
	for _, pod := range append([]staticPod{etcdPod}, kubernetesPods...) {
		files = append(files, fileCopy{Path: pod.manifestFile()})
	}
	err := fs.WalkDir(os.DirFS(n.Path(layout.PKIDir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && slices.Contains([]string{".crt", ".key", ".pub", ".pem"}, path.Ext(name)) {
			files = append(files, fileCopy{Path: layout.PKIDir + "/" + name, MayChange: true})
		}
		return err
	})
	return files, err
}

// isWellFormed judges the content of a file that may change.
func isWellFormed(file string, content []byte) bool {
	switch {
	case file == layout.BackupKeys:
		return len(content) > 0 && len(content)%pki.KeyBytes == 0
	case file == layout.EncryptionConfig:
		return bytes.Contains(content, []byte("kind: EncryptionConfiguration")) && bytes.Contains(content, []byte("identity"))
	case file == render.ContainerdConfig:
		var settings struct{ Plugins map[string]any }
		return toml.Unmarshal(content, &settings) == nil && len(settings.Plugins) > 0
	case path.Ext(file) == ".conf":
		kubeconfig, err := clientcmd.Load(content)
		return err == nil && len(kubeconfig.AuthInfos) > 0
	}
	block, _ := pem.Decode(content)
	return block != nil
}
