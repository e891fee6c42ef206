package monitor

import (
	"maps"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// readSets asks Azure, which knows of a lost worker before the members do, and of sets that Pulumi's state lacks.
func (m *Monitor) readSets() (err error) {
	m.sets, err = m.listSets()
	return err
}

// HasRun reports whether any member has ever reported. Until then a cluster is new, and has nothing to drain.
func (m *Monitor) HasRun() bool { return len(m.Before.Beats) > 0 }

func (m *Monitor) listSets() (map[string]subscription.ScaleSet, error) {
	client, err := m.checks.Client()
	if err != nil {
		return nil, err
	}
	sets, err := client.ScaleSets(m.checks.Run.Context(), m.Before.Group)
	maps.DeleteFunc(sets, func(_ string, set subscription.ScaleSet) bool {
		return set.Tags[naming.ClusterTag] != m.checks.Cluster
	})
	return sets, err
}

func byName(sets map[string]subscription.ScaleSet) []subscription.ScaleSet {
	return slices.SortedFunc(maps.Values(sets), func(a, b subscription.ScaleSet) int { return strings.Compare(a.Name, b.Name) })
}

// ScaleSet is the named one as this run found it.
func (m *Monitor) ScaleSet(name string) (set subscription.ScaleSet, exists bool) {
	set, exists = m.sets[name]
	return set, exists
}

// ScaleSets are the cluster's as this run found them.
func (m *Monitor) ScaleSets() []subscription.ScaleSet { return byName(m.sets) }

// ScaleSetsNow asks Azure again.
func (m *Monitor) ScaleSetsNow() ([]subscription.ScaleSet, error) {
	sets, err := m.listSets()
	return byName(sets), err
}

// Workers are those that a set has now.
func (m *Monitor) Workers(set subscription.ScaleSet) ([]reach.Worker, error) {
	client, err := m.checks.Client()
	if err != nil {
		return nil, err
	}
	return client.Workers(m.checks.Run.Context(), m.Before.Group, set.Name)
}

// DeleteScaleSet deletes one with any workers that it has.
func (m *Monitor) DeleteScaleSet(set subscription.ScaleSet) error {
	client, err := m.checks.Client()
	if err != nil {
		return err
	}
	return client.DeleteScaleSet(m.checks.Run.Context(), set.ID)
}

// IsShort reports whether a running cluster lacks a scale set or some of its workers, and warns of the latter.
func (m *Monitor) IsShort(set string, fewest int) (bool, error) {
	if !m.HasRun() {
		return false, nil
	}
	found, exists := m.sets[set]
	if exists && found.SKU.Capacity < fewest {
		return true, m.checks.Warn(health.DescribeShort(set, found.SKU.Capacity, fewest))
	}
	return !exists, nil
}
