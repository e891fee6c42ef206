package components

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// memberVM is a member's VM, under the name that it has in Azure.
type memberVM struct {
	member string
	// name is the same, once the VM exists.
	name pulumi.StringInput
	// lastGate is the latest that has been registered on it, if any.
	lastGate []pulumi.Resource
}

// members orders the changes to the control plane's VMs.
type members struct {
	memberMachines
	gates     gates
	configURL pulumi.StringOutput

	byName map[string]*memberVM
	// nics must have their addresses before workers take any, as they may share a subnet.
	nics  []pulumi.Resource
	vms   []pulumi.Resource
	vmIDs pulumi.StringArray
	// applied has each member's gate.
	applied []pulumi.Resource
	// repairing says that one of those runs although nothing has changed.
	repairing bool
	// settled is the gate that waits for them all.
	settled pulumi.Resource
	// readyForWorkers are the gates that a rollout waits for.
	readyForWorkers []pulumi.Resource
}

// newMembers registers each member's target, VM and gate.
//
// Members that have no VM go first and side by side: they disturb nothing, and the others may need
// them for a quorum. Each of the rest waits for all before it, so that a change reaches one at a time.
// In a restore all wait for the first member, which carries it out.
func newMembers(
	ctx *pulumi.Context, watch *monitor.Monitor, config storedConfig, machines memberMachines,
) (*members, error) {
	before, wanted := watch.Before, watch.Wanted
	m := &members{
		memberMachines: machines,
		gates: gates{
			at:           machines.nodesPlacement(),
			hookName:     machines.hookName,
			monitor:      watch,
			memberConfig: config.encoded,
		},
		byName:    map[string]*memberVM{},
		configURL: config.url,
		vmIDs:     make(pulumi.StringArray, len(wanted.Members)),
	}
	m.customData = headStart(ctx, m)
	spread, err := m.newAvailabilitySet(ctx)
	if err != nil {
		return nil, err
	}
	order, restoring := before.Order(wanted.Members), before.IsRestoring(wanted)
	if restoring {
		order = wanted.Members
	}
	for _, member := range order {
		var turn []pulumi.Resource
		if before.VMs[member] != health.Absent || restoring {
			turn = slices.Clone(m.applied)
		}
		repair := restoring || before.NeedsApply(member, wanted.Members)
		if err := m.add(ctx, slices.Index(wanted.Members, member), spread, turn, repair); err != nil {
			return nil, err
		}
	}
	for _, host := range before.Hosts(wanted.Members) {
		m.gates.hosts = append(m.gates.hosts, m.byName[host])
	}
	return m, m.markInUse(ctx)
}

func (m *members) add(
	ctx *pulumi.Context, index int, spread compute.SubResourcePtrInput, turn []pulumi.Resource, repair bool,
) error {
	watch := m.gates.monitor
	name, vm := fmt.Sprintf("%s-%d", m.name, index), &memberVM{member: watch.Wanted.Members[index]}
	target, err := m.newTarget(ctx, index, heartbeat.Target(watch.Wanted.Machine), turn)
	if err != nil {
		return err
	}
	importedNIC, importedVM, err := m.imports(ctx, watch, name, vm.member)
	if err != nil {
		return err
	}
	nic, err := m.newNIC(ctx, name, index, importedNIC)
	if err != nil {
		return err
	}
	changes, lacksCustomData, err := m.allowedChanges(ctx, watch, vm.member, target)
	if err != nil {
		return err
	}
	inTurn := pulumi.Composite(changes, importedVM, pulumi.DependsOn(turn), pulumi.DependsOn([]pulumi.Resource{target}))
	machine, err := m.newVM(ctx, name, index, nic, spread, lacksCustomData, inTurn)
	if err != nil {
		return err
	}
	if vm.name = machine.Name; engine.IsLive(ctx) {
		var vmName, vmID string
		vm.name = bindings{&vmName: machine.Name, &vmID: machine.VmId}.then(func() (string, error) {
			return vmName, watch.CheckReplaced(vm.member, vmID)
		})
	}
	m.vmIDs[index] = stableOutput(ctx, machine.VmId, m.nodesGroup.Name, machine.Name, func(group, name string) (string, error) {
		live, err := compute.LookupVirtualMachine(ctx, &compute.LookupVirtualMachineArgs{
			ResourceGroupName: group,
			VmName:            name,
		}, m.parent)
		return pointer.OrEmpty(live).VmId, err
	})
	applied, err := m.gates.register(ctx, name, gate{
		command:     "lazuli-apply",
		vm:          vm,
		task:        bootscript.Apply,
		documentURL: m.configURL,
		force:       repair,
		after:       slices.Concat(turn, m.identity.grants, m.firewall.rules),
	}, m.parent)
	if err != nil {
		return err
	}
	m.nics, m.vms, m.applied = append(m.nics, nic), append(m.vms, machine), append(m.applied, applied)
	m.repairing, m.byName[vm.member] = m.repairing || repair, vm
	return nil
}

