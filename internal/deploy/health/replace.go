package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// NeedsNewVM compares a member's VM as Azure has it with the wanted one, whose fingerprint is target. Pulumi's state is
// no guide, since a refresh copies into it whatever Azure has added or left out.
func (s State) NeedsNewVM(member string, live, wanted subscription.Shape, target heartbeat.Target) bool {
	beat := s.Beats[member]
	cameUpOnIt := beat.Machine == string(target) && beat.RetiredFor == ""
	if cameUpOnIt && s.reports(member) {
		return false
	}
	sameKey := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	// Only an edit, and no new version, takes a VM from an image whose version is left open.
	isEdited := beat.Machine != "" && beat.Machine != string(target)
	hasImage := strings.EqualFold(live.Image, wanted.Image) ||
		(wanted.TakesAnyVersion && !isEdited && marketplace.AreOfOneSKU(live.Image, wanted.Image))
	if !hasImage || !slices.EqualFunc(live.Keys, wanted.Keys, sameKey) ||
		live.HasPlan != wanted.HasPlan || live.TrustedLaunch != wanted.TrustedLaunch {
		return true
	}
	// A person can change these on a VM, and its member would not leave service for that.
	return !cameUpOnIt && (!strings.EqualFold(live.Size, wanted.Size) || (live.DiskGB != 0 && live.DiskGB != wanted.DiskGB) ||
		live.NameServers != wanted.NameServers)
}

// CheckRetired fails until a member's VM may be replaced to suit the target.
func (s State) CheckRetired(member string, target heartbeat.Target) error {
	beat, hasRun := s.Beats[member]
	voters := s.Voters()
	up, votes := voters[member]
	switch {
	case s.VMs[member] != Running || (!hasRun && !votes):
		return nil // It has nothing to hand over.
	case len(voters) == 0:
		if silent := s.silent(); len(silent) > 0 {
			return fmt.Errorf("whether %s is in service is not known: %s", member, strings.Join(s.Troubles(silent), "; and "))
		}
		return nil // There is no quorum to lose.
	case !up && (!s.reports(member) || len(beat.Voters) == 0):
		return nil
	case !s.reports(member):
		return fmt.Errorf("%s has stopped reporting; see journalctl -u lazuli-node on it", member)
	case beat.RetiredFor != string(target):
		return fmt.Errorf("%s has not left service: %s", member, cmp.Or(beat.Waiting, "it has not seen the change yet"))
	}
	for _, other := range slices.Sorted(maps.Keys(voters)) {
		if !voters[other] {
			return fmt.Errorf("%s is down, and must be repaired before the VM of %s is replaced", other, member)
		}
	}
	return nil
}

// silent lists the members that run, and whose heartbeats cannot be believed.
func (s State) silent() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Beats)), func(member string) bool {
		return s.VMs[member] != Running || s.reports(member)
	})
}
