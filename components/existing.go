package components

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

// An invoke's error reaches the program only as text.
var notFoundPattern = regexp.MustCompile(`\b(ResourceNotFound|ResourceGroupNotFound)\b|Status=404`)

func found(lookupErr error) (bool, error) {
	if lookupErr != nil && notFoundPattern.MatchString(lookupErr.Error()) {
		return false, nil
	}
	return lookupErr == nil, lookupErr
}

func vmExists(ctx *pulumi.Context, group, name string, parent pulumi.InvokeOption) (bool, error) {
	_, err := compute.LookupVirtualMachine(ctx, &compute.LookupVirtualMachineArgs{ResourceGroupName: group, VmName: name}, parent)
	return found(err)
}

// diskExists waits for the group's name, since the answer decides which resources are declared.
func diskExists(ctx *pulumi.Context, group pulumi.StringInput, name string, parent pulumi.InvokeOption) (bool, error) {
	groupName, err := internals.UnsafeAwaitOutput(ctx.Context(), group.ToStringOutput())
	if err != nil || !groupName.Known {
		return false, err
	}
	_, err = compute.LookupDisk(ctx, &compute.LookupDiskArgs{ResourceGroupName: groupName.Value.(string), DiskName: name}, parent)
	return found(err)
}

// refuseChanges keeps the first value of each setting in the stack's state, and refuses any other.
// The state is the only place that a changed name or location cannot hide them from.
func refuseChanges(ctx *pulumi.Context, name string, settings pulumi.StringMap, opts ...pulumi.ResourceOption) error {
	stash, err := pulumi.NewStash(ctx, name, &pulumi.StashArgs{Input: settings}, opts...)
	if err != nil {
		return err
	}
	first, err := internals.UnsafeAwaitOutput(ctx.Context(), stash.Output)
	if err != nil {
		return err
	}
	firstValues, _ := first.Value.(map[string]any) // Nothing is stored before the first update.
	var problems spec.Problems
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		now, err := internals.UnsafeAwaitOutput(ctx.Context(), settings[path].ToStringOutput())
		if err != nil {
			return err
		}
		if was, stored := firstValues[path].(string); stored && now.Known && now.Value != was {
			problems = append(problems, spec.Problem{
				Path: path, Value: now.Value.(string),
				Remedy: fmt.Sprintf("the cluster was created with %q, which cannot change; set it back, or make a new cluster", was),
			})
		}
	}
	return problems.OrNil()
}
