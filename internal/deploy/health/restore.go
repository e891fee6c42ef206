package health

import (
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
)

// Record is what the deployer reads of the cluster record.
type Record struct {
	Phase    string
	Restored restore.History
}

// RestoreProgress is how far the restore has come that the settings name.
type RestoreProgress int

// The kinds of [RestoreProgress].
const (
	RestoreToBegin RestoreProgress = iota
	RestoreUnderWay
	// RestoreLeftInPlace is done, and its name has stayed in the settings since.
	RestoreLeftInPlace
	// RestoreNamedAgain is done too, and its name has come back.
	RestoreNamedAgain
)

// RestoreProgress takes a record that is lost for an empty one.
func (s State) RestoreProgress(wanted Wanted, record Record) RestoreProgress {
	isTaken := slices.ContainsFunc(wanted.Members, func(member string) bool {
		return s.Beats[member].RestoreFrom == wanted.RestoreFrom
	})
	last := len(record.Restored) - 1
	switch {
	case isTaken && !s.IsRestoring(wanted):
		return RestoreLeftInPlace
	case isTaken, record.Phase == "restoring" && last >= 0 && record.Restored[last] == wanted.RestoreFrom:
		return RestoreUnderWay
	case record.Restored.Has(wanted.RestoreFrom):
		return RestoreNamedAgain
	}
	return RestoreToBegin
}
