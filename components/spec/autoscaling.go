package spec

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// IsAutoscaled reports whether the pool has MinCount and MaxCount.
func (p NodePool) IsAutoscaled() bool { return p.MinCount != nil && p.MaxCount != nil }

// checkTags is about the autoscaler, which learns a pool's bounds, labels and taints from tags.
func (p NodePool) checkTags(at place, tags Tags) {
	const lazulis = 3
	if !p.IsAutoscaled() {
		return
	}
	if count := len(tags) + lazulis +
		len(naming.AutoscalerTags("", "", 0, 0, p.Labels, p.Taints)); count > naming.MostTags {
		at.refuse(strconv.Itoa(count)+" tags",
			fmt.Sprintf(
				"an autoscaled pool needs a tag for each label and taint, and Azure allows %d; "+
					"use fewer tags, labels or taints", naming.MostTags))
	}
	for _, name := range sortedKeys(tags) {
		if folded := strings.ToLower(name); folded == naming.MinTag || folded == naming.MaxTag ||
			strings.HasPrefix(folded, naming.TemplateTagPrefix) {
			place{"tags", at.problems}.key(name).refuse(name,
				"the autoscaler reads this tag on "+at.path+"; use another name")
		}
	}
}

func (p NodePool) checkAutoscaling(at place) {
	if !p.IsAutoscaled() {
		return
	}
	if *p.MaxCount >= 0 && *p.MaxCount < len(p.Zones) {
		at.key("maxCount").refuse(strconv.Itoa(*p.MaxCount),
			"each zone has a scale set with a share of this; raise it, or use fewer zones")
	}
	seen := map[string]bool{}
	once := func(at place, value, tag string) {
		if tag = strings.ToLower(tag); seen[tag] {
			at.refuse(value,
				"an autoscaled pool needs a tag for each key, whatever its letter case or effect; use another key")
		}
		seen[tag] = true
	}
	for _, key := range sortedKeys(p.Labels) {
		once(at.key("labels").key(key), key, naming.LabelTag(key))
	}
	for i, taint := range p.Taints {
		key, _, _ := naming.SplitTaint(taint)
		once(at.key("taints").index(i), taint, naming.TaintTag(key))
	}
}
