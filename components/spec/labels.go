package spec

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

const (
	keyRemedy   = "use a key such as tier or example.com/tier, its last part up to 63 letters, digits, '-', '_' and '.'"
	valueRemedy = "use a value of up to 63 letters, digits, '-', '_' and '.' that starts and ends with a letter or digit"
)

var (
	// Kubernetes or Lazuli sets these, and would overwrite a pool's value.
	ownedLabelPrefixes = []string{
		naming.LabelDomain + "/", "kubernetes.io/", "beta.kubernetes.io/", "topology.kubernetes.io/",
		"node.kubernetes.io/instance-type", "node-role.kubernetes.io/control-plane", naming.RestrictedPoolLabel,
	}
	taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
)

func isLabelKey(key string) bool { return len(content.IsLabelKey(key)) == 0 }

func isLabelValue(value string) bool { return len(content.IsLabelValue(value)) == 0 }

func checkLabels(at place, labels map[string]string) {
	if at.exceeds(len(labels), mostLabels) {
		return
	}
	for _, key := range sortedKeys(labels) {
		if !isLabelKey(key) {
			at.key(key).refuse(key, keyRemedy)
		} else if slices.ContainsFunc(ownedLabelPrefixes, func(prefix string) bool {
			return strings.HasPrefix(key, prefix)
		}) {
			at.key(key).refuse(key, "Kubernetes or Lazuli sets this label; use a key in a domain of your own")
		}
		if !isLabelValue(labels[key]) {
			at.key(key).refuse(labels[key], valueRemedy)
		}
	}
}

func resolveTaints(at place, given []string) []string {
	if at.exceeds(len(given), mostLabels) {
		return nil
	}
	taints, seen := slices.Clone(given), map[string]bool{}
	for i, text := range given {
		key, value, effect := naming.SplitTaint(text)
		if known := slices.IndexFunc(taintEffects, func(known string) bool {
			return strings.EqualFold(known, effect)
		}); known >= 0 {
			taints[i], effect = strings.TrimSuffix(text, effect)+taintEffects[known], taintEffects[known]
		}
		switch {
		case !slices.Contains(taintEffects, effect):
			at.index(i).refuse(text, "write key=value:Effect, with the effect "+strings.Join(taintEffects, " or "))
		case !isLabelKey(key):
			at.index(i).refuse(text, keyRemedy)
		case !isLabelValue(value):
			at.index(i).refuse(text, valueRemedy)
		case strings.HasPrefix(key, "node.kubernetes.io/") || strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/"):
			at.index(i).refuse(text, "Kubernetes sets and removes this taint; use a key in a domain of your own")
		case seen[key+":"+effect]:
			at.index(i).refuse(text, "list each key and effect once")
		}
		seen[key+":"+effect] = true
	}
	return taints
}
