package components

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
)

// ClusterReference is a cluster of another stack, to which [NewNodePool] can add pools. It is no resource.
//
// It waits for the drain of a pool that is removed, so keep it in the program for that update.
type ClusterReference struct{ pools *poolHost }

// NewClusterReference finds the cluster that has output this [ControlPlane.Reference].
func NewClusterReference(ctx *pulumi.Context, given pulumi.StringInput, opts ...pulumi.InvokeOption) (*ClusterReference, error) {
	if given == nil {
		return nil, fmt.Errorf("ClusterReference: %w", required("reference", false))
	}
	pools, err := findPoolHost(ctx, given, opts)
	if err != nil {
		return nil, fmt.Errorf("ClusterReference: %w", err)
	}
	return &ClusterReference{pools}, nil
}

func findPoolHost(ctx *pulumi.Context, given pulumi.StringInput, opts []pulumi.InvokeOption) (*poolHost, error) {
	text, err := engine.AwaitString(ctx, given)
	if err != nil {
		return nil, err
	}
	r, err := decodeReference(text)
	if err != nil {
		return nil, err
	}
	settings := settingsOf(r.Common)
	settings.ControlPlane.Size = r.MemberSize
	checked, err := r.preflight(ctx, settings, opts)
	if err != nil {
		return nil, err
	}
	azure := r.MemberConfig.Azure
	at := Placement{
		ResourceGroupName: pulumi.String(azure.NodeResourceGroup),
		Location:          pulumi.String(azure.Location),
		Tags:              r.Tags,
	}
	container := func(name string) blobContainer {
		return blobContainer{pulumi.String(r.StoreGroup), pulumi.String(r.StoreAccount), pulumi.String(name)}
	}
	host := &poolHost{
		configBase: configBase{
			common:         r.Common,
			pins:           checked.release.PinsWith(r.Common.Images),
			authorities:    r.Keys.Authorities,
			subscriptionID: azure.SubscriptionID,
			location:       at.Location,
			apiAddress:     pulumi.String(r.MemberConfig.Cluster.APIAddress.String()),
		},
		settings:        settings,
		at:              at,
		nodes:           container(nodesContainer),
		secrets:         container(secretsContainer),
		sshKeys:         sshKeys(pulumi.ToStringArray(r.SSHKeys)),
		preflight:       checked,
		subnetID:        pulumi.String(r.SubnetID),
		securityGroupID: pulumi.String(r.SecurityGroupID),
		identityID:      pulumi.String(r.IdentityID),
		clientID:        pulumi.String(r.ClientID),
		tenantID:        pulumi.String(azure.TenantID),
		encryptionSetID: optional(r.EncryptionSetID),
		authority:       pulumi.String(r.Authority),
		memberConfigURL: pulumi.String(r.MemberConfigURL),
		agentURL:        r.agentURL,
		grant:           checked.warnOfGrants,
		isGuest:         true,
		names:           map[string]bool{},
	}
	if host.gates, err = r.gates(at, checked.monitor); err != nil {
		return nil, err
	}
	host.removals, err = watchGuestRemovals(ctx, host)
	return host, err
}

func (r reference) preflight(ctx *pulumi.Context, settings spec.Cluster, opts []pulumi.InvokeOption) (_ *Preflight, err error) {
	p, store := &Preflight{}, monitor.Store{Group: r.StoreGroup, Account: r.StoreAccount}
	if p.checks, err = preflight.New(ctx, settings.Name, opts...); err != nil {
		return nil, err
	}
	own, its := p.checks.Caller.SubscriptionId, r.MemberConfig.Azure.SubscriptionID
	if !strings.EqualFold(own, its) && !engine.IsOffline(ctx) {
		return nil, spec.Problems{{
			Path:   "azure-native:subscriptionId",
			Value:  own,
			Remedy: "a pool must be in its cluster's subscription, " + its,
		}}
	}
	if p.release, err = chooseRelease(p.checks, store, settings); err != nil {
		return nil, err
	}
	p.release.isBorrowed = true
	p.monitor, err = monitor.Attach(p.checks, health.Wanted{Members: r.Members, Settings: r.Settings}, r.Keys, store)
	if err == nil {
		p.recallImages(planeOwner, groupOwner)
	}
	return p, err
}

func (r reference) gates(at Placement, watch *monitor.Monitor) (*gates, error) {
	memberConfig, err := encode(r.MemberConfig)
	own := &gates{
		at:           at,
		hookName:     hookNamesOf(r.Common.Name, r.MemberConfig.Azure.SubscriptionID),
		monitor:      watch,
		memberConfig: pulumi.String(memberConfig).ToStringOutput(),
	}
	for _, member := range watch.Before.Hosts(r.Members) {
		own.hosts = append(own.hosts, &memberVM{member: member, name: pulumi.String(member)})
	}
	return own, err
}

// agentURL is of one that the cluster's stack has uploaded beside the configs, unless it is prebuilt.
func (r reference) agentURL(_ *pulumi.Context, agent agentSource) (pulumi.StringInput, error) {
	if agent.prebuilt.URL != "" {
		return pulumi.String(agent.prebuilt.URL), nil
	}
	container := r.MemberConfigURL[:strings.LastIndex(r.MemberConfigURL, "/")+1]
	return pulumi.String(container + agentBlob(agent.built.SourceID)), nil
}

// warnOfGrants makes no role assignment, since Azure refuses one that another stack has made too.
func (p *Preflight) warnOfGrants(_ *pulumi.Context, pool spec.NodePool) ([]pulumi.Resource, error) {
	if !naming.ManagedImage.Is(pool.Image) && !naming.GalleryImageVersion.Is(pool.Image) && len(pool.KeyVaultCertificates) == 0 {
		return nil, nil
	}
	return nil, p.checks.Warn("a pool in another stack assigns no roles; make sure that the cluster's controlPlanePrincipalId " +
		"has Reader on the pool's image, and " + strings.Join(vaultActions, " and ") + " on its vaults")
}
