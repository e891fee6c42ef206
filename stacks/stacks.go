// Package stacks is the Pulumi program behind the stack files in this folder.
package stacks

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
)

// Program deploys the cluster that the stack's lazuli:cluster setting describes.
func Program(ctx *pulumi.Context) error {
	file, err := stackfile.Find(ctx.RootDirectory(), ctx.Stack())
	if err != nil {
		return err
	}
	cluster, _ := ctx.GetConfig(stackfile.ClusterKey)
	location, _ := ctx.GetConfig(stackfile.LocationKey)
	settings, problems := stackfile.Settings(ctx.Stack(), cluster, location)
	hidden := file.Hidden()
	if cluster == "" && len(hidden) > 0 {
		return hidden // The rest would only be their effects.
	}
	if problems = append(hidden, problems...); len(problems) > 0 {
		return problems
	}
	_, err = Deploy(ctx, settings)
	return err
}

// Deploy registers a cluster in the stack's azure-native:location and exports its outputs. The
// cluster's name defaults to the stack's.
func Deploy(ctx *pulumi.Context, settings spec.Cluster, opts ...pulumi.ResourceOption) (*components.Cluster, error) {
	settings.Name = cmp.Or(settings.Name, ctx.Stack())
	args := &components.ClusterArgs{Spec: settings}
	if location, set := ctx.GetConfig(stackfile.LocationKey); set {
		args.Location = pulumi.String(location)
	}
	// The component's name is fixed, so that a changed cluster name is seen as a change and refused.
	cluster, err := components.NewCluster(ctx, "cluster", args, opts...)
	if err != nil {
		return nil, err
	}
	controlPlane := cluster.ControlPlane
	ctx.Export("kubeconfig", cluster.Kubeconfig)
	ctx.Export("userKubeconfig", controlPlane.UserKubeconfig)
	ctx.Export("clusterReference", controlPlane.Reference)
	ctx.Export("nodeRelease", pulumi.String(controlPlane.NodeRelease))
	ctx.Export("stateStore", cluster.StateStore.AccountName)
	ctx.Export("apiEndpoint", controlPlane.APIEndpoint)
	ctx.Export("apiIPs", controlPlane.APIIPs)
	ctx.Export("controlPlaneIPs", controlPlane.IPs)
	ctx.Export("egressIP", cluster.Network.EgressIP)
	ctx.Export("resourceGroup", cluster.ResourceGroupName)
	ctx.Export("nodeResourceGroup", controlPlane.NodeResourceGroupName)
	ctx.Export("controlPlanePrincipalId", controlPlane.PrincipalID)
	ctx.Export("workerPrincipalId", controlPlane.WorkerPrincipalID)
	ctx.Export("oidcIssuerURL", controlPlane.OIDCIssuerURL)
	identities := pulumi.StringMapMap{}
	for name, made := range controlPlane.WorkloadIdentities {
		identities[name] = pulumi.StringMap{"id": made.ID, "clientId": made.ClientID, "principalId": made.PrincipalID}
	}
	ctx.Export("workloadIdentities", identities)
	return cluster, nil
}
