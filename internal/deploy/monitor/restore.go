package monitor

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

// chooseRestore refuses a restore that cannot be done, and takes one that has been done out of what is wanted. What it
// cannot read it only warns of: the first member checks the same before anything stops, and nothing must hold up a repair.
func (m *Monitor) chooseRestore() error {
	asked := m.Wanted.RestoreFrom
	if asked == "" || engine.IsOffline(m.checks.Run) {
		return nil
	}
	backup := restore.Backup(asked)
	var record health.Record
	content, recordErr := m.ReadBlob(layout.RecordsContainer, layout.RecordBlob)
	if content != nil {
		recordErr = json.Unmarshal(content, &record)
	}
	again := fmt.Sprintf("to restore it again, set etcd.restoreFrom.attempt to %d",
		append(slices.Clone(record.Restored), asked).NextAttempt(backup))
	switch m.Before.RestoreProgress(m.Wanted, record) {
	case health.RestoreUnderWay:
		return nil
	case health.RestoreLeftInPlace:
		return m.checks.Run.Log.Info("The backup "+backup+" has been restored; "+again+".",
			&pulumi.LogArgs{Resource: m.checks.Parent})
	case health.RestoreNamedAgain:
		m.Wanted.RestoreFrom = ""
		return m.checks.Warn("this update restores nothing, since the backup " + backup + " has been restored before; " + again)
	case health.RestoreToBegin:
	}
	if refusal := m.Wanted.RestoreRefusal; refusal != "" {
		return restoreProblem(backup, refusal)
	}
	names, err := m.blobs.List(layout.BackupsContainer, backup)
	switch exists := slices.Contains(names, backup); {
	case err != nil:
		return m.checks.Warn("whether the backup " + backup + " exists, or has been restored before, is not checked: " +
			err.Error())
	case !exists && !m.HasRun():
		return restoreProblem(backup, "the cluster "+m.checks.Cluster+" has no such backup, and a backup restores only into "+
			"the cluster that made it; remove etcd.restoreFrom")
	case !exists:
		return restoreProblem(backup,
			"the cluster "+m.checks.Cluster+" has no such backup; give a name that lazuli backups lists")
	case recordErr != nil:
		return m.checks.Warn("whether the backup " + backup + " has been restored before is not checked: " + recordErr.Error())
	}
	return nil
}

func restoreProblem(backup, remedy string) error {
	return spec.Problems{{Path: "etcd.restoreFrom.backup", Value: backup, Remedy: remedy}}
}
