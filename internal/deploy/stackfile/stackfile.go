// Package stackfile reads a stack's settings, in the same way for the program and for the CLI.
package stackfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// Keys of a stack's config.
const (
	ClusterKey      = project + ":cluster"
	LocationKey     = "azure-native:location"
	SubscriptionKey = "azure-native:subscriptionId"

	project = "lazuli"
)

// File is what a stack file says.
type File struct {
	// Stack is empty if the file's name does not give it.
	Stack string
	// Config has each key's value as text, that of [ClusterKey] in YAML.
	Config map[string]string

	// unread are the parts of the file that neither Pulumi nor Lazuli would take any notice of.
	unread spec.Problems
}

var fileNamePattern = regexp.MustCompile(`^Pulumi\.(.+)\.ya?ml$`)

// Read reads the stack file at path.
func Read(path string) (File, error) {
	content, err := readLimited(path)
	if err != nil {
		return File{}, err
	}
	return parse(path, content)
}

// ReadEither also takes a file of settings alone, as a program would hand it to [spec.Parse]. Any region will do for it.
func ReadEither(path string) (File, error) {
	content, err := readLimited(path)
	if err != nil {
		return File{}, err
	}
	var keys map[string]yaml.Node
	if yaml.Unmarshal(content, &keys) == nil && keys["config"].Kind == 0 && keys["kubernetesVersion"].Kind != 0 {
		return File{Config: map[string]string{ClusterKey: string(content), LocationKey: exampleLocation}}, nil
	}
	return parse(path, content)
}

const exampleLocation = "westeurope"

func readLimited(path string) ([]byte, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, scalar.MostBytes+1))
	if len(content) > scalar.MostBytes {
		return nil, fmt.Errorf("%s: keep a stack file under 1 MiB", path)
	}
	return content, err
}

func parse(path string, content []byte) (File, error) {
	var document struct {
		Config map[string]yaml.Node `yaml:"config"`
	}
	unread, err := decodeWhole(content, &document)
	if err != nil {
		return File{}, fmt.Errorf("%s is not a stack file: %w", path, err)
	}

	file, budget := File{Config: map[string]string{}, unread: unread}, scalar.MostValues
	if match := fileNamePattern.FindStringSubmatch(filepath.Base(path)); match != nil {
		file.Stack = match[1]
	}
	for key, node := range document.Config {
		if !strings.Contains(key, ":") {
			if _, twice := document.Config[project+":"+key]; twice {
				file.unread = append(file.unread,
					spec.Problem{Path: key, Remedy: "this repeats " + project + ":" + key + "; keep one"})
				continue
			}
			key = project + ":" + key
		}
		value := standalone(&node, &budget)
		if budget < 0 {
			return File{}, fmt.Errorf("%s expands to over 100,000 values; use fewer aliases", path)
		}
		if value.Tag == "!!null" {
			continue
		}
		if file.Config[key] = value.Value; value.Kind != yaml.ScalarNode {
			value.Style = yaml.FlowStyle // Indenting would multiply the size of a deep one.
			text, err := yaml.Marshal(value)
			if err != nil {
				return File{}, fmt.Errorf("%s: %w", path, err)
			}
			file.Config[key] = string(text)
		}
	}
	return file, nil
}

// standalone copies a tree without its secrets and its aliases, whose anchors may be elsewhere in the file.
func standalone(node *yaml.Node, budget *int) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case node.ShortTag() == "!!null":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	case node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Content[0].Value == "secure" &&
		node.Content[1].ShortTag() == "!!str":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: scalar.Secret}
	}
	copied := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		if *budget -= 1 + len(child.Value)/100; child.Kind == yaml.AliasNode {
			*budget -= len(child.Alias.Value) / 100
		}
		if *budget < 0 {
			return &yaml.Node{}
		}
		copied.Content = append(copied.Content, standalone(child, budget))
	}
	return copied
}

// Find reads a stack's file in the project at root. The file is empty if there is none, as the settings may come from
// elsewhere.
func Find(root, stack string) (File, error) {
	var settings struct {
		Name           string `yaml:"name"`
		StackConfigDir string `yaml:"stackConfigDir"`
	}
	content, _ := os.ReadFile(filepath.Join(root, "Pulumi.yaml")) // With none there is no name.
	if root == "" || yaml.Unmarshal(content, &settings) != nil || settings.Name == "" {
		return File{}, nil //nolint:nilerr // Pulumi has read the project, in a form that it is not ours to judge.
	}
	file, err := Read(filepath.Join(root, settings.StackConfigDir, "Pulumi."+stack+".yaml"))
	if errors.Is(err, os.ErrNotExist) {
		return File{}, nil
	}
	// In another project, keys with no namespace are that project's.
	if settings.Name != project && file.Config[ClusterKey] != "" {
		file.Config = map[string]string{ClusterKey: file.Config[ClusterKey]}
	}
	return file, err
}
