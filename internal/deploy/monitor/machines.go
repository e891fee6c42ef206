package monitor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// VM is a member's as this run found it, or nil.
func (m *Monitor) VM(member string) *subscription.VM { return m.vms[member] }

// HasVMs reports whether this run found any member's.
func (m *Monitor) HasVMs() bool { return len(m.vms) > 0 }

// readSets asks Azure, which knows of a lost worker before the members do. Until they report, a cluster is new.
func (m *Monitor) readSets() (err error) {
	if len(m.Before.Beats) > 0 {
		m.sets, err = m.listSets()
	}
	return err
}

func (m *Monitor) listSets() (map[string]subscription.ScaleSet, error) {
	client, err := m.checks.Client()
	if err != nil {
		return nil, err
	}
	return client.ScaleSets(m.checks.Run.Context(), m.Before.Group)
}

// IsShort reports whether a scale set exists and lacks workers, and warns of that.
func (m *Monitor) IsShort(set string, fewest int) (bool, error) {
	if found, exists := m.sets[set]; exists && found.SKU.Capacity < fewest {
		return true, m.checks.Warn(health.DescribeShort(set, found.SKU.Capacity, fewest))
	}
	return false, nil
}

// Pools names those that have scale sets.
func (m *Monitor) Pools() (pools []string, err error) {
	sets := m.sets
	if sets == nil && m.HasVMs() {
		sets, err = m.listSets()
	}
	for _, set := range sets {
		if pool := set.Tags[naming.PoolTag]; pool != "" && !slices.Contains(pools, pool) {
			pools = append(pools, pool)
		}
	}
	return pools, err
}

// CountWorkers asks Azure for the size of a pool.
func (m *Monitor) CountWorkers(pool string) (workers int, err error) {
	sets, err := m.listSets()
	for _, set := range sets {
		if set.Tags[naming.PoolTag] == pool {
			workers += set.SKU.Capacity
		}
	}
	return workers, err
}

// checkSize refuses one that could not join the other members in their availability set, once one has left it.
func (m *Monitor) checkSize() error {
	i := slices.IndexFunc(m.Wanted.Members, func(member string) bool {
		vm := m.vms[member]
		return vm != nil && vm.AvailabilitySetID != "" && !strings.EqualFold(vm.Size, m.Wanted.Size)
	})
	if i < 0 || len(m.vms) == 1 {
		return nil
	}
	client, err := m.checks.Client()
	if err != nil {
		return err
	}
	fits, err := client.FitsAvailabilitySet(m.checks.Run.Context(), m.vms[m.Wanted.Members[i]].AvailabilitySetID, m.Wanted.Size)
	if fits || err != nil {
		return err
	}
	return spec.Problems{{
		Path:  "controlPlane.size",
		Value: m.Wanted.Size,
		Remedy: fmt.Sprintf("the hardware of the control plane's availability set does not have it; use one that az vm "+
			"list-vm-resize-options --resource-group %s --name %s lists, or shrink the control plane to one node first",
			m.Before.Group, m.Wanted.Members[i]),
	}}
}
