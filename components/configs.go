package components

import (
	"errors"
	"maps"
	"net/netip"

	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// nodeConfigs writes what nodes read from the state store.
type nodeConfigs struct {
	planeScope
	keys clusterKeys
	// agentURLs are those that have been uploaded.
	agentURLs map[pins.Platform]pulumi.StringInput
}

func newNodeConfigs(s planeScope, keys clusterKeys) *nodeConfigs {
	return &nodeConfigs{planeScope: s, keys: keys, agentURLs: map[pins.Platform]pulumi.StringInput{}}
}

// plainConfig is as much of every node's config as follows from the settings alone.
func (n *nodeConfigs) plainConfig(agent agentSource) nodeconfig.Config {
	common, platform := n.args.Common, agent.platform
	config := nodeconfig.Config{
		Cluster: nodeconfig.Cluster{
			Name:              common.Name,
			KubernetesVersion: common.KubernetesVersion,
			PodCIDR:           netip.MustParsePrefix(common.PodCIDR),
			ServiceCIDR:       netip.MustParsePrefix(common.ServiceCIDR),
			PodNetwork:        nodeconfig.PodNetwork(common.CNI),
		},
		Azure: nodeconfig.Azure{NodeResourceGroup: naming.NodesGroup(common.Name)},
		// A built agent's source stands in for its URL until that is known.
		Agent: nodeconfig.Download{URL: agent.prebuilt.URL + agent.built.SourceID, SHA256: agent.prebuilt.SHA256},
		Software: nodeconfig.Software{
			Containerd: nodeconfig.Download(pins.ContainerdFile(common.Software.Containerd, platform)),
			Runc:       nodeconfig.Download(pins.RuncFile(common.Software.Runc, platform)),
			CNIPlugins: nodeconfig.Download(pins.CNIPluginsFile(common.Software.CNIPlugins, platform)),
			Kubelet:    n.kubernetesFile("kubelet", platform),
			PauseImage: pins.PauseImage,
		},
		Mirrors: nodeconfig.Mirrors{Files: common.Mirrors.Files},
	}
	if len(common.Mirrors.Registries) > 0 {
		config.Mirrors.Registries = map[string]string{}
	}
	for registry, mirror := range common.Mirrors.Registries {
		config.Mirrors.Registries[registry] = mirror.Endpoint
	}
	return config
}

func (n *nodeConfigs) kubernetesFile(binary string, platform pins.Platform) nodeconfig.Download {
	return nodeconfig.Download(pins.KubernetesFile(binary, n.args.Common.KubernetesVersion, platform))
}

// encodeConfig completes a plain config with what Azure and the PKI supply. own fills the agent's URL and the
// parts of its ControlPlane or Pool, and finish, if given, derives the rest of them.
func (n *nodeConfigs) encodeConfig(
	config *nodeconfig.Config, signsInAs identity, own bindings, finish func() error,
) pulumi.StringOutput {
	var apiAddress, location string
	inputs := bindings{
		&apiAddress:            n.internalAddress(),
		&location:              n.nodesGroup.Location,
		&config.Cluster.CA:     n.keys.cluster.certificate,
		&config.Azure.ClientID: signsInAs.clientID,
		&config.Azure.TenantID: signsInAs.tenantID,
	}
	maps.Copy(inputs, own)
	return inputs.then(func() (_ string, err error) {
		config.Azure.SubscriptionID = n.subscriptionID
		config.Azure.Location = arm.Location(location)
		config.Cluster.APIAddress, err = netip.ParseAddr(apiAddress)
		if finish != nil {
			err = errors.Join(err, finish())
		}
		if err != nil {
			return "", err
		}
		return encode(*config)
	})
}

// publishAgent returns an agent's URL, and uploads it the first time.
func (n *nodeConfigs) publishAgent(ctx *pulumi.Context, agent agentSource) (pulumi.StringInput, error) {
	if agent.prebuilt.URL != "" {
		return pulumi.String(agent.prebuilt.URL), nil
	}
	if url, published := n.agentURLs[agent.platform]; published {
		return url, nil
	}
	built, store := agent.built, n.args.StateStore
	args := store.blobArgs(store.nodes, pulumi.String("lazuli-node-"+built.SourceID), pulumi.NewFileAsset(built.Path))
	args.Metadata = pulumi.StringMap{"sha256": pulumi.String(built.SHA256)}
	// The same source compiled by another Go version is the same agent.
	blob, err := storage.NewBlob(ctx, n.name+"-agent-"+built.SourceID[:8], args, n.parent,
		pulumi.IgnoreChanges([]string{"source", "metadata"}))
	if err != nil {
		return nil, err
	}
	n.agentURLs[agent.platform] = blob.Url
	return blob.Url, nil
}
