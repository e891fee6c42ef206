// Package marketplace looks up Azure's marketplace images, whose publishers withdraw each version after some months.
package marketplace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Latest is the version that stands for the newest.
const Latest = "latest"

// URN names a version of an image.
type URN struct{ Publisher, Offer, SKU, Version string }

var urnPattern = regexp.MustCompile(`^([\w.-]+):([\w.-]+):([\w.-]+):(\d+\.\d+\.\d+|(?i:latest))$`)

// Parse reads publisher:offer:sku:version.
func Parse(image string) (urn URN, isURN bool) {
	parts := urnPattern.FindStringSubmatch(image)
	if parts == nil {
		return urn, false
	}
	return URN{parts[1], parts[2], parts[3], strings.ToLower(parts[4])}, true
}

func (u URN) String() string {
	return strings.Join([]string{u.Publisher, u.Offer, u.SKU, u.Version}, ":")
}

// In returns another version of the same SKU.
func (u URN) In(version string) URN {
	u.Version = version
	return u
}

// IsLatest reports whether an image is a URN that leaves the version open.
func IsLatest(image string) bool {
	urn, _ := Parse(image)
	return urn.Version == Latest
}

// AreOfOneSKU is false unless both images are URNs.
func AreOfOneSKU(a, b string) bool {
	first, isFirstURN := Parse(a)
	second, isSecondURN := Parse(b)
	return isFirstURN && isSecondURN && strings.EqualFold(first.In(Latest).String(), second.In(Latest).String())
}

// compareVersions goes by numbers, which may have leading zeros.
func compareVersions(a, b string) int {
	numbers := func(version string) (parts []int) {
		for text := range strings.SplitSeq(version, ".") {
			number, _ := strconv.Atoi(text) // Azure allows only numbers.
			parts = append(parts, number)
		}
		return parts
	}
	return slices.Compare(numbers(a), numbers(b))
}
