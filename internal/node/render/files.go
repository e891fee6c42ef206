// Package render makes a node's files from its config. Every function here is pure.
package render

import (
	"encoding/json"
	"errors"
	"net/netip"

	"github.com/pelletier/go-toml/v2"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

type renderer struct{ nodeconfig.Config }

// Machine is what a node knows of itself that its config does not say.
type Machine struct {
	Name       string
	Address    netip.Addr
	ProviderID string
	Cores      int
	MemoryMiB  int
	// ResolvConf names the file with the real name servers, not a local stub.
	ResolvConf string
	// MetadataAddress is kept from pods.
	MetadataAddress netip.Addr
	// IdentityEnvironment tells Azure's SDK in the cloud controller where tokens come from.
	IdentityEnvironment map[string]string
	// FormerIssuers are the names under which the cluster has issued service accounts' tokens.
	FormerIssuers []string
}

// File is one rendered file. None holds a secret.
type File struct {
	Path    string
	Content []byte
	// Service is the service that reads the file when it starts, if any.
	Service string
}

// Files renders everything that the config puts on a machine, apart from [Kubeadm] and
// [CloudController], which must wait for their turn.
func Files(config nodeconfig.Config, machine Machine) ([]File, error) {
	c := renderer{config}
	var files fileSet
	files.text("kubelet", layout.ClusterCA, c.Cluster.CA)
	files.yaml("kubelet", layout.KubeletKubeconfig, c.kubeconfigFor(layout.KubeletCredential))
	c.renderMirrors(&files)
	if layout.IsWindows(c.Config) {
		c.renderWindows(&files, machine)
	} else {
		c.renderLinux(&files, machine)
	}
	if c.TrustedCAs != "" {
		files.text("", layout.TrustedCAFile(config), c.TrustedCAs)
	}
	if c.ControlPlane != nil {
		c.renderControlPlane(&files, machine)
	} else {
		c.renderCredentialProvider(&files)
	}
	return files.list, files.err
}

// path is one of layout's, as another program on the node must be given it.
func (c renderer) path(path string) string {
	if layout.IsWindows(c.Config) {
		return layout.WindowsDrive + path
	}
	return path
}

func (c renderer) renderControlPlane(files *fileSet, machine Machine) {
	c.renderAPIServer(files, machine)
	files.text("", kubeadmPatchDir+"/corednsdeployment+strategic.yaml", dnsReadinessPatch)
	files.yaml("", layout.AgentKubeconfig, c.kubeconfigFor(layout.AgentCredential))
	files.yaml("", layout.CloudControllerKubeconfig, c.kubeconfigFor(layout.CloudControllerCredential))
	azure, err := c.azureJSON()
	files.marshal("", layout.AzureConfig, azure, err)
}

// fileSet collects files and the errors of marshalling them.
type fileSet struct {
	list []File
	err  error
}

func (s *fileSet) text(service, path, content string) {
	s.list = append(s.list, File{Path: path, Content: []byte(content), Service: service})
}

func (s *fileSet) fail(err error) { s.err = errors.Join(s.err, err) }

func (s *fileSet) marshal(service, path string, content []byte, err error) {
	s.fail(err)
	s.text(service, path, string(content))
}

func (s *fileSet) yaml(service, path string, value any) {
	content, err := yaml.Marshal(value)
	s.marshal(service, path, content, err)
}

func (s *fileSet) json(service, path string, value any) {
	content, err := json.MarshalIndent(value, "", "  ")
	s.marshal(service, path, content, err)
}

func (s *fileSet) toml(service, path string, value any) {
	content, err := toml.Marshal(value)
	s.marshal(service, path, content, err)
}
