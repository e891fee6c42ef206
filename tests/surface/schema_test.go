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

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/golden"
	"github.com/lazuli-k8s/lazuli/internal/stackfile"
)

// schema is the part of JSON Schema, draft 7, that the settings need.
type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Examples    []string          `json:"examples,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Others      json.RawMessage   `json:"additionalProperties,omitempty"`
	Items       *schema           `json:"items,omitempty"`
}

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

// schemaOf takes what the parser does: numbers in quotes, an empty value, and a secret, which is an object, in place of text.
func (c catalogue) schemaOf(t *testing.T, of reflect.Type) schema {
	switch choices := c.choices[of.Name()]; {
	case of == reflect.TypeFor[time.Duration]():
		return schema{Type: []string{"string", "null"}, Pattern: `^([0-9.]+(h|m|s|ms))+$`}
	case of == reflect.TypeFor[spec.Values]():
		return schema{Type: []string{"object", "null"}}
	case choices != nil:
		return schema{Type: []string{"string", "null"}, Pattern: anyCase(choices...), Examples: choices}
	}
	switch of.Kind() {
	case reflect.Pointer:
		return c.schemaOf(t, of.Elem())
	case reflect.Slice:
		return schema{Type: []string{"array", "null"}, Items: new(c.schemaOf(t, of.Elem()))}
	case reflect.Map:
		entry, err := json.Marshal(c.schemaOf(t, of.Elem()))
		require.NoError(t, err)
		return schema{Type: []string{"object", "null"}, Others: entry}
	case reflect.Int:
		return schema{Type: []string{"integer", "string", "null"}, Pattern: `^-?[0-9]+$`}
	case reflect.Float64:
		return schema{Type: []string{"number", "string", "null"}, Pattern: `^-?[0-9.]+$`}
	case reflect.Bool:
		return schema{Type: []string{"boolean", "string", "null"}, Pattern: anyCase("true", "false")}
	case reflect.String:
		return schema{Type: []string{"string", "number", "boolean", "object", "null"}, Required: []string{"secure"}}
	}
	object := schema{Type: []string{"object", "null"}, Properties: map[string]schema{}, Others: json.RawMessage("false")}
	for _, s := range c.settingsOf(of) {
		property := c.schemaOf(t, s.Type)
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
	content, err := json.MarshalIndent(schema{
		Dialect: "http://json-schema.org/draft-07/schema#", Description: "A Pulumi stack file for Lazuli. Generated from components/spec.",
		Properties: map[string]schema{"config": {Properties: map[string]schema{
			stackfile.LocationKey: {Description: "An Azure region, such as westeurope.", Type: []string{"string"}},
			stackfile.ClusterKey:  readCatalogue(t).schemaOf(t, reflect.TypeFor[spec.Cluster]()),
		}}},
	}, "", " ")
	require.NoError(t, err)
	golden.CheckFile(t, checkout+"/stacks/schema.json", string(content)+"\n")

	compiled, err := jsonschema.CompileString("schema.json", string(content))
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
		"api: {access: open}": false, "protekt: true": false, "tags: {a: {b: c}}": false, "nodePools: {a: {count: many}}": false,
	} {
		assert.Equal(t, valid, validate("config: {'lazuli:cluster': {kubernetesVersion: 1.37.3, "+settings+"}}") == nil, settings)
	}
}
