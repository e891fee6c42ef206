package components

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

func (args ControlPlaneArgs) volumesGroup() pulumi.StringInput {
	return cmp.Or(args.VolumesGroupName, args.Placement.ResourceGroupName)
}

// tellOfVolumes says what a restore in this update, or a later destroy, does to those that Azure has.
func (c *ControlPlane) tellOfVolumes(ctx *pulumi.Context) error {
	args := c.scope.args
	group, err := engine.AwaitString(ctx, args.volumesGroup())
	if err != nil || group == "" {
		return err
	}
	return c.preflight.monitor.TellOfVolumes(group, *args.Common.Protect)
}
