package monitor

import (
	"errors"
	"regexp"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// chooseKeys decides on this update's phase of each rotation.
func (m *Monitor) chooseKeys() (heldBy string, refusals spec.Problems) {
	authorities := map[string]string{}
	if m.HasRun() {
		for name, set := range m.sets {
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

// StoredKeys reads the documents of keys in the state store. There are several after an update that did not finish.
func (m *Monitor) StoredKeys() (documents []nodeconfig.PKI, err error) {
	if m.IsNew() {
		return nil, nil
	}
	names, err := m.blobs.List(layout.SecretsContainer, "")
	for _, name := range names {
		if !documentName.MatchString(name) {
			continue
		}
		content, err := m.blobs.Read(layout.SecretsContainer, name)
		if err != nil {
			return nil, err
		}
		// One that has been changed is no use to the nodes either.
		if document, err := nodeconfig.Decode[nodeconfig.PKI](content); err == nil && nodeconfig.FileName(content) == name {
			documents = append(documents, document)
		}
	}
	return documents, err
}

var documentName = regexp.MustCompile(`^[0-9a-f]{64}\.json$`)

// IsNew reports whether the control plane has neither a VM nor a heartbeat.
func (m *Monitor) IsNew() bool { return !m.HasVMs() && !m.HasRun() }
