// Package project writes a small Pulumi project that imports Lazuli.
package project

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"

	"github.com/lazuli-k8s/lazuli/internal/deploy/example"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
)

// Module is Lazuli's.
const Module = "github.com/lazuli-k8s/lazuli"

//go:embed main.go.txt
var program []byte

// Project is what to write.
type Project struct {
	Dir, Stack, Location string
	// AllowedCIDRs may reach the API.
	AllowedCIDRs []string
	// Version is that of Lazuli to require. If it is empty, Go chooses the newest.
	Version string
}

var unfitForNames = regexp.MustCompile(`[^a-z0-9]+`)

// StackFile is the path of the stack's settings.
func (p Project) StackFile() string { return filepath.Join(p.Dir, "Pulumi."+p.Stack+".yaml") }

// Write checks the settings first, and replaces no file.
func (p Project) Write() error {
	files, err := p.files()
	if err != nil {
		return err
	}
	for path := range files {
		if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
			return errors.Join(fmt.Errorf("%s is in the way; name a new folder", path), err)
		}
	}
	err = os.MkdirAll(p.Dir, 0o755)
	for path, content := range files {
		if err == nil {
			err = os.WriteFile(path, content, 0o644)
		}
	}
	return err
}

func (p Project) files() (map[string][]byte, error) {
	dir, err := filepath.Abs(p.Dir)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(strings.Trim(unfitForNames.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"), "-"), "cluster")
	settings := p.settings()
	cluster, _ := yaml.Marshal(settings) // Plain types always marshal.
	if _, problems := stackfile.Settings(p.Stack, string(cluster), p.Location); len(problems) > 0 {
		return nil, problems
	}
	module := &modfile.File{}
	// With no version of Go, go get would fetch every module that any dependency has ever named. It raises this one as needed.
	if err = errors.Join(module.AddModuleStmt("example.com/"+name), module.AddGoStmt("1.26.0")); p.Version != "" {
		module.AddNewRequire(Module, p.Version, false)
	}
	goMod, formatErr := module.Format()
	return map[string][]byte{
		filepath.Join(p.Dir, "main.go"):     program,
		filepath.Join(p.Dir, "go.mod"):      goMod,
		filepath.Join(p.Dir, "Pulumi.yaml"): encode(map[string]string{"name": name, "runtime": "go"}),
		p.StackFile():                       encode(map[string]config{"config": {p.Location, settings}}),
	}, errors.Join(err, formatErr)
}

func encode[T any](document T) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(document) // Plain types always marshal.
	return text.Bytes()
}

type (
	config struct {
		Location string   `yaml:"azure-native:location"`
		Cluster  settings `yaml:"lazuli:cluster"`
	}
	settings struct {
		KubernetesVersion string `yaml:"kubernetesVersion"`
		API               struct {
			AllowedCIDRs []string `yaml:"allowedCIDRs,flow"`
		}
		ControlPlane machines            `yaml:"controlPlane"`
		NodePools    map[string]machines `yaml:"nodePools"`
	}
	machines struct {
		Count int
		Size  string
	}
)

// Quota is what the project's settings need, with a rollout's surge.
const Quota = "8 cores of the quota standardDSv5Family"

func (p Project) settings() settings {
	const size = "Standard_D2s_v5"
	s := settings{
		KubernetesVersion: example.Cluster().Key("kubernetesVersion").Scalar(),
		ControlPlane:      machines{1, size},
		NodePools:         map[string]machines{"general": {2, size}},
	}
	s.API.AllowedCIDRs = p.AllowedCIDRs
	return s
}
