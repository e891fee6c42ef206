package addons

import (
	"maps"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

// tagParameters are those of a class that has the disk driver set the tags. The driver splits one text at a delimiter, and
// each part at its first "=", so leftOut has the names with one.
func tagParameters(tags spec.Tags) (parameters map[string]string, leftOut []string) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		if strings.Contains(name, "=") {
			leftOut = append(leftOut, name)
		} else {
			pairs = append(pairs, name+"="+tags[name])
		}
	}
	if len(pairs) == 0 {
		return nil, leftOut
	}
	delimiter := ','
	for next := '¦'; strings.ContainsRune(strings.Join(pairs, ""), delimiter); next++ {
		delimiter = next
	}
	return map[string]string{"tags": strings.Join(pairs, string(delimiter)), "tagValueDelimiter": string(delimiter)}, leftOut
}
