// Package scalar knows what becomes of a stack file's single values on their way to the program.
package scalar

import (
	"encoding/json"
	"time"

	"go.yaml.in/yaml/v3"
)

// The limits of a stack file and of the settings in it lie far above real use.
const (
	MostBytes  = 1 << 20
	MostValues = 100_000
)

// Secret stands for a value that is not to be shown, or that only Pulumi can decrypt.
const Secret = "[secret]"

// Misread starts the remedy for a value that reaches the program as another than was typed.
const Misread = "YAML reads this as "

// AsPulumiReads returns a value's text after Pulumi has read it by its YAML type: 1.10 becomes 1.1, and a date gains a
// time.
func AsPulumiReads(node *yaml.Node) string {
	var value any
	if node.Kind != yaml.ScalarNode || node.Decode(&value) != nil {
		return node.Value
	}
	switch value := value.(type) {
	case string:
		return value
	case time.Time:
		return value.String()
	}
	if text, err := json.Marshal(value); err == nil {
		return string(text)
	}
	return node.Value
}
