package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
)

// poolHost is all that pools take from their cluster, whether that is in their stack or in another.
type poolHost struct {
	configBase
	// settings are resolved, and have no pools.
	settings spec.Cluster
	// at is the group of the machines.
	at             Placement
	nodes, secrets blobContainer
	sshKeys        sshKeys
	preflight      *Preflight
	gates          *gates
	removals       *poolRemovals
	// isGuest says that the cluster is in another stack.
	isGuest bool
	// isNew says that the control plane has never run.
	isNew bool

	subnetID, securityGroupID, identityID, clientID, tenantID pulumi.StringInput
	// encryptionSetID is nil without one.
	encryptionSetID pulumi.StringInput
	// authority has the certificates that workers trust.
	authority pulumi.StringInput
	// memberConfigURL changes with every change to the members.
	memberConfigURL pulumi.StringInput

	beforeSets, beforeRollout []pulumi.Resource
	// agentURL locates an agent, and grant lets the members refer to a pool's image and vaults.
	agentURL func(*pulumi.Context, agentSource) (pulumi.StringInput, error)
	grant    func(*pulumi.Context, spec.NodePool) ([]pulumi.Resource, error)

	names    map[string]bool
	hasGroup bool
}

// hostPools is for once the control plane has settled.
func (c *ControlPlane) hostPools(ctx *pulumi.Context) {
	args, workers := c.scope.args, c.identities.workers
	c.pools = &poolHost{
		configBase:      c.configs.base,
		settings:        args.settings(),
		at:              c.scope.nodesPlacement(),
		nodes:           args.StateStore.in(args.StateStore.nodes),
		secrets:         args.StateStore.in(args.StateStore.secrets),
		sshKeys:         c.sshKeys,
		preflight:       c.preflight,
		gates:           &c.members.gates,
		isNew:           c.members.isNewCluster(),
		subnetID:        args.NodeSubnetID,
		securityGroupID: c.firewalls.workers.ID(),
		identityID:      workers.ID(),
		clientID:        workers.clientID,
		tenantID:        workers.tenantID,
		encryptionSetID: args.DiskEncryptionSetID,
		authority:       bundle(c.keys.authorities, rotation.ForWorkers(c.keys.inForce.Authorities)),
		memberConfigURL: c.members.configURL,
		beforeSets:      slices.Concat(workers.grants, c.firewalls.workers.rules, c.members.nics),
		beforeRollout:   c.members.readyForWorkers,
		agentURL:        c.configs.publishWorkersAgent,
		grant:           c.identities.grantForPool,
		names:           map[string]bool{},
	}
	c.pools.removals = watchOwnRemovals(ctx, c.pools)
}

// publishWorkersAgent also records the release of a platform that the members are not of.
func (n *nodeConfigs) publishWorkersAgent(ctx *pulumi.Context, agent agentSource) (pulumi.StringInput, error) {
	_, isRecorded := n.agents[agent.platform]
	url, err := n.publishAgent(ctx, agent)
	if err == nil && !isRecorded {
		err = n.recordRelease(ctx, agent)
	}
	return url, err
}
