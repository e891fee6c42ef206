// Package change reads what changing a setting does, which each field in components/spec says in its tag "change".
//
// A tag covers all that is beneath its field. The guards on create-only settings, the fingerprints and the table in
// docs/changing-a-cluster.md all follow from these tags.
package change

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Effect is one thing that a change does to a running cluster.
type Effect string

// The kinds of [Effect].
const (
	// InPlace changes Azure's resources or the add-ons, and restarts no node.
	InPlace Effect = "inPlace"
	// Scales adds or removes nodes.
	Scales Effect = "scales"
	// Restarts reconfigures the members in place, one at a time.
	Restarts Effect = "restarts"
	// Grows enlarges the members' disks, and then does as Restarts. A smaller value is refused.
	Grows Effect = "grows"
	// Replaces gives the members new VMs.
	Replaces Effect = "replaces"
	// Rolls moves pools to new scale sets.
	Rolls Effect = "rolls"
	// Restores puts etcd back to a backup.
	Restores Effect = "restores"
	// Refused is for what cannot change once the cluster exists.
	Refused Effect = "refused"
)

// Effects lists every kind, from the mildest.
var Effects = []Effect{InPlace, Scales, Restarts, Grows, Replaces, Rolls, Restores, Refused}

// Setting is a field that has no settings beneath it.
type Setting struct {
	// Path is as in a stack file, with NAME for a map's keys and [] for a list's entries.
	Path string
	// DeclaredAt is the path of the field whose tag covers it.
	DeclaredAt string
	Effects    []Effect
	Tag        reflect.StructTag
}

// Does reports whether changing the setting has any of these effects.
func (s Setting) Does(effects ...Effect) bool {
	return slices.ContainsFunc(s.Effects, func(own Effect) bool { return slices.Contains(effects, own) })
}

func (s Setting) field(field reflect.StructField) Setting {
	s.Path, s.Tag = join(s.Path, field.Tag.Get("json")), field.Tag
	if declared := field.Tag.Get("change"); declared != "" {
		s.DeclaredAt, s.Effects = s.Path, nil
		for effect := range strings.SplitSeq(declared, ",") {
			s.Effects = append(s.Effects, Effect(effect))
		}
	}
	return s
}

func (s Setting) entry(of reflect.Type) Setting {
	if of.Kind() == reflect.Map {
		s.Path += ".NAME"
	} else {
		s.Path += "[]"
	}
	return s
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func holdsSettings(of reflect.Type) bool {
	return (of.Kind() == reflect.Map || of.Kind() == reflect.Slice) && of.Elem().Kind() == reflect.Struct
}

// Settings lists those of a type. It fails for each that does not say once, in known words, what changing it does.
func Settings[T any]() (settings []Setting, err error) {
	var visit func(at Setting, of reflect.Type)
	visit = func(at Setting, of reflect.Type) {
		switch {
		case holdsSettings(of):
			visit(at.entry(of), of.Elem())
		case of.Kind() == reflect.Struct:
			for field := range of.Fields() {
				if !field.IsExported() {
					continue
				}
				inner := at.field(field)
				if at.DeclaredAt != "" && inner.DeclaredAt != at.DeclaredAt {
					err = errors.Join(err, fmt.Errorf("%s: the tag of %s covers it; keep one", inner.Path, at.DeclaredAt))
				}
				visit(inner, field.Type)
			}
		default:
			isUnknown := func(effect Effect) bool { return !slices.Contains(Effects, effect) }
			if len(at.Effects) == 0 || slices.ContainsFunc(at.Effects, isUnknown) {
				err = errors.Join(err, fmt.Errorf("%s: give it a tag \"change\" with some of %v", at.Path, Effects))
			}
			settings = append(settings, at)
		}
	}
	visit(Setting{}, reflect.TypeFor[T]())
	return settings, err
}

// Value is what one setting is set to.
type Value struct {
	Setting
	// At is the path with this value's own keys and indexes.
	At    string
	Value reflect.Value
}

var bracketsToDots = strings.NewReplacer("[", ".", "]", "")

// Dotted is At as messages show it, such as nodePools.general.count.
func (v Value) Dotted() string { return bracketsToDots.Replace(v.At) }

// IsSet is false for a zero value, and for an empty list or map.
func (v Value) IsSet() bool {
	if kind := v.Value.Kind(); kind == reflect.Map || kind == reflect.Slice {
		return v.Value.Len() > 0
	}
	return !v.Value.IsZero()
}

// Values lists all in the settings, in no fixed order.
func Values[T any](settings T) (values []Value) {
	var visit func(Value)
	visit = func(v Value) {
		switch of := v.Value.Type(); {
		case holdsSettings(of):
			for key, entry := range v.Value.Seq2() {
				visit(Value{v.entry(of), fmt.Sprintf("%s[%v]", v.At, key), entry})
			}
		case of.Kind() == reflect.Struct:
			for field, inner := range v.Value.Fields() {
				if field.IsExported() {
					visit(Value{v.field(field), join(v.At, field.Tag.Get("json")), inner})
				}
			}
		default:
			values = append(values, v)
		}
	}
	visit(Value{Value: reflect.ValueOf(settings)})
	return values
}
