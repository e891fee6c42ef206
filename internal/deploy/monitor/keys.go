package monitor

import (
	"errors"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

// chooseKeys decides on this update's phase of each rotation.
func (m *Monitor) chooseKeys() (heldBy string, refusals spec.Problems) {
	authorities := map[string]string{}
	for name, set := range m.sets {
		if set.Tags[naming.ClusterTag] != "" {
			authorities[name] = naming.AuthoritiesIn(set.Tags[naming.ConfigTag])
		}
	}
	step, refusals := m.Before.NextKeys(m.Wanted, authorities)
	m.Keys = step.Keys
	return step.HeldBy, refusals
}

func (m *Monitor) announceKeys(heldBy string) (err error) {
	if heldBy != "" {
		err = m.checks.Warn("this update takes no rotation to its next phase, so another must follow: " + heldBy)
	}
	for _, line := range health.DescribeRotations(m.Keys) {
		err = errors.Join(err, m.checks.Warn("after this update, "+line))
	}
	return err
}
