package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/internal/deploy/example"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// Parse reads the lazuli:cluster object from YAML or JSON and resolves it. Unknown, repeated and
// mistyped keys are reported together with the broken rules.
func Parse(text []byte) (Cluster, error) {
	if len(text) > scalar.MostBytes {
		return Cluster{}, Problems{{
			Path:   rootPath,
			Value:  fmt.Sprintf("%d bytes", len(text)),
			Remedy: "keep the settings under 1 MiB",
		}}
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return Cluster{}, Problems{{Path: rootPath, Remedy: "correct the syntax: " + err.Error()}}
	}

	var cluster Cluster
	var unreadable, broken Problems
	if len(document.Content) > 0 {
		reader := &decoder{budget: scalar.MostValues, misread: &broken}
		reader.decode(place{problems: &unreadable}, document.Content[0], reflect.ValueOf(&cluster).Elem(), example.Cluster())
		// Go cannot tell this false from none. Any other pod network has always taken it.
		if network := &cluster.Network; slices.Contains(reader.given, "network.policy") && !network.Policy {
			network.IgnorePolicies = network.IgnorePolicies || cmp.Or(network.CNI, Overlay).IsBuiltIn()
		}
	}
	cluster.resolve(place{problems: &broken})

	// A value that could not be read is left at zero, which would be reported again as missing.
	broken = slices.DeleteFunc(broken, func(rule Problem) bool {
		return slices.ContainsFunc(unreadable, func(unread Problem) bool {
			return unread.Path == rootPath || isWithinPath(rule.Path, unread.Path)
		})
	})
	return cluster, append(unreadable, broken...).OrNil()
}

const rootPath = "lazuli:cluster"

func isWithinPath(inner, outer string) bool {
	return inner == outer || strings.HasPrefix(inner, outer+".") || strings.HasPrefix(inner, outer+"[")
}

// decoder walks the YAML tree itself: the libraries' decoders stop early and know lines, not paths.
type decoder struct {
	// budget bounds the nodes visited, which aliases could otherwise multiply without end.
	budget int
	// misread is for values that are read all the same, so that the rules still apply to them.
	misread *Problems
	// given has the paths of the single values that have been read.
	given []string
}

func (d *decoder) follow(at place, node *yaml.Node) *yaml.Node {
	if d.budget--; d.budget < 0 {
		if d.budget == -1 {
			place{rootPath, at.problems}.refuse("", "the settings expand to over 100,000 values; use fewer aliases")
		}
		return nil
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Tag == "!!null" {
		return nil
	}
	return node
}

// decode shows the right value in a message about one of the wrong shape.
func (d *decoder) decode(at place, node *yaml.Node, target reflect.Value, right example.Value) {
	if node = d.follow(at, node); node == nil {
		return
	}
	switch target.Kind() {
	case reflect.Interface:
		if value := d.untyped(at, node, 0); value != nil {
			target.Set(reflect.ValueOf(value))
		}
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		// Only behind a pointer can a time of zero be told from none.
		duration, err := scalar.Duration(node.Value)
		if target.Type() != reflect.TypeFor[*time.Duration]() || err != nil || duration != 0 {
			d.decode(at, node, target.Elem(), right)
		}
	case reflect.Struct:
		if enabled := target.FieldByName("Enabled"); enabled.IsValid() && isBoolean(node.Value) {
			d.decode(at.key("enabled"), node, enabled, right.Key("enabled"))
			return
		}
		for _, entry := range d.entries(at, node, 0, right) {
			d.decodeField(at, entry, target, right)
		}
	case reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		entries := d.entries(at, node, 0, right)
		if target.Type() != reflect.TypeFor[Values]() && at.exceeds(len(entries), mostEntries) {
			return
		}
		for _, entry := range entries {
			value := reflect.New(target.Type().Elem()).Elem()
			d.decode(at.key(entry.key), entry.value, value, right.Entry())
			target.SetMapIndex(reflect.ValueOf(entry.key), value)
		}
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			at.refuse(node.Value, "give a list, such as "+right.String())
			return
		}
		if at.exceeds(len(node.Content), mostEntries) {
			return
		}
		target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.decode(at.index(i), item, target.Index(i), right.Entry())
		}
	default:
		d.given = append(d.given, at.path)
		d.decodeScalar(at, node, target, right)
	}
}

type entry struct {
	key   string
	value *yaml.Node
}

// entries lists a mapping's keys, followed by those it merges in with "<<".
func (d *decoder) entries(at place, node *yaml.Node, depth int, right example.Value) []entry {
	const maxMergeDepth = 16
	if node.Kind != yaml.MappingNode || depth > maxMergeDepth {
		defaultTo(&at.path, rootPath)
		at.refuse(node.Value, "give keys and values, such as "+cmp.Or(right.String(), "{key: value}"))
		return nil
	}
	var own, merged []entry
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch {
		case key.Tag == "!!merge":
			sources := []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode {
				sources = value.Content
			}
			for _, source := range sources {
				if source = d.follow(at, source); source != nil {
					merged = append(merged, d.entries(at, source, depth+1, right)...)
				}
			}
		case seen[key.Value]:
			at.key(key.Value).refuse(value.Value, "this key is given twice; keep one")
		default:
			seen[key.Value] = true
			own = append(own, entry{d.text(at.key(key.Value), key), value})
		}
	}
	for _, inherited := range merged {
		if !seen[inherited.key] {
			seen[inherited.key] = true
			own = append(own, inherited)
		}
	}
	return own
}

func (d *decoder) decodeField(at place, given entry, target reflect.Value, block example.Value) {
	var keys []string
	for field := range target.Type().Fields() {
		key := field.Tag.Get("json")
		if !field.IsExported() {
			continue
		}
		if key == given.key {
			d.decode(at.key(key), given.value, target.FieldByIndex(field.Index), block.Key(key))
			if (field.Type.Kind() == reflect.Int || field.Type.Kind() == reflect.Float64) && isZero(given.value.Value) &&
				target.Type() != reflect.TypeFor[Rotate]() {
				// In Go a zero asks for the default, which is not what a person who writes 0 means.
				at.key(key).refuse("0", "use a number above 0, or remove the key for its default")
			}
			return
		}
		keys = append(keys, key)
	}
	at.key(given.key).refuse(given.value.Value, "there is no such setting; "+suggest(given.key, keys))
}

func isZero(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && number == 0
}

func suggest(wrong string, keys []string) string {
	if nearest := known.Nearest(wrong, keys); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "use one of " + strings.Join(keys, ", ")
}
