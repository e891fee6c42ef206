package naming

import (
	"strconv"
	"strings"
)

// AutoscaledTag has the autoscaler manage a scale set. Its value is the cluster's name.
const AutoscaledTag = TagPrefix + "autoscaled"

// AutoscalerLease is the Lease in kube-system that the autoscaler must hold in order to act.
const AutoscalerLease = "cluster-autoscaler"

// The tags that bound a set's size, and the start of those that describe its nodes while it has none.
const (
	MinTag            = "min"
	MaxTag            = "max"
	TemplateTagPrefix = "k8s.io_cluster-autoscaler_node-template_"
)

// MostTags is how many Azure allows on a resource.
const MostTags = 50

// A tag's name cannot have a slash.
var templateKey = strings.NewReplacer("_", "~2", "/", "_")

// LabelTag names the tag that tells the autoscaler of a label.
func LabelTag(key string) string { return TemplateTagPrefix + "label_" + templateKey.Replace(key) }

// TaintTag names the tag that tells the autoscaler of a taint.
func TaintTag(key string) string { return TemplateTagPrefix + "taint_" + templateKey.Replace(key) }

// AutoscalerTags describes one scale set of a pool to the autoscaler.
func AutoscalerTags(cluster, pool string, fewest, most int, labels map[string]string, taints []string) map[string]string {
	tags := map[string]string{
		AutoscaledTag:       cluster,
		MinTag:              strconv.Itoa(fewest),
		MaxTag:              strconv.Itoa(most),
		LabelTag(PoolLabel): pool,
	}
	for key, value := range labels {
		tags[LabelTag(key)] = value
	}
	for _, taint := range taints {
		key, value, effect := SplitTaint(taint)
		tags[TaintTag(key)] = value + ":" + effect
	}
	return tags
}

// ResourceTag names the tag that tells the autoscaler how much of a resource a node has for pods.
func ResourceTag(resource string) string { return TemplateTagPrefix + "resources_" + resource }
