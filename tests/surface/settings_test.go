package surface_test

import (
	"fmt"
	"go/ast"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

// setting is a field of the settings, as its type and its comment describe it.
type setting struct {
	key, meaning, fallback string
	required               bool
	reflect.StructField
}

// catalogue knows the comments of the fields, by TYPE.FIELD, and the choices of each type that has constants.
type catalogue struct {
	comments map[string]string
	choices  map[string][]string
}

func readCatalogue(t *testing.T) catalogue {
	c := catalogue{map[string]string{}, map[string][]string{}}
	exports := exportsOf(t, "components/spec")
	constants := exports.Consts
	for _, declared := range exports.Types {
		constants = append(constants, declared.Consts...)
		for _, field := range fieldsOf(declared) {
			c.comments[declared.Name+"."+field.Names[0].Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
		}
	}
	for _, group := range constants {
		for _, declared := range group.Decl.Specs {
			value := declared.(*ast.ValueSpec)
			choice, err := strconv.Unquote(value.Values[0].(*ast.BasicLit).Value)
			require.NoError(t, err)
			kind := value.Type.(*ast.Ident).Name
			c.choices[kind] = append(c.choices[kind], choice)
		}
	}
	return c
}

var commentPattern = regexp.MustCompile(`^\w+ (?:is |are )?(.)(.*?)(?: Default: (.*)\.| (Required)\.)?$`)

func (c catalogue) settingsOf(structure reflect.Type) (settings []setting) {
	for field := range structure.Fields() {
		if !field.IsExported() {
			continue
		}
		parts := commentPattern.FindStringSubmatch(c.comments[structure.Name()+"."+field.Name])
		meaning := string(unicode.ToUpper(rune(parts[1][0]))) + parts[2]
		settings = append(settings, setting{field.Tag.Get("json"), meaning, parts[3], parts[4] != "", field})
	}
	return settings
}

func (c catalogue) form(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "time"
	case t == reflect.TypeFor[spec.Values]():
		return "any map"
	case c.choices[t.Name()] != nil:
		return "`" + strings.Join(c.choices[t.Name()], "`, `") + "`"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return c.form(t.Elem())
	case reflect.Slice:
		return "list of " + c.form(t.Elem())
	case reflect.Map:
		return "map of " + c.form(t.Elem())
	case reflect.Int, reflect.Float64:
		return "number"
	case reflect.Bool:
		return "boolean"
	}
	return "text"
}

// section returns the type and the path of what is under a setting, if it has settings of its own.
func (s setting) section(path string) (reflect.Type, string) {
	inner := s.Type
	if kind := inner.Kind(); kind == reflect.Slice || kind == reflect.Map {
		inner, path = inner.Elem(), path+map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: ".NAME"}[kind]
	}
	if inner.Kind() != reflect.Struct {
		return nil, ""
	}
	return inner, path + "."
}

func (c catalogue) rows(structure reflect.Type, prefix string) (rows string) {
	for _, s := range c.settingsOf(structure) {
		if inner, path := s.section(prefix + s.key); inner != nil && prefix != "" {
			rows += fmt.Sprintf("| `%s` | | | %s |\n%s", prefix+s.key, s.meaning, c.rows(inner, path))
		} else if inner == nil {
			if s.required {
				s.fallback = "Required"
			} else if s.fallback != "" && !strings.Contains(s.fallback, " ") {
				s.fallback = "`" + s.fallback + "`"
			}
			rows += fmt.Sprintf("| `%s` | %s | %s | %s |\n", prefix+s.key, c.form(s.Type), s.fallback, s.meaning)
		}
	}
	return rows
}

const settingsPage = "<!-- Generated from components/spec by make generate -->\n# Settings\n\n" +
	"These go under `lazuli:cluster` in a [stack file](stack-files.md). In Go they are `spec.Cluster`. A time has " +
	"its unit, as in `90s` or `168h`.\n" +
	"[Networking](networking.md), [Node pools](node-pools.md), " +
	"[Add-ons](addons.md) and [Security](security.md) explain them, and\n" +
	"[Changing a cluster](changing-a-cluster.md) says which cannot change.\n"

func TestTheSettingsPageIsCurrent(t *testing.T) {
	const heading = "\n| Setting | Form | Default | Meaning |\n|---|---|---|---|\n"
	c, cluster := readCatalogue(t), reflect.TypeFor[spec.Cluster]()
	page := settingsPage + heading + c.rows(cluster, "")
	for _, s := range c.settingsOf(cluster) {
		if inner, path := s.section(s.key); inner != nil {
			page += fmt.Sprintf("\n## %s\n\n%s\n%s%s", s.key, s.meaning, heading, c.rows(inner, path))
		}
	}
	golden.CheckFile(t, checkout+"/docs/settings.md", page)
}

func TestTheStatedDefaultsAreTheRealOnes(t *testing.T) {
	resolved, err := spec.Parse(
		[]byte(`{kubernetesVersion: 1.37.3, api: {allowedCIDRs: [203.0.113.0/24]}, nodePools: {a: {}, b: {os: windows}}}`))
	require.NoError(t, err)
	c, compared := readCatalogue(t), 0
	var compare func(reflect.Value)
	compare = func(structure reflect.Value) {
		for _, s := range c.settingsOf(structure.Type()) {
			value := reflect.Indirect(structure.FieldByIndex(s.Index))
			if value.Kind() == reflect.Struct {
				compare(value)
			} else if s.fallback != "" && !strings.Contains(s.fallback, " ") {
				compared++
				assert.Regexp(t, "^"+regexp.QuoteMeta(s.fallback)+"(0m)?(0s)?$", fmt.Sprint(value), s.Name)
			}
		}
	}
	compare(reflect.ValueOf(resolved))
	pool := resolved.NodePools["a"]
	pool.Windows = resolved.NodePools["b"].Windows
	compare(reflect.ValueOf(pool))
	assert.Greater(t, compared, 30)
}
