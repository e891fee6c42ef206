// Package quota counts the cores that an update adds to those that Azure has now, and compares them with the
// subscription's limits.
package quota

import (
	"slices"
	"strings"
)

// The quotas that are no family's, as [Usages] names them.
const total, spot = "cores", "lowprioritycores"

// Usage is one quota of a location.
type Usage struct {
	// Name is as Azure spells it.
	Name        string
	Used, Limit int
}

// Usages are by their names in lower case.
type Usages map[string]Usage

// Sizes is what a location offers.
type Sizes interface {
	// Family names a size's quota, and says how many cores it counts as. Both are zero for one that is not listed.
	Family(size string) (family string, cores int)
	// Like lists those that could take a size's place.
	Like(size string) []string
}

// Machine is as much of one as its quota depends on.
type Machine struct {
	Size   string
	IsSpot bool
}

// Is ignores letter case, as Azure does.
func (m Machine) Is(other Machine) bool {
	return strings.EqualFold(m.Size, other.Size) && m.IsSpot == other.IsSpot
}

func (m Machine) quotas(sizes Sizes) []string {
	if m.IsSpot {
		return []string{spot}
	}
	family, _ := sizes.Family(m.Size)
	return []string{strings.ToLower(family), total}
}

func (m Machine) cores(quota string, sizes Sizes) int {
	if _, cores := sizes.Family(m.Size); slices.Contains(m.quotas(sizes), quota) {
		return cores
	}
	return 0
}

// Change takes the control plane or a pool from what Azure has to what the settings ask for.
type Change struct {
	// Path is that of its settings.
	Path   string
	Wanted Machine
	// Count is how many it ends with, and Kept how many of those exist.
	Count, Kept int
	// Former are those that it replaces.
	Former []Machine
	// Surge is how many more than Count may exist meanwhile.
	Surge int
	// IsAtOnce says that all the new ones are made before any former one goes, whatever Surge is.
	IsAtOnce bool
	// IsRepair says that the settings ask for no more than they did.
	IsRepair bool
}

// AddsMachines is false for a change that no quota can stand in the way of.
func (c Change) AddsMachines() bool { return c.Count > c.Kept }

// ControlPlane is the Path of the change that ends before the pools' begin.
const ControlPlane = "controlPlane"

// cores returns what it adds to a quota at the worst moment, and in the end.
func (c Change) cores(quota string, sizes Sizes) (peak, final int) {
	former := make([]int, len(c.Former))
	for i, machine := range c.Former {
		former[i] = machine.cores(quota, sizes)
	}
	slices.Sort(former) // At worst the smallest go first.
	each, freed := c.Wanted.cores(quota, sizes), 0
	for gone := 0; ; gone++ {
		wanted := c.Count
		if !c.IsAtOnce {
			wanted = min(wanted, c.Count+c.Surge-len(former[gone:]))
		}
		final = max(0, wanted-c.Kept)*each - freed
		if peak = max(peak, final); gone == len(former) {
			return peak, final
		}
		freed += former[gone]
	}
}

// peak is the most that an update adds to a quota. The pools change side by side.
func peak(quota string, sizes Sizes, changes []Change) int {
	var ofPlane, withPools int
	for _, change := range changes {
		most, final := change.cores(quota, sizes)
		if change.Path == ControlPlane {
			ofPlane, most = most, final
		}
		withPools += most
	}
	return max(ofPlane, withPools)
}
