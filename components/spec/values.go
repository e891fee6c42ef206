package spec

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/internal/deploy/example"
)

// Values are another product's settings, which Lazuli hands on as JSON without reading them.
type Values map[string]any

func (v Values) check(at place) {
	if _, err := json.Marshal(v); err != nil {
		at.refuse("", "give only what JSON can hold: "+err.Error())
	}
}

// untyped reads a value as its YAML type says.
func (d *decoder) untyped(at place, node *yaml.Node, depth int) any {
	switch node = d.follow(at, node); {
	case node == nil:
		return nil
	case depth > mostDepth:
		at.refuse("", "nest values at most 64 deep")
		return nil
	case node.Kind == yaml.MappingNode:
		values := map[string]any{}
		for _, entry := range d.entries(at, node, 0, example.Value{}) {
			values[entry.key] = d.untyped(at.key(entry.key), entry.value, depth+1)
		}
		return values
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = d.untyped(at.index(i), item, depth+1)
		}
		return list
	}
	var scalar any
	if tag := node.ShortTag(); (tag == "!!bool" || tag == "!!int" || tag == "!!float") && node.Decode(&scalar) == nil {
		return scalar
	}
	return d.text(at, node)
}
