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
}

// Set is a scale set, with its workers as they are, oldest first.
type Set struct {
	Workers []Worker
	// Most is the largest size that it is to have, also by the autoscaler's doing. It is 0 for a set that leaves.
	Most int
	// Zones matter only to a set that can grow.
	Zones []string
}

// Needed picks, among a set's workers, the first of each zone that has volumes. A set that shrinks removes them last.
func Needed(workers []Worker) (names []string) {
	var zones []string
	for _, worker := range workers {
		needsZone := slices.ContainsFunc(worker.Volumes, func(v Volume) bool { return !v.isInEveryZone() })
		if needsZone && !slices.Contains(zones, worker.Zone) {
			zones, names = append(zones, worker.Zone), append(names, worker.Name)
		}
	}
	return names
}

func (s Set) staying() []Worker {
	needed := Needed(s.Workers)
	isNeeded := func(worker Worker) bool { return slices.Contains(needed, worker.Name) }
	first := slices.DeleteFunc(slices.Clone(s.Workers), func(worker Worker) bool { return !isNeeded(worker) })
	return append(first, slices.DeleteFunc(slices.Clone(s.Workers), isNeeded)...)[:min(s.Most, len(s.Workers))]
}

// serves reports whether the set keeps or gets a worker in a zone. With fewer workers than zones, Azure chooses among them.
func (s Set) serves(zone string) bool {
	grows := s.Most > len(s.Workers) && s.Most >= len(s.Zones)
	return (grows && (slices.Contains(s.Zones, zone) || (zone == "" && len(s.Zones) == 0))) ||
		slices.ContainsFunc(s.staying(), func(worker Worker) bool { return worker.Zone == zone })
}

// Check takes all of a cluster's sets. It names a volume that would be left with no worker, and says what to do.
func Check(sets []Set) error {
	for _, set := range sets {
		for _, worker := range set.Workers {
			for _, volume := range worker.Volumes {
				if !slices.ContainsFunc(sets, func(other Set) bool {
					return other.Most > 0 && (volume.isInEveryZone() || other.serves(worker.Zone))
				}) {
					return stranded(worker, volume)
				}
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
