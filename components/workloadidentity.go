package components

import (
	"errors"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/managedidentity/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// WorkloadIdentity is a managed identity that one service account may sign in as.
type WorkloadIdentity struct {
	// ID is its resource ID.
	ID pulumi.StringOutput
	// ClientID goes in the service account's annotation azure.workload.identity/client-id.
	ClientID pulumi.StringOutput
	// PrincipalID is for role assignments.
	PrincipalID pulumi.StringOutput
}

func (c *ControlPlane) newWorkloadIdentity(ctx *pulumi.Context) (err error) {
	s, settings := c.scope, c.scope.args.Common.WorkloadIdentity
	c.OIDCIssuerURL, c.WorkloadIdentities = pulumi.String("").ToStringOutput(), map[string]WorkloadIdentity{}
	if !settings.Enabled {
		return nil
	}
	if c.OIDCIssuerURL, err = publishIssuer(ctx, s, bundle(c.keys.tokenKeys, c.keys.inForce.ServiceAccounts)); err != nil {
		return err
	}
	for name, subject := range settings.Identities {
		made, err := newIdentity(ctx, s, "workload-"+name)
		if err != nil {
			return err
		}
		trust, err := c.federate(ctx, s.name+"-workload-"+name, s.args.Placement.ResourceGroupName, made.Name, subject, s.parent)
		if err != nil {
			return err
		}
		c.WorkloadIdentities[name] = WorkloadIdentity{made.ID().ToStringOutput(), after(made.clientID, trust), made.principalID}
	}
	return nil
}

func (c *ControlPlane) federate(
	ctx *pulumi.Context, name string, group, identity pulumi.StringInput, trusted spec.Subject, opts ...pulumi.ResourceOption,
) (pulumi.Resource, error) {
	subject := "system:serviceaccount:" + trusted.Namespace + ":" + trusted.ServiceAccount
	// Other clusters may have credentials on the same identity.
	own := "lazuli-" + c.scope.args.Common.Name + "-" + digest.Short(subject)
	return managedidentity.NewFederatedIdentityCredential(ctx, name, &managedidentity.FederatedIdentityCredentialArgs{
		ResourceGroupName:                       group,
		ResourceName:                            identity,
		FederatedIdentityCredentialResourceName: pulumi.String(own),
		Issuer:                                  c.OIDCIssuerURL,
		Subject:                                 pulumi.String(subject),
		Audiences:                               pulumi.ToStringArray([]string{layout.EntraAudience}),
	}, opts...)
}

// FederationArgs configures a [Federation]. All is required.
type FederationArgs struct {
	// ControlPlane must have workload identity enabled.
	ControlPlane *ControlPlane
	// IdentityID names a user-assigned managed identity in the cluster's subscription.
	IdentityID pulumi.StringInput
	// Subject is the service account that may sign in as that.
	Subject spec.Subject
}

// Federation adds a federated credential to a managed identity of your own.
type Federation struct{ pulumi.ResourceState }

// NewFederation registers a [Federation].
func NewFederation(ctx *pulumi.Context, name string, args *FederationArgs, opts ...pulumi.ResourceOption) (*Federation, error) {
	args = pointer.OrEmpty(args)
	plane, component := args.ControlPlane, &Federation{}
	invalid := errors.Join(args.Subject.Validate(), required("ControlPlane", plane != nil),
		required("IdentityID", args.IdentityID != nil))
	if invalid == nil && !plane.scope.args.Common.WorkloadIdentity.Enabled {
		invalid = spec.Problems{{Path: "ControlPlane", Remedy: "it publishes no issuer; set workloadIdentity.enabled"}}
	}
	if err := register(ctx, "Federation", name, component, invalid, opts); err != nil {
		return nil, err
	}
	part := func(pick func(naming.ID) string) pulumi.StringOutput {
		return mapString(args.IdentityID, func(given string) (string, error) {
			id, err := naming.ManagedIdentity.Parse(given)
			if own := plane.scope.subscriptionID; err == nil && !strings.EqualFold(id.Subscription, own) {
				err = spec.Problems{{Path: "IdentityID", Value: given, Remedy: "use one in the cluster's subscription, " + own}}
			}
			return pick(id), err
		})
	}
	group, identity := part(func(id naming.ID) string { return id.Group }), part(func(id naming.ID) string { return id.Name })
	credential, err := plane.federate(ctx, name, group, identity, args.Subject, pulumi.Parent(component),
		pulumi.DependsOn(slices.Clone(plane.federations)))
	if err != nil {
		return nil, err
	}
	plane.federations = append(plane.federations, credential)
	return component, ctx.RegisterResourceOutputs(component, pulumi.Map{})
}
