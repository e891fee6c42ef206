package e2e_test

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// nodeFacts is what tells afterwards whether nodes were restarted, replaced, added, removed or labelled.
type nodeFacts struct {
	memberVMs       []string
	memberProcesses map[string]string
	workers         []string
	labelled        int
}

func (c cluster) nodeFacts(t *testing.T) nodeFacts {
	return nodeFacts{c.memberVMs(t), c.processes(t, members(1)...), rig.Names(c.Nodes(t, general)), len(c.Nodes(t, "team"))}
}

// stepsBetween leaves out the texts.
func stepsBetween(was, now nodeFacts) (steps []outline.Step) {
	switch {
	case !slices.Equal(was.memberVMs, now.memberVMs):
		steps = append(steps, outline.Step{Action: outline.Replace})
	case !maps.Equal(was.memberProcesses, now.memberProcesses):
		steps = append(steps, outline.Step{Action: outline.Restart})
	}
	inPool := func(action outline.Action) []outline.Step {
		return append(steps, outline.Step{Action: action, Pool: "general"})
	}
	switch {
	case !slices.ContainsFunc(was.workers, func(worker string) bool { return slices.Contains(now.workers, worker) }):
		return inPool(outline.Replace)
	case len(now.workers) > len(was.workers):
		return inPool(outline.Add)
	case len(now.workers) < len(was.workers):
		return inPool(outline.Remove)
	case now.labelled != was.labelled:
		return inPool(outline.Relabel)
	}
	return steps
}

func TestUpdatesDoWhatDiffSays(t *testing.T) {
	c := cluster{Stack: newSandbox(t).Stack(t, "sandbox")}
	c.Edit(t, rig.NoAddons)
	c.up(t, "controlPlane: {count: 1}")
	c.SaveKubeconfig(t)
	former := filepath.Join(t.TempDir(), filepath.Base(c.File()))
	for _, edit := range [][2]string{
		{"a drain timeout", "nodePools: {general: {rollout: {drainTimeout: 2m}}}"},
		{"a label", "nodePools: {general: {labels: {team: shop}}}"},
		{"fewer workers, and a flag", "{nodePools: {general: {count: 1}}, controlPlane: {apiServer: {extraArgs: {event-ttl: 2h}}}}"},
		{"the kubelet, and a size", "{nodePools: {general: {kubelet: {maxPods: 90}}}, controlPlane: {size: Standard_D8s_v5}}"},
		{"more workers", "nodePools: {general: {count: 2}}"},
	} {
		rig.Step(t, edit[0], func(t *testing.T) {
			writeFile(t, former, readFile(t, c.File()))
			c.Edit(t, edit[1])
			var said []outline.Step
			for _, step := range rig.Decode[outline.Summary](t, c.Lazuli("diff", "--format=json", former, c.File())).Steps {
				said = append(said, outline.Step{Action: step.Action, Pool: step.Pool})
			}
			before := c.nodeFacts(t)
			c.Up().Must(t)
			assert.Equal(t, said, stepsBetween(before, c.nodeFacts(t)))
		})
	}
}
