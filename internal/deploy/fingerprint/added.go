// Package fingerprint sums settings up, so that a cluster can tell whether it has them.
//
// Fingerprints are stored: in heartbeats, in node configs and in the names of scale sets. One that changed by itself
// would restart members or replace workers. So the settings of first-format.txt are written out here, in a form that
// never changes, and any later one counts by its tag "change" once it is set.
package fingerprint

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
)

// firstFormat lists paths. Nothing is ever added to it.
//
//go:embed first-format.txt
var firstFormat string

// added encodes the later settings that have one of the effects and are set. With none it is empty.
func added[T any](settings T, effects ...change.Effect) string {
	// A node release counts by what it brings, so naming the one that a cluster has changes nothing.
	// Tags count through [WithTags], since only some node releases are given them.
	// The pod network counts through its MTU, which only the overlay has.
	first := append(strings.Fields(firstFormat), "nodeRelease", "tags", "network.cni")
	var lines []string
	for _, value := range change.Values(settings) {
		if value.Does(effects...) && value.IsSet() && !slices.Contains(first, value.Path) {
			content, _ := json.Marshal(value.Value.Interface()) // Settings that JSON cannot hold are refused.
			lines = append(lines, value.At+"="+string(content)+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
