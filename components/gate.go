package components

import (
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// gate has the agent on a member run a task, and fails the deployment if the task fails. It is a
// managed Run Command, so it needs neither SSH nor a route from the deployer.
type gate struct {
	// command starts its names, and is unique in the cluster or, for a member's own gate, on the VM.
	command string
	// vm is nil for a task of the whole cluster, which any member can run.
	vm          *memberVM
	task        bootscript.Task
	documentURL pulumi.StringOutput
	// rerunOn is whatever else should make the task run again when it changes.
	rerunOn pulumi.StringArray
	// force runs it even if nothing has changed.
	force bool
	after []pulumi.Resource
	// hasBegun, unless it is nil, is set when Pulumi runs the gate, and does not just keep it.
	hasBegun *atomic.Bool
}

// gateCommand is a gate once it is registered.
type gateCommand = compute.VirtualMachineRunCommandByVirtualMachine

// hasFailed waits for a gate of an update. It is also true of one that was skipped, or left out before it was ever made.
func hasFailed(ctx *pulumi.Context, command *gateCommand) (bool, error) {
	// The engine may know the name of one that it skips, but never this.
	_, known, err := engine.Await[string](ctx, command.ProvisioningState)
	return !known, err
}

// afterSuccess is [after], and in an update is unknown if one of the resources has failed or was skipped. A gate that
// has failed may have an ID.
func afterSuccess(ctx *pulumi.Context, value pulumi.StringOutput, resources ...pulumi.Resource) pulumi.StringOutput {
	var result string
	inputs := bindings{&result: after(value, resources...)}
	for _, resource := range resources {
		if command, isGate := resource.(*gateCommand); isGate && engine.IsLive(ctx) {
			inputs[new(string)] = command.ProvisioningState
		} else if custom, isCustom := resource.(pulumi.CustomResource); isCustom && engine.IsLive(ctx) {
			inputs[new(string)] = custom.ID()
		}
	}
	return inputs.then(func() (string, error) { return result, nil })
}

// gates registers them for one control plane.
type gates struct {
	// at is the group of the machines.
	at       Placement
	hookName func(purpose string) string
	monitor  *monitor.Monitor
	// memberConfig is encoded, and names the agent and the identity that run each task.
	memberConfig pulumi.StringOutput
	// hosts take the cluster's tasks in turn.
	hosts []*memberVM
}

func (gs *gates) register(
	ctx *pulumi.Context, name string, g gate, parent pulumi.ResourceOption,
) (*gateCommand, error) {
	// The name is never that of the last run, so it counts as a change only when one is wanted.
	// Nor does the script, which a new version of Lazuli may word differently: the trigger has what it acts on.
	// Nor do the tags, which the next run brings.
	ignored := []string{"source", "tags"}
	if !g.force {
		ignored = append(ignored, "runCommandName")
	}
	isOwn := g.vm != nil
	if !isOwn {
		g.vm, ignored = gs.hosts[0], append(ignored, "vmName")
		gs.hosts = slices.Concat(gs.hosts[1:], gs.hosts[:1])
	}
	hooks, err := gs.hooks(ctx, g, isOwn)
	if err != nil {
		return nil, err
	}
	trigger := append(slices.Clone(g.rerunOn), g.documentURL).ToStringArrayOutput().ApplyT(func(values []string) string {
		return digest.Short(strings.Join(values, "\n"))
	}).(pulumi.StringOutput)
	made, err := compute.NewVirtualMachineRunCommandByVirtualMachine(ctx, name,
		&compute.VirtualMachineRunCommandByVirtualMachineArgs{
			ResourceGroupName: gs.at.ResourceGroupName,
			Location:          gs.at.Location,
			Tags:              gs.at.tags(),
			VmName:            g.vm.name,
			RunCommandName:    gs.commandName(ctx, g),
			Source:            compute.VirtualMachineRunCommandScriptSourceArgs{Script: gs.script(g.task, g.documentURL)},
			Parameters: compute.RunCommandInputParameterArray{compute.RunCommandInputParameterArgs{
				Name:  pulumi.String("TRIGGER"),
				Value: trigger,
			}},
			TimeoutInSeconds:                pulumi.Int(subscription.LongestCommand.Seconds()),
			AsyncExecution:                  pulumi.Bool(false),
			TreatFailureAsDeploymentFailure: pulumi.Bool(true),
		},
		parent,
		hooks,
		// Of two operations on one VM at once, Azure may cut the first short.
		pulumi.DependsOn(slices.Concat(g.after, g.vm.lastGate)),
		// An update may not run the script again; a new command always does. Only "*" also replaces one that failed.
		pulumi.ReplaceOnChanges([]string{"*"}),
		pulumi.DeleteBeforeReplace(true),
		// Azure deletes no command from a stopped VM, which must not hold up an update.
		pulumi.RetainOnDelete(true),
		pulumi.IgnoreChanges(ignored),
	)
	if err == nil {
		g.vm.lastGate = []pulumi.Resource{made}
		gs.monitor.ShowProgress(made)
	}
	return made, err
}

// commandName is one that the VM has never had. Its handler remembers deleted commands, and skips their names.
func (gs *gates) commandName(ctx *pulumi.Context, g gate) pulumi.StringInput {
	switch {
	case gs.monitor.Before.VMs[g.vm.member] == health.Absent:
		return pulumi.String(g.command + "-0")
	case ctx.DryRun():
		return engine.Unknown()
	}
	return pulumi.String(g.command + "-" + strings.ToLower(rand.Text()[:10]))
}

func (gs *gates) clear(member, command string) error {
	earlier := regexp.MustCompile("^" + regexp.QuoteMeta(command) + "-[a-z0-9]+$")
	return gs.monitor.ClearCommands(member, func(found subscription.RunCommand) bool {
		return earlier.MatchString(found.Name) || (found.HasFailed() && strings.HasPrefix(found.Name, "lazuli-"))
	})
}

func (gs *gates) script(task bootscript.Task, documentURL pulumi.StringOutput) pulumi.StringOutput {
	return script(gs.memberConfig, documentURL, func(config nodeconfig.Config, url string) string {
		return bootscript.Render(config, task, url)
	})
}

// hooks delete a gate's earlier commands from its VM before it runs, those of killed updates too, since a VM takes 25.
// So they do any gate's that has failed, which may keep a VM from taking another. They also put its failure in plain lines.
func (gs *gates) hooks(ctx *pulumi.Context, g gate, isOwn bool) (pulumi.ResourceOption, error) {
	if !engine.IsLive(ctx) {
		return pulumi.Composite(), nil
	}
	clearing, clearingErr := ctx.RegisterResourceHook(gs.hookName("clear "+g.command+" from "+g.vm.member),
		func(*pulumi.ResourceHookArgs) error {
			if g.hasBegun != nil {
				g.hasBegun.Store(true)
			}
			return gs.clear(g.vm.member, g.command)
		}, nil)
	explaining, explainingErr := ctx.RegisterErrorHook(gs.hookName("explain "+g.command+" on "+g.vm.member),
		func(args *pulumi.ErrorHookArgs) (bool, error) {
			gs.monitor.Explain(strings.Join(args.Errors, "\n"), isOwn)
			return false, nil
		})
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{
		BeforeCreate: []*pulumi.ResourceHook{clearing},
		OnError:      []*pulumi.ErrorHook{explaining},
	}), errors.Join(clearingErr, explainingErr)
}

// script renders one for the agent and the identity of an encoded node config.
func script(config, documentURL pulumi.StringOutput, render func(nodeconfig.Config, string) string) pulumi.StringOutput {
	var content, url string
	return bindings{&content: config, &url: documentURL}.then(func() (string, error) {
		decoded, err := nodeconfig.Decode[nodeconfig.Config]([]byte(content))
		return render(decoded, url), err
	})
}
