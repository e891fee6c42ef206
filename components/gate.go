package components

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// gate has the agent on a member run a task, and fails the deployment if the task fails. It is a
// managed Run Command, so it needs neither SSH nor a route from the deployer.
type gate struct {
	// command starts a name that is unique on the VM.
	command     string
	vm          memberVM
	task        bootscript.Task
	documentURL pulumi.StringOutput
	// rerunOn is whatever else should make the task run again when it changes.
	rerunOn pulumi.StringArray
	// force runs it even if nothing has changed.
	force bool
	after []pulumi.Resource
}

// gates registers them for one control plane.
type gates struct {
	planeScope
	monitor *monitor.Monitor
	// memberConfig is encoded, and names the agent and the identity that run each task.
	memberConfig pulumi.StringOutput
}

func (gs gates) register(
	ctx *pulumi.Context, name string, g gate, parent pulumi.ResourceOption,
) (pulumi.Resource, error) {
	const longestRun = 90 * 60
	command, err := gs.freeCommandName(ctx, g)
	if err != nil {
		return nil, err
	}
	// The free name is never that of the last run, so it counts as a change only when one is wanted.
	ignored := []string{"runCommandName"}
	if g.force {
		ignored = nil
	}
	trigger := g.rerunOn.ToStringArrayOutput().ApplyT(func(values []string) string {
		return digest.Short(strings.Join(values, "\n"))
	}).(pulumi.StringOutput)
	made, err := compute.NewVirtualMachineRunCommandByVirtualMachine(ctx, name,
		&compute.VirtualMachineRunCommandByVirtualMachineArgs{
			ResourceGroupName: gs.nodesGroup.Name,
			Location:          gs.nodesGroup.Location,
			VmName:            g.vm.Name,
			RunCommandName:    command,
			Source: compute.VirtualMachineRunCommandScriptSourceArgs{
				Script: script(gs.memberConfig, g.task, g.documentURL),
			},
			Parameters: compute.RunCommandInputParameterArray{compute.RunCommandInputParameterArgs{
				Name:  pulumi.String("TRIGGER"),
				Value: trigger,
			}},
			TimeoutInSeconds:                pulumi.Int(longestRun),
			AsyncExecution:                  pulumi.Bool(false),
			TreatFailureAsDeploymentFailure: pulumi.Bool(true),
		},
		parent,
		pulumi.DependsOn(g.after),
		// An update may not run the script again; a new command always does. Only "*" also replaces one that failed.
		pulumi.ReplaceOnChanges([]string{"*"}),
		pulumi.DeleteBeforeReplace(true),
		pulumi.DeletedWith(g.vm.VirtualMachine),
		pulumi.IgnoreChanges(ignored),
	)
	if err == nil {
		gs.monitor.ShowProgress(made)
	}
	return made, err
}

// freeCommandName steps around a command that a killed update left in Azure and not in the state.
func (gs gates) freeCommandName(ctx *pulumi.Context, g gate) (pulumi.StringInput, error) {
	const mostCommands = 25
	before, numbered := gs.monitor.Before, func(i int) string { return fmt.Sprintf("%s-%d", g.command, i) }
	switch {
	case before.VMs[g.vm.member] == health.Absent:
		return pulumi.String(numbered(0)), nil
	case ctx.DryRun():
		// Compute allows few reads of a VM, and the name decides nothing in a preview.
		return engine.Unknown(), nil
	}
	for i := range mostCommands {
		_, err := compute.LookupVirtualMachineRunCommandByVirtualMachine(ctx,
			&compute.LookupVirtualMachineRunCommandByVirtualMachineArgs{
				ResourceGroupName: before.Group,
				VmName:            g.vm.member,
				RunCommandName:    numbered(i),
			}, gs.parent)
		if taken, err := engine.Found(err); !taken {
			return pulumi.String(numbered(i)), err
		}
	}
	return nil,
		fmt.Errorf("VM %s has no room for another Run Command; delete those that killed updates left, with az vm "+
			"run-command delete", g.vm.member)
}

// script renders a task's script for the agent and the identity of an encoded node config.
func script(config pulumi.StringOutput, task bootscript.Task, documentURL pulumi.StringOutput) pulumi.StringOutput {
	var content, url string
	return bindings{&content: config, &url: documentURL}.then(func() (string, error) {
		decoded, err := nodeconfig.Decode[nodeconfig.Config]([]byte(content))
		return bootscript.Render(decoded, task, url), err
	})
}
