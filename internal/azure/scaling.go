package azure

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

// Grow raises a set's capacity. Lowering it would let Azure pick what to delete, undrained.
func (f *Fleet) Grow(ctx context.Context, set Set, capacity int) error {
	return f.patch(ctx, set, armcompute.VirtualMachineScaleSetUpdate{SKU: &armcompute.SKU{
		Name:     &set.Size,
		Capacity: new(int64(capacity)),
	}})
}

// Retag replaces a set's tags and leaves its size alone.
func (f *Fleet) Retag(ctx context.Context, set Set, tags map[string]string) error {
	return f.patch(ctx, set, armcompute.VirtualMachineScaleSetUpdate{Tags: pointers(tags)})
}

func (f *Fleet) patch(ctx context.Context, set Set, update armcompute.VirtualMachineScaleSetUpdate) error {
	poller, err := f.sets.BeginUpdate(ctx, f.group, set.Name, update, nil)
	_, err = await(ctx, poller, err)
	return err
}

// Delete removes instances from a set and lowers its capacity to match.
func (f *Fleet) Delete(ctx context.Context, set string, instanceIDs []string) error {
	poller, err := f.sets.BeginDeleteInstances(ctx, f.group, set,
		armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: to.SliceOfPtrs(instanceIDs...)}, nil)
	_, err = await(ctx, poller, err)
	return err
}

// DeleteSet deletes a set with any workers that it has, undrained. One that is gone already is no failure.
func (f *Fleet) DeleteSet(ctx context.Context, set string) error {
	poller, err := f.sets.BeginDelete(ctx, f.group, set, nil)
	_, err = await(ctx, poller, err)
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok && refusal.StatusCode == http.StatusNotFound {
		return nil
	}
	return err
}

// PowerOff stops a worker without asking its system, which may hang.
func (f *Fleet) PowerOff(ctx context.Context, worker Machine) error {
	poller, err := f.instances.BeginPowerOff(ctx, f.group, worker.Set, worker.InstanceID,
		&armcompute.VirtualMachineScaleSetVMsClientBeginPowerOffOptions{SkipShutdown: new(true)})
	_, err = await(ctx, poller, err)
	return err
}

// RunScript runs a script, on Windows one of PowerShell, on a machine and returns the end of its output. Azure does not
// report how the script exited.
func (f *Fleet) RunScript(ctx context.Context, machine Machine, script string) (string, error) {
	input := armcompute.RunCommandInput{
		CommandID: new("RunShellScript"),
		Script:    to.SliceOfPtrs(strings.Split(script, "\n")...),
	}
	if machine.Windows {
		input.CommandID = new("RunPowerShellScript")
	}
	if machine.Set == "" {
		poller, err := f.vms.BeginRunCommand(ctx, f.group, machine.Name, input, nil)
		result, err := await(ctx, poller, err)
		return outputOf(result.RunCommandResult), err
	}
	poller, err := f.instances.BeginRunCommand(ctx, f.group, machine.Set, machine.InstanceID, input, nil)
	result, err := await(ctx, poller, err)
	return outputOf(result.RunCommandResult), err
}

func outputOf(result armcompute.RunCommandResult) string {
	var output strings.Builder
	for _, status := range result.Value {
		output.WriteString(value(status.Message))
	}
	return output.String()
}

func await[R any](ctx context.Context, poller *runtime.Poller[R], beginErr error) (result R, err error) {
	if beginErr != nil {
		return result, beginErr
	}
	// Polling faster would exhaust Compute's allowance.
	return poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: 5 * time.Second})
}
