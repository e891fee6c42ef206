package monitor

import (
	"fmt"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// WhenRetired holds the replacement of a member's VM back until the member has read its target and left service.
// It hangs on no input of the VM: the engine deletes at once what takes an input from a replaced blob.
func (m *Monitor) WhenRetired(member string, target pulumi.Resource) pulumi.ResourceOption {
	const drainTimeout = 15 * time.Minute
	m.retiring.Store(member, true)
	return pulumi.DependsOnInputs(target.URN().ApplyT(func(pulumi.URN) ([]pulumi.Resource, error) {
		isLeftOut := sync.OnceValue(func() bool { return m.lacksTarget(member) })
		return []pulumi.Resource{target}, m.await(drainTimeout, func(state health.State) error {
			err := state.CheckRetired(member, heartbeat.Target(m.Wanted.Machine))
			if err != nil && isLeftOut() {
				return retry.Stop(fmt.Errorf("%s needs a new VM, but this update has not told it to leave service; "+
					"run pulumi up without --target or --exclude", member))
			}
			return err
		})
	}).(pulumi.ResourceArrayOutput))
}

// lacksTarget asks the state store, since a resource that an update leaves out looks to the program like any other.
func (m *Monitor) lacksTarget(member string) bool {
	content, err := m.ReadBlob(layout.RecordsContainer, heartbeat.TargetBlob(member))
	written, _ := heartbeat.DecodeTarget(content) // One that cannot be decoded is not the wanted one.
	return err == nil && written != heartbeat.Target(m.Wanted.Machine)
}

// CheckReplaced fails if a member that was to get a new VM has its former one, so that the next does not wait for it.
func (m *Monitor) CheckReplaced(member, vmID string) error {
	if _, retires := m.retiring.Load(member); retires && m.vms[member].ID == vmID {
		return fmt.Errorf("%s needs a new VM, but this update leaves that out; run pulumi up without --target or --exclude",
			member)
	}
	return nil
}
