package monitor

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

// TellOfVolumes says what this update's restore, and a destroy of an unprotected cluster, do to volumes. It never stops
// an update, which may be a repair.
func (m *Monitor) TellOfVolumes(group string, isProtected bool) error {
	if m.IsNew() {
		return nil
	}
	var warnings []string
	if m.Before.IsRestoring(m.Wanted) {
		var err error
		if warnings, err = m.restoredVolumes(group); err != nil {
			warnings = []string{"whether the backup's volumes still exist is not checked: " + err.Error()}
		}
	}
	if !isProtected {
		if present, err := m.disksIn(group); err != nil {
			warnings = append(warnings, "the volumes that a destroy would delete are not known: "+err.Error())
		} else if warning := health.Unprotected(group, present); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	var err error
	for _, warning := range warnings {
		err = errors.Join(err, m.checks.Warn(warning))
	}
	return err
}

func (m *Monitor) restoredVolumes(group string) ([]string, error) {
	content, err := m.ReadBlob(layout.BackupsContainer, disk.ManifestBlob(restore.Backup(m.Wanted.RestoreFrom)))
	if err != nil {
		return nil, err
	}
	if content == nil {
		return nil, errors.New("no list of them was stored with it; after the restore, lazuli status names any that is gone")
	}
	manifest, err := disk.DecodeManifest(content)
	if err != nil {
		return nil, err
	}
	// The deployer cannot look into another subscription.
	prefix, groups := disk.Key("/subscriptions/"+m.checks.Caller.SubscriptionId+"/resourceGroups/"), map[string]bool{}
	manifest = slices.DeleteFunc(manifest, func(entry disk.Entry) bool { return !strings.HasPrefix(disk.Key(entry.ID), prefix) })
	for _, entry := range manifest {
		name, _, _ := strings.Cut(strings.TrimPrefix(disk.Key(entry.ID), prefix), "/")
		groups[name] = true
	}
	groups[disk.Key(group)] = true
	present, err := m.disksIn(slices.Sorted(maps.Keys(groups))...)
	return health.RestoredVolumes(manifest, present), err
}

func (m *Monitor) disksIn(groups ...string) (all []disk.Disk, err error) {
	client, err := m.checks.Client()
	for _, group := range groups {
		if err == nil {
			var found []disk.Disk
			found, err = client.Disks(m.checks.Run.Context(), group)
			all = append(all, found...)
		}
	}
	return all, err
}
