package spec

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/internal/deploy/example"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// text returns a value as Pulumi would hand it to the program, and refuses one that loses something on the way.
func (d *decoder) text(at place, node *yaml.Node) string {
	handed := scalar.AsPulumiReads(node)
	if !strings.EqualFold(handed, node.Value) {
		place{at.path, d.misread}.refuse(node.Value, scalar.Misread+handed+"; put it in quotes")
	}
	return handed
}

// decodeScalar goes by the text and not its YAML type, since "pulumi config set" quotes as it sees fit.
func (d *decoder) decodeScalar(at place, node *yaml.Node, target reflect.Value, right example.Value) {
	if node.Kind != yaml.ScalarNode {
		at.refuse("", "give a single value, such as "+right.String())
		return
	}
	switch value := target.Addr().Interface().(type) {
	case *time.Duration:
		duration, err := scalar.Duration(node.Value)
		if err != nil || duration == 0 {
			at.refuse(node.Value, "give a time with its unit, such as "+right.String())
		}
		*value = duration
	case *int:
		number, ok := d.number(at, node)
		if !ok || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
			at.refuse(node.Value, "give a whole number, such as "+right.String())
			return
		}
		*value = int(number)
	case *float64:
		number, ok := d.number(at, node)
		if !ok {
			at.refuse(node.Value, "give a number, such as "+right.String())
		}
		*value = number
	case *bool:
		if *value = strings.EqualFold(node.Value, "true"); !isBoolean(node.Value) {
			at.refuse(node.Value, "use true or false")
		}
	default:
		target.SetString(d.text(at, node))
	}
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

func (d *decoder) number(at place, node *yaml.Node) (float64, bool) {
	handed := scalar.AsPulumiReads(node)
	number, err := strconv.ParseFloat(handed, 64)
	if typed, typedErr := strconv.Atoi(node.Value); typedErr == nil && float64(typed) != number {
		place{at.path, d.misread}.refuse(node.Value, scalar.Misread+handed+"; leave out the leading zero")
	}
	return number, err == nil
}
