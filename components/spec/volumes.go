package spec

import (
	"time"

	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// Volumes says what becomes of the disks and snapshots of persistent volumes.
type Volumes struct {
	// KeepDeleted is how long Azure keeps the disk of a deleted volume, and a deleted snapshot: up to 8760h. With 0s they
	// go at once. Default: as long as etcd.backup.keep, and until no backup in the state store can name them.
	KeepDeleted *time.Duration `json:"keepDeleted" change:"restarts" since:"3"`
}

func (v Volumes) check(at place) {
	const longest = 365 * 24 * time.Hour
	if keep := v.KeepDeleted; keep != nil && (*keep < 0 || *keep > longest) {
		at.key("keepDeleted").refuse(keep.String(), "use a time from 0s to "+scalar.BriefDuration(longest))
	}
}
