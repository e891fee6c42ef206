// Package disk describes the disks and snapshots that hold volumes' data, as Azure has them.
package disk

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// Driver is the name of Azure's CSI driver for disks.
const Driver = "disk.csi.azure.com"

// The agents' leader sets these tags to the time at which it found the fact.
const (
	// DeletedTag says that Kubernetes has deleted the volume or the snapshot. Only such a one expires.
	DeletedTag = "lazuli-deleted"
	// UnclaimedTag says that the cluster does not know it, as after a restore of an earlier backup.
	UnclaimedTag = "lazuli-unclaimed"
)

// Disk is a managed disk or a snapshot, in the shape in which Resource Manager lists it.
type Disk struct {
	ID, Name string
	// ManagedBy is the ID of the machine that it is attached to.
	ManagedBy  string
	Zones      []string
	Tags       map[string]string
	SKU        struct{ Name string }
	Properties struct {
		DiskSizeGB  int
		TimeCreated time.Time
	}
}

// Key is for comparing IDs, whose letter case Azure does not keep.
func Key(id string) string { return strings.ToLower(id) }

// IsSnapshot goes by a resource's ID.
func IsSnapshot(id string) bool {
	return strings.Contains(Key(id), "/providers/microsoft.compute/snapshots/")
}

// IsVolume is false for etcd's disks, and for others that neither the driver has made nor Kubernetes has deleted.
func (d Disk) IsVolume() bool {
	return d.Tags["k8s-azure-created-by"] == "kubernetes-azure-dd" || d.Tags[DeletedTag] != ""
}

// Owner is the claim or the VolumeSnapshot that it was made for, with its namespace, if its tags tell.
func (d Disk) Owner() string {
	tag := "kubernetes.io-created-for-pvc-"
	if IsSnapshot(d.ID) {
		tag = "kubernetes.io-created-for-snapshot-"
	}
	return strings.Trim(d.Tags[tag+"namespace"]+"/"+d.Tags[tag+"name"], "/")
}

// Deleted is when Kubernetes deleted it. A tag that is no time counts as none, so that nothing expires by it.
func (d Disk) Deleted() (time.Time, bool) {
	at, err := time.Parse(time.RFC3339, d.Tags[DeletedTag])
	return at, err == nil
}

// Entry is how a list names it.
func (d Disk) Entry() Entry { return Entry{ID: d.ID, Owner: d.Owner()} }

// Entry names a disk or a snapshot, and the claim or the VolumeSnapshot that has it.
type Entry struct {
	ID    string `json:"id"`
	Owner string `json:"owner,omitempty"`
}

// Kind is disk or snapshot.
func (e Entry) Kind() string {
	if IsSnapshot(e.ID) {
		return "snapshot"
	}
	return "disk"
}

// Describe lists entries for people, each on a new line.
func Describe(entries []Entry) string {
	var lines []string
	for _, entry := range entries {
		lines = append(lines, fmt.Sprintf("\n  %s (%s %s)", cmp.Or(entry.Owner, "no claim"), entry.Kind(), path.Base(entry.ID)))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
