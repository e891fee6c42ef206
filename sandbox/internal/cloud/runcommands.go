package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

func defineRunCommands() {
	define("Microsoft.Compute/virtualMachines/runCommands", rules[armcompute.VirtualMachineRunCommand]{
		name:  networkName,
		admit: admitRunCommand,
		release: func(c *Cloud, command *armcompute.VirtualMachineRunCommand) error {
			return checkRunning(c.find(parentID(*command.ID)).machine)
		},
	})
}

// admitRunCommand runs a managed Run Command, unless the write changes nothing.
func admitRunCommand(c *change, old, command *armcompute.VirtualMachineRunCommand) error {
	given, machine := ensure(&command.Properties), c.find(parentID(*command.ID)).machine
	switch {
	case value(given.Source).Script == nil || value(given.AsyncExecution) || given.RunAsUser != nil:
		return unsupported("Run Commands other than inline scripts that run synchronously as root")
	case value(given.TimeoutInSeconds) > 90*60:
		return invalid("InvalidParameter", "A synchronous Run Command may take at most 90 minutes.")
	case old == nil && len(all[armcompute.VirtualMachineRunCommand](c.Cloud, parentID(*command.ID))) >= 25:
		return invalid("OperationNotAllowed", "A VM can have at most 25 Run Commands.")
	case old != nil && unchanged(old, command, "properties.source", "properties.parameters") == nil:
		return nil
	case machine.off:
		return checkRunning(machine)
	}
	name := strings.ToLower(*command.Name)
	if old == nil && slices.Contains(machine.commands, name) {
		// The guest's handler skips it and reports nothing. Azure would wait out its 90 minutes first.
		c.work = func(context.Context) error {
			return refuse(http.StatusOK, "VMExtensionProvisioningTimeout",
				"Provisioning of %s has timed out: the VM has run a command of that name before.", name)
		}
		return nil
	}
	for _, other := range c.under(parentID(*command.ID)) {
		// Azure says this of extensions, and a Run Command is one.
		if old == nil && other.kind == c.record.kind && other.state == "Failed" && !c.Lucky.Load() {
			return refuse(http.StatusConflict, "VMExtensionProvisioningError",
				"The VM takes no new extension while '%s' has failed.", lastSegment(other.id))
		}
	}
	machine.commands = append(machine.commands, name)
	var env []string
	for _, parameter := range append(given.Parameters, given.ProtectedParameters...) {
		env = append(env, value(parameter.Name)+"="+value(parameter.Value))
	}
	given.ProtectedParameters = nil
	begun := len(machine.commands)
	c.work = func(ctx context.Context) error {
		view := c.execute(ctx, machine.vmID, given, env)
		c.mutex.Lock()
		defer c.mutex.Unlock()
		given.InstanceView = view
		if len(machine.commands) > begun && !c.Lucky.Load() {
			return refuse(http.StatusOK, "OperationPreempted", "Operation execution has been preempted by a more recent one.")
		}
		if *view.ExitCode == 0 || !value(given.TreatFailureAsDeploymentFailure) {
			return nil
		}
		// The guest's handler reports its whole instance view as the message.
		status, _ := json.Marshal(view) // The model always marshals.
		return refuse(http.StatusOK, "VMExtensionProvisioningError",
			"VM has reported a failure when processing extension '%s'. Error message: '%s'.", *command.Name, status)
	}
	return nil
}

func (c *Cloud) execute(
	ctx context.Context, vmID string, command *armcompute.VirtualMachineRunCommandProperties, env []string,
) *armcompute.VirtualMachineRunCommandInstanceView {
	if c.Hardware == nil {
		time.Sleep(500 * time.Millisecond) // Long enough for commands that are not ordered to meet.
	}
	output, err := c.run(ctx, vmID, *command.Source.Script, env,
		time.Duration(cmp.Or(value(command.TimeoutInSeconds), 90*60))*time.Second)
	if err != nil {
		output.ExitCode, output.Stderr = -1, output.Stderr+err.Error()
	}
	return &armcompute.VirtualMachineRunCommandInstanceView{
		ExitCode: new(int32(output.ExitCode)),
		Output:   &output.Stdout,
		Error:    &output.Stderr,
	}
}
