package cloud

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// NotRun is the message of a Run Command in a sandbox without machines.
const NotRun = "not run: this sandbox has no machines"

// act serves a POST.
func (c *Cloud) act(request call) (reply, error) {
	stored := c.find(request.id)
	if stored == nil {
		return reply{}, notFound(request.id)
	}
	verb, machine := strings.ToLower(request.verb), stored.machine
	done := reply{status: http.StatusAccepted, work: func(context.Context) (any, error) { return nil, nil }}
	account, isAccount := stored.model.(*armstorage.Account)
	switch {
	case isAccount && verb == "listkeys":
		return reply{status: http.StatusOK, body: listKeys(account)}, nil
	case stored.kind.resourceType == scaleSetType && verb == "delete":
		instances, err := c.chosenInstances(request)
		return c.deleteInstances(instances...), err
	case stored.kind.resourceType == scaleSetType && verb == "manualupgrade":
		// The instance then counts as current, though it keeps the custom data that it booted with.
		instances, err := c.chosenInstances(request)
		for _, instance := range instances {
			instance.machine.model = modelOf(stored.model.(*armcompute.VirtualMachineScaleSet))
		}
		return done, err
	case machine != nil && verb == "simulateeviction":
		return c.evict(stored)
	case machine != nil && verb == "redeploy":
		return c.maintain(stored, redeploy)
	case machine != nil && verb == "performmaintenance":
		return c.maintain(stored, reboot)
	case machine != nil && verb == "runcommand":
		return c.runOnce(request, machine)
	case machine != nil && (verb == "poweroff" || verb == "deallocate"):
		machine.off, machine.deallocated = true, machine.deallocated || verb == "deallocate"
		return done, nil
	case machine != nil && (verb == "start" || verb == "restart"):
		if machine.off || verb == "restart" {
			machine.off, machine.deallocated, machine.boots = false, false, machine.boots+1
		}
		done.work = func(ctx context.Context) (any, error) { return nil, c.awaitBoot(ctx, machine.vmID) }
		return done, nil
	}
	return reply{}, unsupported("the action " + request.action())
}

func (c *Cloud) chosenInstances(request call) ([]*record, error) {
	var chosen armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs
	if err := decodeStrictly(request.body, &chosen); err != nil {
		return nil, err
	}
	var instances []*record
	for _, number := range values(chosen.InstanceIDs...) {
		instance := c.find(request.id + "/virtualMachines/" + number)
		if instance == nil {
			return nil, invalid("InvalidParameter", "The instance ID %s is not an active instance of the scale set.",
				number)
		}
		instances = append(instances, instance)
	}
	return instances, nil
}

// run returns the last 4 KB of each stream, which is all that Azure keeps.
func (c *Cloud) run(ctx context.Context, vmID, script string, env []string, limit time.Duration) (world.Output, error) {
	if c.Hardware == nil {
		return world.Output{Stdout: NotRun}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	output, err := c.Hardware.Run(ctx, vmID, script, env)
	const kept = 4096
	output.Stdout = output.Stdout[max(0, len(output.Stdout)-kept):]
	output.Stderr = output.Stderr[max(0, len(output.Stderr)-kept):]
	return output, err
}

func checkRunning(machine *machineState) error {
	if machine.off {
		return refuse(http.StatusConflict, "OperationNotAllowed", "The operation requires the VM to be running.")
	}
	return nil
}

// runOnce is the Run Command action, which succeeds however its script ends.
func (c *Cloud) runOnce(request call, machine *machineState) (reply, error) {
	var input armcompute.RunCommandInput
	if err := decodeStrictly(request.body, &input); err != nil {
		return reply{}, err
	}
	switch id := value(input.CommandID); {
	case id != "RunShellScript" && id != "RunPowerShellScript":
		return reply{}, unsupported("commands other than scripts")
	case (id == "RunPowerShellScript") != machine.isWindows:
		return reply{}, refuse(http.StatusNotFound, "NotFound", "The command %s is not for this machine's system.", id)
	case machine.hollow:
		return reply{}, refuse(http.StatusConflict, "OperationNotAllowed", "A hollow instance has no guest agent.")
	}
	return reply{
		status: http.StatusAccepted,
		work: func(ctx context.Context) (any, error) {
			output, err := c.run(ctx, machine.vmID, strings.Join(values(input.Script...), "\n"), nil, 90*time.Minute)
			message := fmt.Sprintf("Enable succeeded: \n[stdout]\n%s\n[stderr]\n%s", output.Stdout, output.Stderr)
			return armcompute.RunCommandResult{Value: []*armcompute.InstanceViewStatus{{
				Code:    new("ProvisioningState/succeeded"),
				Message: &message,
			}}}, err
		},
	}, checkRunning(machine)
}
