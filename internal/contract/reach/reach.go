// Package reach tells whether every volume in use still has a worker that can attach it after a change to the pools.
// A disk stays in its zone, and one that has none attaches only to a machine that has none.
package reach

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Volume is a disk that is attached to a worker.
type Volume struct {
	// ID is the disk's, and SKU its kind.
	ID, SKU string
}

func (v Volume) isInEveryZone() bool { return strings.HasSuffix(v.SKU, "_ZRS") }

// Worker is one as Azure has it now.
type Worker struct {
	Name string
	// Zone is empty for one in no zone.
	Zone    string
	Volumes []Volume
	Leaves  bool
}

// Growth is a scale set that is to get more workers, or that the autoscaler may give some.
type Growth struct {
	Zones []string
	// Most is its largest size.
	Most int
}

// isSureOf is false for a set with fewer workers than zones, since Azure then chooses among them.
func (g Growth) isSureOf(zone string) bool {
	return g.Most >= max(1, len(g.Zones)) && (slices.Contains(g.Zones, zone) || (zone == "" && len(g.Zones) == 0))
}

// Needed picks, among a set's workers, the first of each zone that has volumes. A set that shrinks removes them last.
func Needed(workers []Worker) (names []string) {
	var zones []string
	for _, worker := range workers {
		if !slices.Contains(zones, worker.Zone) && slices.ContainsFunc(worker.Volumes, func(v Volume) bool { return !v.isInEveryZone() }) {
			zones, names = append(zones, worker.Zone), append(names, worker.Name)
		}
	}
	return names
}

// Check names a volume that would be left with no worker, and says what to do.
func Check(workers []Worker, growing []Growth) error {
	for _, worker := range workers {
		for _, volume := range worker.Volumes {
			stays := slices.ContainsFunc(workers, func(other Worker) bool {
				return !other.Leaves && (other.Zone == worker.Zone || volume.isInEveryZone())
			})
			comes := slices.ContainsFunc(growing, func(set Growth) bool {
				return set.isSureOf(worker.Zone) || (volume.isInEveryZone() && set.Most > 0)
			})
			if !stays && !comes {
				return stranded(worker, volume)
			}
		}
	}
	return nil
}

func stranded(worker Worker, volume Volume) error {
	remedy := "keep a pool in zone " + worker.Zone + ", with at least as many workers as zones"
	if volume.isInEveryZone() {
		remedy = "keep a pool with a worker"
	} else if worker.Zone == "" {
		remedy = "keep a pool without zones"
	}
	return fmt.Errorf("the volume %s is in use on %s, and no worker that can attach it would be left; %s, or first stop its pod",
		path.Base(volume.ID), worker.Name, remedy)
}
