package surface_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

var effectTexts = map[change.Effect]string{
	change.InPlace:  "Changes Azure's resources, the add-ons or the stack's state, and restarts no node.",
	change.Scales:   "Adds nodes, or drains and deletes some.",
	change.Restarts: "Reconfigures the control-plane nodes [in place](#control-plane-nodes-in-place).",
	change.Grows:    "[Grows](#etcds-disks) each etcd disk in turn. A smaller size is refused.",
	change.Replaces: "Replaces the [control plane's VMs](#the-control-planes-vms), each of which keeps its etcd disk.",
	change.Rolls:    "[Rolls](#pools) the pools that it concerns.",
	change.Restores: "[Restores](recovery.md#restoring) that backup, once.",
	change.Refused:  "Is refused, with the old and the new value.",
}

func TestTheTableOfChangesIsCurrent(t *testing.T) {
	settings, err := change.Settings[spec.Cluster]()
	require.NoError(t, err)
	rank := func(a, b change.Effect) int { return slices.Index(change.Effects, a) - slices.Index(change.Effects, b) }
	slices.SortStableFunc(settings, func(a, b change.Setting) int {
		return slices.CompareFunc(a.Effects, b.Effects, rank)
	})

	table := "| Settings | What changing one does |\n|---|---|\n"
	var paths []string
	for i, setting := range settings {
		paths = append(paths, "`"+setting.DeclaredAt+"`")
		if i+1 < len(settings) && slices.Equal(setting.Effects, settings[i+1].Effects) {
			continue
		}
		table += "| " + strings.Join(slices.Compact(paths), ", ") + " |"
		for _, effect := range setting.Effects {
			require.Contains(t, effectTexts, effect)
			table += " " + effectTexts[effect]
		}
		table, paths = table+" |\n", nil
	}

	const path = checkout + "/docs/changing-a-cluster.md"
	const begin, end = "<!-- make generate writes this table from components/spec -->\n", "<!-- end of the table -->\n"
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	before, rest, hasBegin := strings.Cut(string(page), begin)
	_, after, hasEnd := strings.Cut(rest, end)
	require.True(t, hasBegin && hasEnd, "the page must have both marks")
	golden.CheckFile(t, path, before+begin+table+end+after)
}
