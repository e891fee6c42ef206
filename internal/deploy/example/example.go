// Package example has a right value for every setting, for messages and to stand in for what cannot be decrypted.
package example

import (
	_ "embed"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed example.yaml
var file []byte

// Value is the example of one setting, or of a block of them. The zero Value is none.
type Value struct{ node *yaml.Node }

// Cluster is the example of all the settings.
var Cluster = sync.OnceValue(func() Value {
	var document yaml.Node
	if err := yaml.Unmarshal(file, &document); err != nil {
		panic(err)
	}
	return Value{document.Content[0]}
})

func (v Value) child(i int) Value {
	if v.node == nil || i >= len(v.node.Content) {
		return Value{}
	}
	child := v.node.Content[i]
	if child.Kind == yaml.AliasNode {
		child = child.Alias
	}
	return Value{child}
}

// Key is the example of a block's setting.
func (v Value) Key(name string) Value {
	if v.node == nil || v.node.Kind != yaml.MappingNode {
		return Value{}
	}
	for i := 0; i < len(v.node.Content); i += 2 {
		if v.node.Content[i].Value == name {
			return v.child(i + 1)
		}
	}
	return Value{}
}

// Entry is the example of what a list holds, or a map whose keys the user chooses.
func (v Value) Entry() Value {
	if v.node != nil && v.node.Kind == yaml.MappingNode {
		return v.child(1)
	}
	return v.child(0)
}

// Scalar is empty for a list or a block.
func (v Value) Scalar() string {
	if v.node == nil {
		return ""
	}
	return v.node.Value
}

// String is YAML on one line.
func (v Value) String() string {
	if v.node == nil {
		return ""
	}
	text, _ := yaml.Marshal(v.brief()) // It has been read from YAML.
	return strings.TrimSpace(string(text))
}

func (v Value) brief() *yaml.Node {
	brief := &yaml.Node{Kind: v.node.Kind, Tag: v.node.Tag, Value: v.node.Value, Style: v.node.Style | yaml.FlowStyle}
	for i := range v.node.Content {
		brief.Content = append(brief.Content, v.child(i).brief())
	}
	// A block that the file has on one line is short enough to be shown whole.
	if v.node.Kind == yaml.MappingNode && v.node.Style != yaml.FlowStyle {
		brief.Content = brief.Content[:2]
	}
	return brief
}
