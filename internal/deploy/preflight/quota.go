package preflight

import (
	"errors"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/quota"
)

// quotas is what the checks of one update have in common.
type quotas struct {
	// changes has the latest word on the control plane and on each pool.
	changes []quota.Change
	// usages are by location. They are read once, before any machine is made, or it would count twice.
	usages map[string]quota.Usages
	warned map[string]bool
}

// CheckQuota refuses changes that exceed one, together with those that it has been given before. location is empty if it is
// not known yet. Like [Checker.CheckSizes], it only warns if it cannot read a list.
func (c *Checker) CheckQuota(location string, changes ...quota.Change) error {
	q := &c.quotas
	for _, change := range changes {
		q.changes = append(slices.DeleteFunc(q.changes, func(old quota.Change) bool { return old.Path == change.Path }), change)
	}
	if !slices.ContainsFunc(q.changes, quota.Change.AddsMachines) {
		return nil
	}
	location = arm.Location(location)
	offers, err := c.readOffers(location)
	if offers == nil {
		return err
	}
	if _, asked := q.usages[location]; !asked {
		client, err := c.Client()
		if err == nil {
			q.usages[location], err = client.Usages(c.Run.Context(), location)
		}
		if err != nil {
			return c.Warn("quota is not checked, since the subscription's list cannot be read: " + err.Error())
		}
	}
	refusals, warnings := quota.Location{Name: location, Sizes: offers, Usages: q.usages[location]}.Check(q.changes)
	for _, warning := range warnings {
		if text := warning.String(); !q.warned[text] {
			q.warned[text], err = true, errors.Join(err, c.Warn(text))
		}
	}
	return Join(refusals.OrNil(), err)
}
