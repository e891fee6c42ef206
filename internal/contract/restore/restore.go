// Package restore names the restores of etcd, so that each happens only once.
package restore

import (
	"fmt"
	"strconv"
	"strings"
)

// Name names one attempt at restoring a backup. Configs, heartbeats and the cluster record hold it. That of a first
// attempt is the backup's own.
func Name(backup string, attempt int) string {
	if backup == "" || attempt <= 1 {
		return backup
	}
	return fmt.Sprintf("%s#%d", backup, attempt)
}

// Split undoes [Name].
func Split(name string) (backup string, attempt int) {
	backup, number, _ := strings.Cut(name, "#")
	attempt, _ = strconv.Atoi(number) // A first attempt has none.
	return backup, max(attempt, 1)
}

// Backup is the one that a [Name] restores.
func Backup(name string) string {
	backup, _ := Split(name)
	return backup
}

// History has the [Name] of each restore that a cluster has begun, in order.
type History []string

// NextAttempt is the lowest that restores a backup.
func (h History) NextAttempt(backup string) int {
	next := 1
	for _, name := range h {
		if restored, attempt := Split(name); restored == backup {
			next = max(next, attempt+1)
		}
	}
	return next
}

// Has is also true of an attempt that was skipped, since a revert may bring any lower number back.
func (h History) Has(name string) bool {
	backup, attempt := Split(name)
	return attempt < h.NextAttempt(backup)
}
