package outline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// Summary is what an update does.
type Summary struct {
	Changes []Change `json:"changes"`
	// Steps are in the order in which they happen.
	Steps          []Step `json:"steps"`
	APIInterrupted bool   `json:"apiInterrupted"`
	// ExtraVMs and ExtraCores are the most that it needs at once, beyond what the cluster has. ExtraCores leaves out sizes
	// whose names do not tell.
	ExtraVMs   int      `json:"extraVMs"`
	ExtraCores int      `json:"extraCores"`
	Warnings   []string `json:"warnings"`
}

// Change is of one setting. A value that is not set is empty.
type Change struct {
	Path string `json:"path"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Action is what a [Step] does to nodes.
type Action string

// The kinds of [Action].
const (
	Add      Action = "add"
	Restart  Action = "restart"
	Replace  Action = "replace"
	Remove   Action = "remove"
	Relabel  Action = "relabel"
	Restore  Action = "restore"
	Rebounds Action = "changeBounds"
	MovePods Action = "movePodNetwork"
)

// Step concerns a pool or, if Pool is empty, the control plane.
type Step struct {
	Action Action `json:"action"`
	Pool   string `json:"pool,omitempty"`
	Text   string `json:"text"`
}

// Compare sums up the update from one outline to another. That of a cluster which does not exist yet is empty.
func Compare(was, now Outline) Summary {
	s := Summary{Changes: []Change{}, Steps: []Step{}, Warnings: []string{}}
	if now.ControlPlane != nil {
		s.compareControlPlanes(*pointer.OrEmpty(was.ControlPlane), *now.ControlPlane)
	}
	for _, name := range slices.Sorted(maps.Keys(now.Pools)) {
		s.comparePools(name, was.Pools[name], now.Pools[name])
	}
	for _, name := range slices.Sorted(maps.Keys(was.Pools)) {
		if _, stays := now.Pools[name]; !stays {
			s.Changes = append(s.Changes, Change{Path: "nodePools." + name, From: "a pool"})
			workers := total(was.Pools[name].Sets).describe()
			s.step(Remove, name, "Drain and delete pool %s, with its %s.", name, workers)
			s.warn("this update removes the pool %s with its %s, so its pods must fit on other nodes", name, workers)
		}
	}
	return s
}

func (s *Summary) step(action Action, pool, format string, values ...any) {
	s.Steps = append(s.Steps, Step{action, pool, fmt.Sprintf(format, values...)})
}

func (s *Summary) warn(format string, values ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, values...))
}

func (s *Summary) compareSettings(was, now Settings) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(paths)
	shown := func(value string) string {
		if strings.HasPrefix(value, hidden) {
			return scalar.Secret
		}
		return value
	}
	for _, path := range slices.Compact(paths) {
		if was[path] != now[path] {
			s.Changes = append(s.Changes, Change{path, shown(was[path]), shown(now[path])})
		}
	}
}

const backupPath, attemptPath = "etcd.restoreFrom.backup", "etcd.restoreFrom.attempt"

func (c ControlPlane) restores(was ControlPlane) bool {
	attempt := func(of ControlPlane) int {
		number, _ := strconv.Atoi(of.Settings[attemptPath]) // The first is not recorded.
		return number
	}
	backup := c.Settings[backupPath]
	return backup != "" && (backup != was.Settings[backupPath] || attempt(c) > attempt(was))
}

// Before returns this outline, corrected so that the update to another restores a backup only if it really does.
func (c ControlPlane) Before(now ControlPlane, isRestoring bool) *ControlPlane {
	if now.restores(c) != isRestoring {
		c.Settings = maps.Clone(c.Settings)
		c.Settings[backupPath], c.Settings[attemptPath] = now.Settings[backupPath], now.Settings[attemptPath]
		if isRestoring {
			delete(c.Settings, backupPath)
		}
	}
	return &c
}

func (s *Summary) compareControlPlanes(was, now ControlPlane) {
	kept := now.Nodes[:min(len(was.Nodes), len(now.Nodes))]
	added, removed := now.Nodes[len(kept):], was.Nodes[len(kept):]
	s.ExtraVMs += len(added)
	s.ExtraCores += len(added)*now.Cores + len(kept)*max(0, now.Cores-was.Cores)
	if len(added) > 0 {
		s.step(Add, "", "Create %s.", describeNodes(added))
	}
	if len(was.Nodes) == 0 {
		return
	}
	s.compareSettings(was.Settings, now.Settings)
	if backup := now.Settings[backupPath]; now.restores(was) {
		s.APIInterrupted = true
		s.step(Restore, "", "Stop all control-plane nodes, and restore etcd from the backup %s.", backup)
		s.warn("this update restores the backup %s: all that was written to the cluster since then is lost", backup)
	}
	if from, to := was.Settings[cniPath], now.Settings[cniPath]; from != to {
		s.step(MovePods, "", "Move the pods' traffic from %s to %s, once every node has reached the others that way. "+
			"Connections that are open between nodes may be reset once.", from, to)
	}
	inTurn := ""
	if len(kept) > 1 {
		inTurn = ", one at a time"
	}
	switch {
	case was.Machine != now.Machine:
		s.step(Replace, "", "Drain and replace %s%s. etcd's disks are kept.", describeNodes(kept), inTurn)
	case was.Config != now.Config:
		s.step(Restart, "", "Reconfigure %s%s, and restart what has changed there.", describeNodes(kept), inTurn)
	}
	if (was.Machine != now.Machine || was.Config != now.Config) && len(was.Nodes) == 1 && len(added) == 0 {
		s.APIInterrupted = true
	}
	if len(removed) > 0 {
		s.step(Remove, "", "Drain and delete %s.", describeNodes(removed))
	}
}

func describeNodes(names []string) string {
	if len(names) == 1 {
		return "the control-plane node " + names[0]
	}
	return "the control-plane nodes " + strings.Join(names, ", ")
}

func (s *Summary) comparePools(name string, was, now Pool) {
	before, after := total(was.Sets), total(now.Sets)
	if was.Sets == nil {
		s.step(Add, name, "Create pool %s, with %s.", name, after.describe())
		s.ExtraVMs, s.ExtraCores = s.ExtraVMs+after.Fewest, s.ExtraCores+after.Fewest*now.Cores
		return
	}
	s.compareSettings(was.Settings, now.Settings)
	outdated := maps.Clone(was.Sets)
	maps.DeleteFunc(outdated, func(generation string, _ Share) bool { return now.Sets[generation].Most > 0 })
	growth := max(0, after.Fewest-before.Fewest)
	switch replaced := total(outdated); {
	case replaced.Most > 0 && after.Most > 0:
		s.step(Replace, name, "Drain and replace the %s of pool %s, with maxSurge %d and maxUnavailable %s.",
			replaced.describe(), name, now.Surge, now.Unavailable)
		if before != after {
			s.Steps[len(s.Steps)-1].Text += " It ends with " + after.describe() + "."
		}
		// The peak comes as the first new workers start, or just before the last old ones go.
		had, lasting := before.Most, min(max(before.Most, after.Fewest), after.Most)
		s.ExtraVMs += max(0, lasting+now.Surge-had)
		s.ExtraCores += max(0, min(now.Surge, lasting+now.Surge-had)*now.Cores, lasting*now.Cores+(now.Surge-had)*was.Cores)
	case before == after:
	case before.Fewest == before.Most && after.Fewest == after.Most && growth > 0:
		s.step(Add, name, "Add %s to pool %s.", count(growth, "worker"), name)
		s.ExtraVMs, s.ExtraCores = s.ExtraVMs+growth, s.ExtraCores+growth*now.Cores
	case before.Fewest == before.Most && after.Fewest == after.Most:
		s.step(Remove, name, "Drain and delete %d of the %s of pool %s.", before.Most-after.Most, before.describe(), name)
	default:
		s.step(Rebounds, name, "Bring pool %s to %s: add any that it lacks, and drain and delete any above that.", name,
			after.describe())
		s.ExtraVMs, s.ExtraCores = s.ExtraVMs+growth, s.ExtraCores+growth*now.Cores
	}
	if before.Most > 0 && after.Most == 0 {
		s.warn("this update leaves the pool %s with no workers, so its pods must fit on other nodes", name)
	}
	differs := func(key string) bool {
		return was.Settings["nodePools."+name+key] != now.Settings["nodePools."+name+key]
	}
	if len(outdated) < len(was.Sets) && (differs(".labels") || differs(".taints")) {
		s.step(Relabel, name, "Change the labels and taints of pool %s's workers in place, with no drain.", name)
	}
}

// workers is the bounds of a pool's size.
type workers struct{ Fewest, Most int }

func total(sets map[string]Share) (sum workers) {
	for _, set := range sets {
		sum = workers{sum.Fewest + set.Fewest, sum.Most + set.Most}
	}
	return sum
}

func (w workers) describe() string {
	if w.Fewest == w.Most {
		return count(w.Most, "worker")
	}
	return fmt.Sprintf("%d to %s", w.Fewest, count(w.Most, "worker"))
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// IsEmpty reports whether the update has nothing to do for these settings.
func (s Summary) IsEmpty() bool { return len(s.Changes)+len(s.Steps) == 0 }

// Text leaves out the warnings.
func (s Summary) Text() string {
	if s.IsEmpty() {
		return "No setting changes.\n"
	}
	var text strings.Builder
	if len(s.Changes) > 0 {
		text.WriteString("Settings that change:\n")
	}
	for _, each := range s.Changes {
		fmt.Fprintf(&text, "  %s: %s -> %s\n", each.Path, cmp.Or(each.From, "(not set)"), cmp.Or(each.To, "(not set)"))
	}
	if len(s.Steps) == 0 {
		text.WriteString("No node is restarted, drained or replaced.\n")
	} else {
		text.WriteString("What happens to the nodes, the control plane first:\n")
	}
	for i, each := range s.Steps {
		fmt.Fprintf(&text, "  %d. %s\n", i+1, each.Text)
	}
	if s.APIInterrupted {
		text.WriteString("The API is interrupted. Running pods keep running.\n")
	} else if len(s.Changes) > 0 || slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Action != Add }) {
		text.WriteString("The API stays available.\n")
	}
	if s.ExtraVMs+s.ExtraCores == 0 {
		return text.String() + "It needs no more VMs or cores.\n"
	}
	return text.String() + fmt.Sprintf("It needs up to %s and %s.\n", count(s.ExtraVMs, "more VM"),
		count(s.ExtraCores, "more core"))
}
