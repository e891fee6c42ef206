package components

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/deploy/fingerprint"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// poolInputs are what a pool's config is made of.
type poolInputs struct {
	pool     *NodePool
	agent    agentSource
	subnetID pulumi.StringInput
	identity identity
}

// publishForPool stores a pool's config, and also returns a hash of the part that follows from the settings alone.
func (n *nodeConfigs) publishForPool(
	ctx *pulumi.Context, name string, in poolInputs,
) (stored storedConfig, hash string, err error) {
	config := n.plainConfig(in.agent)
	if config.Pool, err = poolPart(in.pool.name, in.pool.settings); err != nil {
		return stored, "", err
	}
	if config.Pool.Windows {
		config.Software.KubeProxy = n.kubernetesFile("kube-proxy", in.agent.platform)
	}
	hash, hashErr := fingerprint.WorkerConfig(config)
	_, isRecorded := n.agents[in.agent.platform]
	agentURL, agentErr := n.publishAgent(ctx, in.agent)
	if agentErr == nil && !isRecorded {
		agentErr = n.recordRelease(ctx, in.agent)
	}
	if err := errors.Join(hashErr, agentErr); err != nil {
		return stored, "", err
	}
	inputs := bindings{&config.Pool.SubnetID: in.subnetID, &config.Agent.URL: agentURL}
	encoded, store := n.encodeConfig(&config, in.identity, inputs, nil), n.args.StateStore
	blob, err := store.putDocument(ctx, name+"-"+hash, store.nodes, encoded, pulumi.Parent(in.pool))
	if err != nil {
		return stored, "", err
	}
	return storedConfig{encoded, blob.Url}, hash, nil
}

// poolPart copies each setting that has a tag "node" to the key that the tag names, and derives the rest.
func poolPart(name string, settings spec.NodePool) (*nodeconfig.Pool, error) {
	pool := &nodeconfig.Pool{
		Name:    name,
		Windows: settings.OS == spec.Windows,
		// The setting stands in for the subnet's ID until that is known.
		SubnetID: settings.SubnetCIDR + settings.SubnetID,
	}
	for _, disk := range sortedKeys(settings.DataDisks) {
		given := settings.DataDisks[disk]
		pool.DataDisks = append(pool.DataDisks, nodeconfig.DataDisk{LUN: *given.LUN, MountPath: given.MountPath})
	}
	copied := map[string]any{}
	for _, value := range change.Values(settings) {
		if key := value.Tag.Get("node"); key != "" && value.IsSet() {
			copied[key] = value.Value.Interface()
		}
	}
	content, err := json.Marshal(copied)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	return pool, decoder.Decode(pool)
}
