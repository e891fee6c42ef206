package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// existingDisk is zero for one that does not exist.
type existingDisk struct {
	id     string
	sizeGB int
}

func findDisk(ctx *pulumi.Context, group pulumi.StringInput, name string, parent pulumi.InvokeOption) (existingDisk, error) {
	groupName, err := engine.AwaitString(ctx, group)
	if groupName == "" || engine.IsOffline(ctx) {
		return existingDisk{}, err
	}
	live, err := compute.LookupDisk(ctx, &compute.LookupDiskArgs{ResourceGroupName: groupName, DiskName: name}, parent)
	if exists, err := engine.Found(err); !exists {
		return existingDisk{}, err
	}
	return existingDisk{live.Id, *pointer.OrEmpty(live.DiskSizeGB)}, nil
}

// stableOutput returns an output that no update of its resource changes. The provider leaves it unknown
// in the preview of any update, even of a tag, so there it is looked up.
func stableOutput(
	ctx *pulumi.Context,
	output pulumi.StringOutput,
	group pulumi.StringInput,
	name pulumi.StringOutput,
	lookUp func(group, name string) (string, error),
) pulumi.StringOutput {
	if !ctx.DryRun() || engine.IsOffline(ctx) {
		return output
	}
	// A saved plan has each value's sources. So this has the output's own, which is that of name, and not the group's too.
	return name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		groupName, err := engine.AwaitString(ctx, group)
		if groupName == "" {
			return output, err
		}
		value, err := lookUp(groupName, name)
		if exists, err := engine.Found(err); !exists {
			return output, err
		}
		return pulumi.String(value).ToStringOutput(), nil
	}).(pulumi.StringOutput)
}