// settle returns the gate that waits for all members and their pod network, and removes the former ones.
func (m *members) settle(ctx *pulumi.Context, podNetwork []pulumi.Resource) (pulumi.Resource, error) {
	running := slices.Concat(m.applied, podNetwork)
	awaited := slices.Clone(running)
	for _, index := range m.args.EtcdVolumes.former {
		target, err := m.newTarget(ctx, index, heartbeat.NoMachine, running)
		if err != nil {
			return nil, err
		}
		awaited = append(awaited, target)
	}
	settled, err := m.gates.register(ctx, m.name+"-settle", gate{
		command:     "lazuli-settle",
		task:        bootscript.Settle,
		documentURL: m.configURL,
		rerunOn:     m.vmIDs,
		force:       m.repairing,
		after:       awaited,
	}, m.parent)
	if err != nil {
		return nil, err
	}
	m.settled = settled
	m.guardSurplus(ctx, settled)
	// A new cluster has nothing to drain, so its workers need not wait for its DNS.
	if m.readyForWorkers = running; !m.isNewCluster() {
		m.readyForWorkers = []pulumi.Resource{settled}
	}
	return settled, nil
}

// guardSurplus is for --continue-on-error, under which Pulumi would delete the VMs of members that are still in service.
func (m *members) guardSurplus(ctx *pulumi.Context, settled *gateCommand) {
	watch := m.gates.monitor
	for member, power := range watch.Before.VMs {
		if power == health.Absent || slices.Contains(watch.Wanted.Members, member) || !engine.IsLive(ctx) {
			continue
		}
		engine.Guard(ctx, func() error {
			if failed, err := hasFailed(ctx, settled); !failed || err != nil {
				return nil //nolint:nilerr // An error fails the program by itself.
			}
			return fmt.Errorf("%s has not been taken out of service, so this update deletes nothing", member)
		})
	}
}

func (m *members) isNewCluster() bool { return !m.gates.monitor.HasRun() }

// markInUse registers a blob that a destroy deletes before the VMs, and nothing else does. A member
// whose VM is about to go can tell by it whether the cluster goes too.
func (m *members) markInUse(ctx *pulumi.Context) error {
	if !m.clearsRoutes() {
		return nil
	}
	store := m.args.StateStore
	_, err := newBlob(ctx, m.name+"-in-use",
		store.in(store.records).blobArgs(pulumi.String(layout.InUseBlob), pulumi.NewStringAsset(m.args.Common.Name)),
		m.parent, pulumi.DependsOn(m.vms))
	return err
}

// newTarget tells a member which VM it is to have, once its turn has come.
func (m *members) newTarget(
	ctx *pulumi.Context, index int, target heartbeat.Target, turn []pulumi.Resource,
) (pulumi.Resource, error) {
	content, err := target.Encode()
	if err != nil {
		return nil, err
	}
	store, blobName := m.args.StateStore, heartbeat.TargetBlob(naming.Member(m.args.Common.Name, index))
	return newBlob(ctx, fmt.Sprintf("%s-%d-%s", m.name, index, heartbeat.TargetWord),
		store.in(store.records).blobArgs(pulumi.String(blobName), pulumi.NewStringAsset(string(content))), m.parent,
		pulumi.DependsOn(turn))
}
