// Package monitor follows a control plane through a run of Pulumi. It asks Azure, so it needs no route to the cluster.
package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Monitor follows one control plane.
type Monitor struct {
	// Wanted is what the settings describe.
	Wanted health.Wanted
	// Before is what this run found at its start.
	Before health.State
	// Store is where the heartbeats are read.
	Store Store

	checks   *preflight.Checker
	source   health.Source
	progress progress
}

// Start looks at the control plane, warns of what is wrong with it, and refuses an edit that it cannot take.
func Start(checks *preflight.Checker, wanted health.Wanted, store Store) (*Monitor, error) {
	source := providerSource{checks.Run, checks.Options, naming.NodesGroup(checks.Cluster), store}
	m := &Monitor{
		Wanted:   wanted,
		Store:    store,
		checks:   checks,
		source:   source,
		progress: progress{run: checks.Run, source: source, beside: checks.Parent},
	}
	var err error
	if !engine.IsOffline(checks.Run) {
		if m.Before, err = m.read(); err != nil {
			return nil, err
		}
	}
	if refusals := m.Before.Refusals(wanted); len(refusals) > 0 {
		return nil, refusals
	}
	if warning := pins.SupportWarning(wanted.Kubernetes, time.Now()); warning != "" {
		err = checks.Warn(warning)
	}
	for _, trouble := range append(m.Before.Troubles(wanted.Members), m.Before.Warnings(wanted.Members)...) {
		err = errors.Join(err, checks.Warn(trouble))
	}
	return m, err
}

func (m *Monitor) read() (health.State, error) {
	return health.Read(m.checks.Run.Context(), m.source, m.checks.Cluster)
}

// await reads the heartbeats until check passes. A preview waits for nothing.
func (m *Monitor) await(limit time.Duration, check func(health.State) error) error {
	if !engine.IsLive(m.checks.Run) {
		return nil
	}
	state, err := m.read()
	if err != nil {
		return err
	}
	ctx := m.checks.Run.Context()
	// Resource Manager allows a subscription few reads of storage accounts.
	return retry.Every(ctx, 3*time.Second, limit, func() error {
		err := cmp.Or(state.ReadHeartbeats(ctx, m.source), check(state))
		if err != nil {
			m.progress.show("waiting: " + err.Error())
		}
		return err
	})
}

// WhenRetired holds a member's VM back until the member has read its target and left service. It
// hangs on no input of the VM: the engine deletes at once what takes an input from a replaced blob.
func (m *Monitor) WhenRetired(member string, target pulumi.Resource) pulumi.ResourceOption {
	const drainTimeout = 15 * time.Minute
	return pulumi.DependsOnInputs(target.URN().ApplyT(func(pulumi.URN) ([]pulumi.Resource, error) {
		if beat, hasRun := m.Before.Beats[member]; !hasRun || beat.Machine == m.Wanted.Machine {
			return []pulumi.Resource{target}, nil
		}
		return []pulumi.Resource{target}, m.await(drainTimeout, func(state health.State) error {
			return state.CheckRetired(member, heartbeat.Target(m.Wanted.Machine))
		})
	}).(pulumi.ResourceArrayOutput))
}

// CheckRepaired fails an update that began with a damaged control plane, unless it has repaired it.
func (m *Monitor) CheckRepaired() error {
	if len(m.Before.Troubles(m.Wanted.Members)) == 0 {
		return nil
	}
	return m.await(10*time.Second, func(state health.State) error {
		if troubles := state.Troubles(m.Wanted.Members); len(troubles) > 0 {
			return fmt.Errorf("the control plane is damaged: %s", strings.Join(troubles, "; and "))
		}
		return nil
	})
}

// ShowProgress shows what the members are doing until this gate, and all others, have passed or failed.
func (m *Monitor) ShowProgress(gate pulumi.Resource) {
	if engine.IsLive(m.checks.Run) {
		m.progress.follow(gate)
	}
}
