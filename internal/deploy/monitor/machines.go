package monitor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// VM is a member's as this run found it, or nil.
func (m *Monitor) VM(member string) *subscription.VM { return m.vms[member] }

// HasVMs reports whether this run found any member's.
func (m *Monitor) HasVMs() bool { return len(m.vms) > 0 }

// Image is that of the first member that has a VM, if any has.
func (m *Monitor) Image() string {
	for _, member := range m.Wanted.Members {
		if vm := m.vms[member]; vm != nil {
			return vm.Image
		}
	}
	return ""
}

// checkSize refuses one that could not join the other members in their availability set, once one has left it.
func (m *Monitor) checkSize() error {
	i := slices.IndexFunc(m.Wanted.Members, func(member string) bool {
		vm := m.vms[member]
		return vm != nil && vm.AvailabilitySetID != "" && !strings.EqualFold(vm.Size, m.Wanted.Size)
	})
	if i < 0 || len(m.vms) == 1 {
		return nil
	}
	client, err := m.checks.Client()
	if err != nil {
		return err
	}
	fits, err := client.FitsAvailabilitySet(m.checks.Run.Context(), m.vms[m.Wanted.Members[i]].AvailabilitySetID, m.Wanted.Size)
	if fits || err != nil {
		return err
	}
	return spec.Problems{{
		Path:  "controlPlane.size",
		Value: m.Wanted.Size,
		Remedy: fmt.Sprintf("the hardware of the control plane's availability set does not have it; use one that az vm "+
			"list-vm-resize-options --resource-group %s --name %s lists, or shrink the control plane to one node first",
			m.Before.Group, m.Wanted.Members[i]),
	}}
}
