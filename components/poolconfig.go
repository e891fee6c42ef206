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

// publishConfig stores a pool's, and also returns a hash of the part that follows from the settings alone.
func (p *NodePool) publishConfig(
	ctx *pulumi.Context, name string, agent agentSource, subnetID pulumi.StringInput,
) (stored storedConfig, hash string, err error) {
	host := p.host
	config := host.plainConfig(agent)
	if config.Pool, err = poolPart(p.name, p.settings); err != nil {
		return stored, "", err
	}
	if config.Pool.Windows {
		config.Software.KubeProxy = host.kubernetesFile("kube-proxy", agent.platform)
	}
	hash, hashErr := fingerprint.WorkerConfig(config)
	agentURL, agentErr := host.agentURL(ctx, agent)
	if err := errors.Join(hashErr, agentErr); err != nil {
		return stored, "", err
	}
	encoded := host.encodeConfig(&config, bindings{
		&config.Pool.SubnetID:  subnetID,
		&config.Agent.URL:      agentURL,
		&config.Cluster.CA:     host.authority,
		&config.Azure.ClientID: host.clientID,
		&config.Azure.TenantID: host.tenantID,
	}, nil)
	blob, err := host.nodes.putDocument(ctx, name+"-"+hash, encoded, pulumi.Parent(p))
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
