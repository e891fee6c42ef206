package surface_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

// anyCase matches the words in any letter case, for which JSON Schema's patterns have no flag.
func anyCase(words ...string) string {
	var pattern strings.Builder
	for _, letter := range strings.Join(words, "|") {
		if unicode.IsLetter(letter) {
			pattern.WriteString("[" + string(unicode.ToLower(letter)) + string(unicode.ToUpper(letter)) + "]")
		} else {
			pattern.WriteRune(letter)
		}
	}
	return "^(" + pattern.String() + ")$"
}

// schemaOf takes what the parser does: numbers in quotes, an empty value, and a secret, which is an object, in place of
// text.
func (c catalogue) schemaOf(of reflect.Type) *jsonschema.Schema {
	switch choices := c.choices[of.Name()]; {
	case of == reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Types: []string{"string", "null"}, Pattern: scalar.DurationPattern}
	case of == reflect.TypeFor[spec.Values]():
		return &jsonschema.Schema{Types: []string{"object", "null"}}
	case choices != nil:
		enum := &jsonschema.Schema{Types: []string{"string", "null"}, Pattern: anyCase(choices...)}
		for _, choice := range choices {
			enum.Examples = append(enum.Examples, choice)
		}
		return enum
	}
	switch of.Kind() {
	case reflect.Pointer:
		return c.schemaOf(of.Elem())
	case reflect.Slice:
		return &jsonschema.Schema{Types: []string{"array", "null"}, Items: c.schemaOf(of.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: c.schemaOf(of.Elem())}
	case reflect.Int:
		return &jsonschema.Schema{Types: []string{"integer", "string", "null"}, Pattern: `^-?[0-9]+$`}
	case reflect.Float64:
		return &jsonschema.Schema{Types: []string{"number", "string", "null"}, Pattern: `^-?[0-9.]+$`}
	case reflect.Bool:
		return &jsonschema.Schema{Types: []string{"boolean", "string", "null"}, Pattern: anyCase("true", "false")}
	case reflect.String:
		return &jsonschema.Schema{
			Types:    []string{"string", "number", "boolean", "object", "null"},
			Required: []string{"secure"},
		}
	}
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	object := &jsonschema.Schema{
		Types:                []string{"object", "null"},
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: nothing,
	}
	if _, isSwitch := of.FieldByName("Enabled"); isSwitch {
		object.Types = append(object.Types, "boolean")
	}
	for _, s := range c.settingsOf(of) {
		property := c.schemaOf(s.Type)
		if property.Description = s.meaning; s.fallback != "" {
			property.Description += " Default: " + s.fallback + "."
		}
		if object.Properties[s.key] = property; s.required {
			object.Required = append(object.Required, s.key)
		}
	}
	return object
}

func TestTheSchemaIsCurrentAndTellsGoodFromBad(t *testing.T) {
	content, err := json.MarshalIndent(&jsonschema.Schema{
		Schema:      "http://json-schema.org/draft-07/schema#",
		Description: "A Pulumi stack file for Lazuli. Generated from components/spec.",
		Properties: map[string]*jsonschema.Schema{"config": {Properties: map[string]*jsonschema.Schema{
			stackfile.LocationKey: {Description: "An Azure region, such as swedencentral.", Types: []string{"string"}},
			stackfile.ClusterKey:  readCatalogue(t).schemaOf(reflect.TypeFor[spec.Cluster]()),
		}}},
	}, "", " ")
	require.NoError(t, err)
	golden.CheckFile(t, checkout+"/stacks/schema.json", string(content)+"\n")

	var published jsonschema.Schema
	require.NoError(t, json.Unmarshal(content, &published))
	compiled, err := published.Resolve(nil)
	require.NoError(t, err)
	validate := func(text string) error {
		var file any
		require.NoError(t, yaml.Unmarshal([]byte(text), &file))
		return compiled.Validate(file)
	}
	files, err := filepath.Glob(checkout + "/stacks/Pulumi.*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, path := range files {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NoError(t, validate(string(text)), path)
	}
	for settings, valid := range map[string]bool{
		"api: {access: PRIVATE}, ssh: null, tags: {a: 1, b: {secure: x}}, nodePools: {a: {zones: ['1', 2]}}": true,
		"etcd: {backup: {keep: 7d}}, nodePools: {a: {spot: true}}":                                           true,
		"api: {access: open}":           false,
		"protekt: true":                 false,
		"tags: {a: {b: c}}":             false,
		"nodePools: {a: {count: many}}": false,
	} {
		assert.Equal(t, valid, validate("config: {'lazuli:cluster': {kubernetesVersion: 1.37.3, "+settings+"}}") == nil,
			settings)
	}
}
