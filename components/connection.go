package components

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/apicall"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// ConnectionArgs configures a [Connection].
type ConnectionArgs struct {
	// ControlPlane is required.
	ControlPlane *ControlPlane
	// After is what must be done first, beside the control plane, such as [NodePools.Rollout].
	After []pulumi.Resource
	// NeededBy names what cannot do without the API. Unless it is empty, an update fails if the deployer cannot reach
	// that.
	NeededBy string
}

// Connection is the deployer's way to a cluster's API.
type Connection struct {
	// Provider deploys to the cluster, by its address. While it cannot reach the API, it leaves what it has deployed as
	// it is.
	Provider *kubernetes.Provider

	kubeconfig pulumi.StringOutput
	machines   pulumi.Resource
}

// NewConnection registers a Kubernetes provider, which deploys nothing before the control plane is usable.
func NewConnection(
	ctx *pulumi.Context, name string, args *ConnectionArgs, opts ...pulumi.ResourceOption,
) (*Connection, error) {
	args = pointer.OrEmpty(args)
	plane := args.ControlPlane
	if plane == nil {
		return nil, required("ControlPlane", false)
	}
	own := *args
	own.After = append(slices.Clone(own.After), plane.members.settled)
	return connect(ctx, name, own, plane.whenUsable(plane.directKubeconfig()), opts...)
}

func connect(
	ctx *pulumi.Context, name string, args ConnectionArgs, kubeconfig pulumi.StringOutput, opts ...pulumi.ResourceOption,
) (*Connection, error) {
	plane, remedy := args.ControlPlane, "add this machine's public address to api.allowedCIDRs"
	if plane.scope.args.Common.API.Access == spec.Private {
		remedy = "run Pulumi on a network that is connected to the cluster's"
	}
	// A provider that a refresh has found unreachable skips every change for the rest of the update, unless its config
	// changes. A restore usually begins so.
	if backup := plane.preflight.monitor.Wanted.RestoreFrom; backup != "" {
		kubeconfig = pulumi.Sprintf("%s# Restored from %s.\n", kubeconfig, backup)
	}
	// Pulumi's engine crashes on a provider that it skips, so one that it would skip must not be registered.
	ready := engine.Required(ctx, afterSuccess(ctx, kubeconfig, args.After...),
		errors.New("a step that the cluster needs has failed or was left out, so this run deploys nothing to it and deletes "+
			"nothing; run it again without --target, --exclude or --run-program"))
	reached := mapString(ready, func(kubeconfig string) (string, error) {
		if args.NeededBy == "" || !engine.IsLive(ctx) {
			return kubeconfig, nil
		}
		if err := apicall.Reach(ctx.Context(), kubeconfig); err != nil {
			return "", fmt.Errorf("this machine cannot reach the cluster's API; %s, or do without %s: %w", remedy,
				args.NeededBy, err)
		}
		return kubeconfig, nil
	})
	provider, err := kubernetes.NewProvider(ctx, name, &kubernetes.ProviderArgs{
		Kubeconfig:        reached,
		ClusterIdentifier: plane.ClusterIdentifier,
		// Otherwise no refresh would get past an API that is down, and a repair begins with one.
		SkipUpdateUnreachable: pulumi.Bool(true),
	}, opts...)
	if err != nil {
		return nil, err
	}
	return &Connection{Provider: provider, kubeconfig: reached, machines: plane.scope.nodesGroup}, nil
}

// AddonOptions send an add-on through the provider, and have it go with the machines, so that it never holds up a
// destroy while the API is down.
func (c *Connection) AddonOptions() pulumi.ResourceOption {
	return pulumi.Composite(pulumi.Providers(c.Provider), pulumi.DeletedWith(c.machines))
}
