package spec

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// shape has the kind of each field of another product's document, by its path. [] stands for a list's entries, and * for
// a map's keys. That product's own types would add minutes to the build of every program that imports Lazuli.
type shape map[string]string

var (
	//go:embed shape-kubelet.txt
	kubeletFields string
	//go:embed shape-audit.txt
	auditFields string
)

func checkShape(at place, fields string, document Values) {
	s := shape{"": "object"}
	for line := range strings.Lines(fields) {
		path, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		s[path] = kind
	}
	// In Go a value may be of any type that JSON can hold.
	var plain any
	content, err := json.Marshal(document)
	if document.check(at); err == nil && json.Unmarshal(content, &plain) == nil {
		s.check(at, "", plain)
	}
}

func (s shape) check(at place, path string, value any) {
	kind := s[path]
	if value == nil || kind == "any" {
		return
	}
	if remedy := misfit(kind, value); remedy != "" {
		at.refuse(fmt.Sprint(value), remedy)
		return
	}
	list, _ := value.([]any)
	for i, entry := range list {
		s.check(at.index(i), path+"[]", entry)
	}
	object, _ := value.(map[string]any)
	for _, key := range sortedKeys(object) {
		switch known := s.keysUnder(path); {
		case slices.Contains(known, "*"):
			s.check(at.key(key), path+".*", object[key])
		case slices.Contains(known, key):
			s.check(at.key(key), path+"."+key, object[key])
		default:
			at.key(key).refuse(fmt.Sprint(object[key]), "there is no such field; "+suggest(key, known))
		}
	}
}

func (s shape) keysUnder(parent string) (keys []string) {
	for _, path := range sortedKeys(s) {
		if key, isUnder := strings.CutPrefix(path, parent+"."); isUnder && !strings.ContainsAny(key, ".[") {
			keys = append(keys, key)
		}
	}
	return keys
}

// misfit is the remedy for a value that is not of this kind, or empty.
func misfit(kind string, value any) string {
	text, isText := value.(string)
	number, isNumber := value.(float64)
	var fits bool
	var remedy string
	switch kind {
	case "object":
		_, fits = value.(map[string]any)
		remedy = "give keys and values, such as {key: value}"
	case "list":
		_, fits = value.([]any)
		remedy = "give a list, such as [a, b]"
	case "boolean":
		_, fits = value.(bool)
		remedy = "give true or false, without quotes"
	case "integer":
		fits, remedy = isNumber && number == math.Trunc(number), "give a whole number, without quotes"
	case "number":
		fits, remedy = isNumber, "give a number, without quotes"
	case "duration":
		_, err := time.ParseDuration(text)
		fits, remedy = err == nil, "give a time with its unit, such as 90s"
	case "text":
		fits, remedy = isText, "give text, in quotes"
	default:
		fits, remedy = slices.Contains(strings.Fields(kind), text), "use "+strings.ReplaceAll(kind, " ", " or ")
	}
	if fits {
		return ""
	}
	return remedy
}
