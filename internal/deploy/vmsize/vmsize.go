// Package vmsize reads what the name of an Azure VM size says of it.
package vmsize

import (
	"regexp"
	"strings"
)

// Processor architectures, as Go and Kubernetes name them.
const (
	AMD64 = "amd64"
	ARM64 = "arm64"
)

// The groups are the family, the number, a constrained size's cores, the feature letters and the suffixes.
var namePattern = regexp.MustCompile(`^standard_([a-z]+)([0-9]+)(?:-([0-9]+))?([a-z]*)((?:_[a-z0-9]+)*)$`)

func parse(size string) (family, features string) {
	if match := namePattern.FindStringSubmatch(strings.ToLower(size)); match != nil {
		return match[1], match[4]
	}
	return "", ""
}

// IsName reports whether size is formed like Standard_D4s_v5, in any letter case.
func IsName(size string) bool {
	family, _ := parse(size)
	return family != ""
}

// Architecture is Arm for a size with the feature letter p.
func Architecture(size string) string {
	if _, features := parse(size); strings.Contains(features, "p") {
		return ARM64
	}
	return AMD64
}

// LacksPremiumStorage is true of a size with no s in its family (DS, GS) or among its feature letters.
func LacksPremiumStorage(size string) bool {
	family, features := parse(size)
	return family != "" && !strings.Contains(family+features, "s")
}

var lowerSuffix = regexp.MustCompile(`^(v\d+|cc|xl)$`)

// Spelling gives a size's name Azure's letter case, so that no other spelling counts as a change.
func Spelling(size string) string {
	family, _ := parse(size)
	parts := strings.Split(strings.ToLower(size), "_")
	parts[0], parts[1] = "Standard", strings.ToUpper(family)+parts[1][len(family):]
	for i, suffix := range parts[2:] {
		if suffix == "promo" {
			parts[2+i] = "Promo"
		} else if !lowerSuffix.MatchString(suffix) {
			parts[2+i] = strings.ToUpper(suffix)
		}
	}
	return strings.Join(parts, "_")
}
