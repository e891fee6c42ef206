package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

const ownStack = "sandbox"

// project is a Pulumi project in Go, and one of its stacks.
type project struct {
	Name           string `yaml:"name"`
	Main           string `yaml:"main"`
	StackConfigDir string `yaml:"stackConfigDir"`

	dir, stack string
	// settings is the stack's file, and empty if the project has none.
	settings []byte
}

// findProject looks in dir or else, as Pulumi does, from the working folder up. Last it looks above this program.
func findProject(dir, stack string) (p project, err error) {
	candidates := []string{dir}
	if dir == "" {
		working, _ := os.Getwd()      // The other may serve.
		program, _ := os.Executable() // So may the first.
		candidates = slices.Concat(withParents(working), withParents(filepath.Dir(program)))
	}
	for _, candidate := range candidates {
		content, err := os.ReadFile(filepath.Join(candidate, "Pulumi.yaml"))
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err == nil {
			p.dir, err = filepath.Abs(candidate)
		}
		if err := cmp.Or(err, yaml.Unmarshal(content, &p)); err != nil {
			return p, fmt.Errorf("read Pulumi.yaml in %s: %w", candidate, err)
		}
		err = p.chooseStack(stack)
		return p, err
	}
	return p, fmt.Errorf("there is no Pulumi.yaml in %s; name a project's folder, or make one with lazuli init", candidates[0])
}

func withParents(dir string) (all []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		all = append(all, dir)
	}
	return all
}

var stackFilePattern = regexp.MustCompile(`^Pulumi\.(.+)\.yaml$`)

func (p *project) chooseStack(stack string) error {
	dir := filepath.Join(p.dir, p.StackConfigDir)
	entries, _ := os.ReadDir(dir) // Then the project has no stack yet.
	var stacks []string
	for _, entry := range entries {
		if match := stackFilePattern.FindStringSubmatch(entry.Name()); match != nil {
			stacks = append(stacks, match[1])
		}
	}
	switch p.stack = cmp.Or(stack, ownStack); {
	case len(stacks) == 0:
		return nil
	case len(stacks) == 1 && stack == "":
		p.stack = stacks[0]
	case !slices.Contains(stacks, p.stack):
		return fmt.Errorf("there is no stack %q; give --stack one of %s", p.stack, strings.Join(stacks, ", "))
	}
	var err error
	p.settings, err = os.ReadFile(filepath.Join(dir, "Pulumi."+p.stack+".yaml"))
	return err
}

func (p project) programDir() string {
	if filepath.IsAbs(p.Main) {
		return p.Main
	}
	return filepath.Join(p.dir, p.Main)
}

func (p project) kubernetesVersion() string {
	var file struct {
		Config struct {
			Cluster struct {
				Version string `yaml:"kubernetesVersion"`
			} `yaml:"lazuli:cluster"`
		}
	}
	_ = yaml.Unmarshal(p.settings, &file) // The program explains what is wrong with it.
	return file.Config.Cluster.Version
}

// rehearsal returns the folder to run Pulumi in. For a stack that is meant for Azure it is a copy of the project's files,
// so that the sandbox's passphrase stays out of the real ones.
func (p project) rehearsal(h home.Home) (string, error) {
	if p.Name == "lazuli" && p.stack == ownStack {
		return p.dir, nil
	}
	dir := h.Path("rehearsal", p.Name)
	original, readErr := os.ReadFile(filepath.Join(p.dir, "Pulumi.yaml"))
	definition, definitionErr := p.rehearsedDefinition(original, h)
	settings, settingsErr := rehearsedSettings(p.settings)
	if err := errors.Join(readErr, definitionErr, settingsErr, os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	// Pulumi keeps the stack's salt in its file, and a later run must find the same one.
	path := filepath.Join(dir, "Pulumi."+p.stack+".yaml")
	previous, _ := os.ReadFile(path)
	return dir, errors.Join(os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), definition, 0o600),
		os.WriteFile(path, append(saltLine.Find(previous), settings...), 0o600))
}

var saltLine = regexp.MustCompile(`(?m)^encryptionsalt: .*\n`)

// rehearsedDefinition names the sandbox's plugins, since Pulumi warns of each that it finds on the path.
func (p project) rehearsedDefinition(original []byte, h home.Home) ([]byte, error) {
	var definition map[string]any
	if err := yaml.Unmarshal(original, &definition); err != nil {
		return nil, err
	}
	type plugin struct{ Name, Path string }
	bin := h.Path("bin")
	definition["main"], definition["plugins"] = p.programDir(), map[string][]plugin{
		"providers": {{"azure-native", bin}, {"kubernetes", bin}, {"tls", bin}},
		"languages": {{"go", bin}},
	}
	delete(definition, "backend")
	delete(definition, "stackConfigDir")
	return yaml.Marshal(definition)
}

// rehearsedSettings take the default runtime, need nothing of the company's, and let the deployer in.
func rehearsedSettings(original []byte) ([]byte, error) {
	file := struct {
		Config map[string]any `yaml:"config"`
	}{map[string]any{"azure-native:location": "westeurope"}}
	if err := yaml.Unmarshal(original, &file); err != nil {
		return nil, err
	}
	if cluster, ok := file.Config["lazuli:cluster"].(map[string]any); ok {
		for _, setting := range []string{"containerRegistryIds", "mirrors", "proxy", "resourceGroup", "software"} {
			delete(cluster, setting)
		}
		if network, ok := cluster["network"].(map[string]any); ok {
			delete(network, "dnsServers")
		}
		if api, ok := cluster["api"].(map[string]any); ok {
			api["allowedCIDRs"] = []string{world.Deployer.String() + "/32"}
		}
	}
	delete(file.Config, "azure-native:subscriptionId")
	return yaml.Marshal(file)
}
