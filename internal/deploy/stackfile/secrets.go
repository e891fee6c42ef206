package stackfile

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/internal/deploy/advice"
	"github.com/lazuli-k8s/lazuli/internal/deploy/example"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// WithoutSecrets returns a file that can be planned offline. Where a secret must have a certain form, an example stands
// in for it, or else it is left out.
func (f File) WithoutSecrets() File {
	f.Config = maps.Clone(f.Config)
	for key, standIn := range map[string]string{LocationKey: exampleLocation, SubscriptionKey: "", advice.EnvironmentKey: ""} {
		if f.Config[key] == scalar.Secret {
			f.Config[key] = standIn
		}
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(f.Config[ClusterKey]), &document) != nil || len(document.Content) == 0 {
		return f
	}
	countProblems := func() int {
		text, _ := yaml.Marshal(&document) // It has been read from YAML.
		f.Config[ClusterKey] = string(text)
		_, problems := f.Settings()
		return len(problems)
	}
	left := countProblems()
	// try keeps an edit only if it takes a problem away.
	try := func(node *yaml.Node, edited yaml.Node) bool {
		before := *node
		*node = edited
		if count := countProblems(); count < left {
			left = count
			return true
		}
		*node = before
		return false
	}
	var visit func(parent *yaml.Node, right example.Value)
	visit = func(parent *yaml.Node, right example.Value) {
		for i, node := range slices.Backward(parent.Content) {
			own := right.Entry()
			if parent.Kind == yaml.MappingNode && i%2 == 1 && right.Key(parent.Content[i-1].Value) != (example.Value{}) {
				own = right.Key(parent.Content[i-1].Value)
			}
			switch shorter := *parent; {
			case left == 0 || node.Value != scalar.Secret:
				visit(node, own)
			case try(node, yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: own.Scalar()}):
			case parent.Kind == yaml.SequenceNode:
				shorter.Content = slices.Concat(parent.Content[:i], parent.Content[i+1:])
				try(parent, shorter)
			default:
				try(node, yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"})
			}
		}
	}
	visit(document.Content[0], example.Cluster())
	countProblems()
	return f
}
