package health

import (
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

// RestoredVolumes says what a restore does to data. present has the disks and snapshots of the volumes' group, and of
// every group that the backup's manifest names.
func RestoredVolumes(manifest disk.Manifest, present []disk.Disk) (warnings []string) {
	named, found := map[string]bool{}, map[string]bool{}
	for _, entry := range manifest {
		named[disk.Key(entry.ID)] = true
	}
	var revived, unknown []disk.Entry
	for _, each := range present {
		found[disk.Key(each.ID)] = true
		switch _, isDeleted := each.Deleted(); {
		case isDeleted && named[disk.Key(each.ID)]:
			revived = append(revived, each.Entry())
		case !isDeleted && !named[disk.Key(each.ID)] && each.IsVolume():
			unknown = append(unknown, each.Entry())
		}
	}
	gone := slices.DeleteFunc(slices.Clone(manifest), func(entry disk.Entry) bool { return found[disk.Key(entry.ID)] })
	tell := func(text string, entries []disk.Entry) {
		if len(entries) > 0 {
			warnings = append(warnings, text+disk.Describe(entries))
		}
	}
	tell("the backup names these volumes and snapshots, whose data is gone for good; delete them after the restore:", gone)
	tell("the restore brings these deleted volumes and snapshots back:", revived)
	tell("the backup does not know these, so they are detached and kept until you delete them in Azure:", unknown)
	return warnings
}

// Unprotected warns of the volumes that go with their resource group. It is empty if there are none.
func Unprotected(group string, present []disk.Disk) string {
	var entries []disk.Entry
	for _, each := range present {
		if each.IsVolume() {
			entries = append(entries, each.Entry())
		}
	}
	if len(entries) == 0 {
		return ""
	}
	return "protect is off, so a destroy deletes these volumes and snapshots for good, with resource group " + group + ":" +
		disk.Describe(entries)
}
