// Package known lists names that Azure and Kubernetes define, so that a wrong one is caught before a node meets it.
package known

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
)

// Kind is one of the lists in names.txt.
type Kind string

// The kinds of [Kind]. A program's name stands for its flags.
const (
	APIServer         Kind = "kube-apiserver"
	ControllerManager Kind = "kube-controller-manager"
	Scheduler         Kind = "kube-scheduler"
	Etcd              Kind = "etcd"
	AdmissionPlugins  Kind = "admission plugins"
	Authorizers       Kind = "authorizers"
	FeatureGates      Kind = "feature gates"
	Regions           Kind = "regions"
	ServiceEndpoints  Kind = "service endpoints"
)

//go:embed names.txt
var namesFile string

// entry is a name, and the first and last minor version of Kubernetes that have it.
type entry struct {
	name        string
	first, last int
}

var lists = sync.OnceValue(func() map[Kind][]entry {
	read, kind := map[Kind][]entry{}, Kind("")
	for line := range strings.Lines(namesFile) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "["):
			kind = Kind(strings.Trim(line, "[]"))
		case !strings.HasPrefix(line, "#"):
			for word := range strings.FieldsSeq(line) {
				name, versions, _ := strings.Cut(word, ":")
				found := entry{name: name, last: 1000}
				_, _ = fmt.Sscanf(versions, "%d-%d", &found.first, &found.last) // A bound that is left out stays open.
				read[kind] = append(read[kind], found)
			}
		}
	}
	return read
})

// In lists the names that a minor version of Kubernetes has. With 0 it lists those of every version.
func (k Kind) In(minor int) (names []string) {
	for _, each := range lists()[k] {
		if minor == 0 || (each.first <= minor && minor <= each.last) {
			names = append(names, each.name)
		}
	}
	return names
}

// Nearest returns the name that is likeliest to be meant, or nothing if none is close.
func Nearest(wrong string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	// The time to compare grows with the length, and nothing this long is near.
	wrong = strings.ToLower(wrong[:min(len(wrong), 100)])
	distance := func(name string) int { return levenshtein.Distance(wrong, strings.ToLower(name), nil) }
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > max(2, len(nearest)/3) {
		return ""
	}
	return nearest
}

// Suggestion ends a message about a wrong name. It is empty if no name is close.
func Suggestion(wrong string, names []string) string {
	if nearest := Nearest(wrong, names); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}
