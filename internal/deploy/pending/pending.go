// Package pending has stand-ins for the settings that a preview does not know yet, because the resources that produce
// them are still to be made. A stand-in has the right form, so that the rules for all other settings still apply.
package pending

import (
	"regexp"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Name stands in for a resource group's, and is part of every other stand-in but [Range].
const Name = "lazuli-not-known-yet"

// Range is in a block that no network uses.
const Range = "240.255.255.255/32"

// ID stands in for that of a resource of this kind.
func ID(kind naming.Kind) string { return strings.ReplaceAll(kind.Form(), "*", Name) }

// Is reports whether any of these is a stand-in.
func Is(values ...string) bool { return standIn.MatchString(strings.Join(values, " ")) }

var standIn = regexp.MustCompile(`[\w/.:-]*` + Name + `[\w/.-]*|` + regexp.QuoteMeta(Range))

// Describe puts words in the place of each stand-in.
func Describe(text string) string { return standIn.ReplaceAllString(text, "(not known yet)") }
