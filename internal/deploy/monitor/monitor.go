// Package monitor follows a control plane through a run of Pulumi. It asks Azure, so it needs no route to the cluster.
package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/blobs"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Monitor follows one control plane.
type Monitor struct {
	// Wanted is what the settings describe.
	Wanted health.Wanted
	// Before is what this run found at its start.
	Before health.State
	// Keys are those that this run puts in force.
	Keys nodeconfig.Keys
	// Store is where the heartbeats are read.
	Store Store

	blobs    blobs.Account
	vms      map[string]*subscription.VM
	checks   *preflight.Checker
	source   health.Source
	progress progress

	// sets are Azure's scale sets, by name.
	sets map[string]subscription.ScaleSet
	// retiring has the members that are to get new VMs.
	retiring sync.Map
}

func look(checks *preflight.Checker, wanted health.Wanted, store Store) (*Monitor, error) {
	source := deployerSource{checks: checks, store: store}
	m := &Monitor{
		Wanted:   wanted,
		Store:    store,
		vms:      map[string]*subscription.VM{},
		blobs:    blobs.Open(checks.Run, store.Group, store.Account, checks.Options...),
		checks:   checks,
		source:   source,
		progress: progress{run: checks.Run, source: source, beside: checks.Parent},
	}
	if engine.IsOffline(checks.Run) {
		return m, nil
	}
	var err error
	var found sync.Mutex
	source.found = func(member string, vm *subscription.VM) {
		found.Lock()
		defer found.Unlock()
		m.vms[member] = vm
	}
	m.Before, err = health.Read(checks.Run.Context(), source, checks.Cluster)
	if err == nil && m.HasVMs() && !m.HasRun() {
		err = source.checkStore()
	}
	return m, cmp.Or(err, m.readSets())
}

// Attach looks at the control plane of another stack, and refuses one that has moved on from these settings and keys.
func Attach(checks *preflight.Checker, wanted health.Wanted, keys nodeconfig.Keys, store Store) (*Monitor, error) {
	m, err := look(checks, wanted, store)
	if err != nil {
		return nil, err
	}
	m.Keys = keys
	for _, trouble := range m.Before.Troubles(wanted.Members) {
		err = errors.Join(err, checks.Warn("in the cluster's stack: "+trouble))
	}
	return m, cmp.Or(m.Before.ReferenceRefusals(wanted, keys).OrNil(), err)
}

// Start looks at the control plane, warns of what is wrong with it, and refuses an edit that it cannot take.
func Start(checks *preflight.Checker, wanted health.Wanted, store Store) (*Monitor, error) {
	m, err := look(checks, wanted, store)
	if err := cmp.Or(err, m.checkSize()); err != nil {
		return nil, err
	}
	if err := m.chooseRestore(); err != nil {
		return nil, err
	}
	heldBy, refusals := m.chooseKeys()
	if refusals = append(refusals, m.Before.Refusals(wanted)...); len(refusals) > 0 {
		return nil, refusals
	}
	for _, trouble := range append(m.Before.Troubles(wanted.Members), m.Before.Warnings(wanted.Members)...) {
		err = errors.Join(err, checks.Warn(trouble))
	}
	if cordoned := m.Before.Cordoned(); cordoned != "" {
		err = errors.Join(err, checks.Warn(health.DescribeCordoned(cordoned)))
	}
	return m, errors.Join(err, m.announceKeys(heldBy))
}

// await reads the heartbeats until check passes. A preview waits for nothing.
func (m *Monitor) await(limit time.Duration, check func(health.State) error) error {
	if !engine.IsLive(m.checks.Run) {
		return nil
	}
	ctx := m.checks.Run.Context()
	state, err := health.Read(ctx, m.source, m.checks.Cluster)
	if err != nil {
		return err
	}
	// Resource Manager allows a subscription few reads of storage accounts.
	return retry.Every(ctx, 3*time.Second, limit, func() error {
		err := cmp.Or(state.ReadHeartbeats(ctx, m.source), check(state))
		if err != nil {
			m.progress.show("waiting: " + err.Error())
		}
		return err
	})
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
