// Package stackfile reads a stack's settings, in the same way for the program and for the CLI.
package stackfile

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

// Keys of a stack's config.
const (
	ClusterKey  = "lazuli:cluster"
	LocationKey = "azure-native:location"
)

// Settings parses the value of [ClusterKey]. The cluster's name defaults to the stack's, if that is given.
func Settings(text []byte, stack string) (spec.Cluster, error) {
	settings, err := spec.Parse(text)
	if settings.Name != "" || stack == "" {
		return settings, err
	}
	settings.Name = stack
	problems, _ := errors.AsType[spec.Problems](err)
	_, err = spec.Cluster{Name: stack}.Resolve()
	unnamed, _ := errors.AsType[spec.Problems](err)
	for _, problem := range unnamed {
		if problem.Path == "name" {
			problem.Remedy = "the stack's name cannot be the cluster's, so set this; " + problem.Remedy
			problems = append(problems, problem)
		}
	}
	return settings, problems.OrNil()
}

var fileNamePattern = regexp.MustCompile(`^Pulumi\.(.+)\.ya?ml$`)

// Check reports every problem in the content of the stack file at path.
func Check(path string, content []byte) error {
	var file struct {
		Config map[string]yaml.Node `yaml:"config"`
	}
	if err := yaml.Unmarshal(content, &file); err != nil {
		return fmt.Errorf("this is not a stack file: %w", err)
	}
	var problems spec.Problems
	for _, key := range slices.Sorted(maps.Keys(file.Config)) {
		if strings.HasPrefix(key, "lazuli:") && key != ClusterKey {
			problems = append(problems, spec.Problem{Path: key, Remedy: "there is no such setting; all of Lazuli's go under " + ClusterKey})
		}
	}
	if location := file.Config[LocationKey]; location.Value == "" {
		problems = append(problems, spec.Problem{Path: LocationKey, Remedy: "name an Azure region, such as westeurope"})
	}

	cluster := file.Config[ClusterKey]
	budget := 100_000
	text, err := yaml.Marshal(withoutAliases(&cluster, &budget))
	if budget < 0 {
		return fmt.Errorf("%s expands to over 100,000 values; use fewer aliases", ClusterKey)
	}
	if err != nil {
		return err
	}
	stack := ""
	if match := fileNamePattern.FindStringSubmatch(filepath.Base(path)); match != nil {
		stack = match[1]
	}
	_, err = Settings(text, stack)
	invalid, _ := errors.AsType[spec.Problems](err)
	return append(problems, invalid...).OrNil()
}

// withoutAliases copies a tree so that it stands alone: its anchors may be elsewhere in the file.
func withoutAliases(node *yaml.Node, budget *int) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	copied := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		if *budget--; *budget < 0 {
			return &yaml.Node{}
		}
		copied.Content = append(copied.Content, withoutAliases(child, budget))
	}
	return copied
}
