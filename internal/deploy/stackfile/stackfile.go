// Package stackfile reads a stack's settings, in the same way for the program and for the CLI.
package stackfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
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
}

var fileNamePattern = regexp.MustCompile(`^Pulumi\.(.+)\.ya?ml$`)

// Read reads the stack file at path.
func Read(path string) (File, error) {
	opened, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, scalar.MostBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(content) > scalar.MostBytes {
		return File{}, fmt.Errorf("%s: keep a stack file under 1 MiB", path)
	}
	var document struct {
		Config map[string]yaml.Node `yaml:"config"`
	}
	if err := yaml.Unmarshal(content, &document); err != nil {
		return File{}, fmt.Errorf("%s is not a stack file: %w", path, err)
	}

	file, budget := File{Config: map[string]string{}}, scalar.MostValues
	if match := fileNamePattern.FindStringSubmatch(filepath.Base(path)); match != nil {
		file.Stack = match[1]
	}
	for key, node := range document.Config {
		if !strings.Contains(key, ":") {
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

// Check returns the file's problems, and apart from them those that only come of its secrets' not being readable.
func (f File) Check() (problems, unchecked spec.Problems) {
	settings, found := Settings(f.Stack, f.Config[ClusterKey], f.Config[LocationKey])
	problems = f.ownProblems(settings)
	for _, problem := range found {
		if problem.Value == scalar.Secret {
			unchecked = append(unchecked, problem)
		} else {
			problems = append(problems, problem)
		}
	}
	return problems, unchecked
}

// SupportWarning is empty unless the file names a version of Kubernetes that no longer gets fixes.
func (f File) SupportWarning(now time.Time) string {
	settings, _ := Settings(f.Stack, f.Config[ClusterKey], f.Config[LocationKey]) // Check reports the problems.
	kubernetes, _ := version.Parse(settings.KubernetesVersion)
	return pins.SupportWarning(kubernetes, now)
}

// Hidden lists the problems that cannot be seen in what Pulumi hands to the program.
func (f File) Hidden() spec.Problems {
	settings, found := Settings(f.Stack, f.Config[ClusterKey], f.Config[LocationKey])
	misread := slices.DeleteFunc(found, func(problem spec.Problem) bool {
		return !strings.HasPrefix(problem.Remedy, scalar.Misread)
	})
	return append(f.ownProblems(settings), misread...)
}

// ownProblems are those of the file, and not of the settings in it.
func (f File) ownProblems(settings spec.Cluster) (problems spec.Problems) {
	for _, key := range slices.Sorted(maps.Keys(f.Config)) {
		if strings.HasPrefix(key, project+":") && key != ClusterKey {
			problems = append(problems, spec.Problem{
				Path:   key,
				Remedy: "there is no such setting; all of Lazuli's go under " + ClusterKey,
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.NodePools)) {
		if password := settings.NodePools[name].Windows.AdminPassword; password != "" && password != scalar.Secret {
			path := "nodePools." + name + ".windows.adminPassword"
			problems = append(problems, spec.Problem{
				Path: path,
				Remedy: "the file has this in clear; set another with pulumi config set --secret --path " + ClusterKey +
					"." + path,
			})
		}
	}
	return problems
}

var locationPattern = regexp.MustCompile(`^ *[A-Za-z][A-Za-z0-9 ]{1,39}$`)

// Settings parses the values of [ClusterKey] and [LocationKey]. The cluster's name defaults to the stack's, if that is
// given.
func Settings(stack, cluster, location string) (settings spec.Cluster, problems spec.Problems) {
	if !locationPattern.MatchString(location) {
		problems = append(problems, spec.Problem{
			Path:   LocationKey,
			Value:  location,
			Remedy: "name an Azure region, such as westeurope",
		})
	}
	settings, err := spec.Parse([]byte(cluster))
	found, _ := errors.AsType[spec.Problems](err)
	if problems = append(problems, found...); settings.Name != "" {
		return settings, problems
	}
	settings.Name = stack
	_, err = spec.Cluster{Name: stack}.Resolve()
	unnamed, _ := errors.AsType[spec.Problems](err)
	for _, problem := range unnamed {
		if problem.Path == "name" {
			problem.Remedy = "the stack's name cannot be the cluster's, so set this; " + problem.Remedy
			problems = append(problems, problem)
		}
	}
	return settings, problems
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
	if settings.Name != project {
		file.Config = map[string]string{ClusterKey: file.Config[ClusterKey]}
	}
	return file, err
}
