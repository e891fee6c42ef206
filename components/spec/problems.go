package spec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// Problem is one thing wrong with the settings.
type Problem struct {
	// Path is the setting's place, such as nodePools.general.count.
	Path string
	// Value is what was given, or empty if nothing was.
	Value string
	// Remedy says what to do.
	Remedy string
}

// String is the problem on one line.
func (p Problem) String() string {
	if p.Value == "" {
		return fmt.Sprintf("%s: %s", shortened(p.Path), p.Remedy)
	}
	return fmt.Sprintf("%s: %q: %s", shortened(p.Path), shortened(p.Value), p.Remedy)
}

func shortened(text string) string {
	const longest = 300 // A resource ID must fit.
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}

// Problems is the error that this package returns: every problem, one to a line.
type Problems []Problem

// Error lists the problems.
func (p Problems) Error() string {
	lines := []string{"invalid settings:"}
	for _, problem := range p {
		lines = append(lines, "  "+problem.String())
	}
	return strings.Join(lines, "\n")
}

// OrNil returns the problems as an error, or nil if there are none.
func (p Problems) OrNil() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

// place is a path in the settings together with the list that problems found there go on.
type place struct {
	path     string
	problems *Problems
}

func (at place) key(name string) place {
	switch {
	case name == "" || strings.ContainsAny(name, ".[] ") || strings.ContainsFunc(name, unicode.IsControl):
		at.path += "[" + strconv.Quote(shortened(name)) + "]"
	case at.path == "":
		at.path = shortened(name)
	default:
		at.path += "." + shortened(name)
	}
	return at
}

func (at place) index(i int) place {
	at.path += "[" + strconv.Itoa(i) + "]"
	return at
}

func (at place) refuse(value, remedy string) {
	*at.problems = append(*at.problems, Problem{Path: at.path, Value: value, Remedy: remedy})
}

func (at place) between(value, lowest, highest int) {
	if value < lowest || value > highest {
		at.refuse(strconv.Itoa(value), fmt.Sprintf("use a number from %d to %d", lowest, highest))
	}
}

func resolveDuration(at place, setting *time.Duration, fallback, shortest, longest time.Duration) {
	defaultTo(setting, fallback)
	if *setting < shortest || *setting > longest {
		at.refuse(setting.String(),
			fmt.Sprintf("use a time from %s to %s", scalar.BriefDuration(shortest), scalar.BriefDuration(longest)))
	}
}

// choose defaults an enum to its first choice and gives it that choice's letter case.
func choose[T ~string](at place, value *T, choices []T) {
	defaultTo(value, choices[0])
	matches := func(choice T) bool { return strings.EqualFold(string(choice), string(*value)) }
	if i := slices.IndexFunc(choices, matches); i >= 0 {
		*value = choices[i]
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	at.refuse(string(*value), "use "+strings.Join(names, " or "))
}

func defaultTo[T comparable](setting *T, fallback T) {
	var zero T
	if *setting == zero {
		*setting = fallback
	}
}

func resolved[T any](settings T, path string, resolve func(*T, place)) (T, error) {
	var problems Problems
	resolve(&settings, place{path, &problems})
	return settings, problems.OrNil()
}

// resolvedEach resolves a copy of each entry, in the order of their names.
func resolvedEach[T any](at place, entries map[string]T, resolve func(entry *T, at place, name string)) map[string]T {
	entries = maps.Clone(entries)
	for _, name := range sortedKeys(entries) {
		entry := entries[name]
		resolve(&entry, at.key(name), name)
		entries[name] = entry
	}
	return entries
}
