package components

import (
	"errors"
	"maps"
	"net/netip"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// configBase is what the configs of all nodes are made from.
type configBase struct {
	common               spec.Common
	pins                 pins.Set
	authorities          nodeconfig.Rotation
	subscriptionID       string
	location, apiAddress pulumi.StringInput
}

// nodeConfigs writes what a control plane's nodes read from the state store.
type nodeConfigs struct {
	planeScope
	base    configBase
	keys    clusterKeys
	monitor *monitor.Monitor
	agents  map[pins.Platform]publishedAgent
}

func newNodeConfigs(s planeScope, keys clusterKeys, watch *monitor.Monitor) *nodeConfigs {
	return &nodeConfigs{planeScope: s, keys: keys, monitor: watch, agents: map[pins.Platform]publishedAgent{}, base: configBase{
		common:         s.args.Common,
		pins:           watch.Wanted.Pins,
		authorities:    keys.inForce.Authorities,
		subscriptionID: s.subscriptionID,
		location:       s.nodesGroup.Location,
		apiAddress:     s.internalAddress(),
	}}
}

// plainConfig is as much of every node's config as follows from the settings alone.
func (n configBase) plainConfig(agent agentSource) nodeconfig.Config {
	common, platform := n.common, agent.platform
	config := nodeconfig.Config{
		Cluster: nodeconfig.Cluster{
			Name:              common.Name,
			KubernetesVersion: common.KubernetesVersion,
			PodCIDR:           netip.MustParsePrefix(common.PodCIDR),
			ServiceCIDR:       netip.MustParsePrefix(common.ServiceCIDR),
			PodNetwork:        nodeconfig.PodNetwork(common.CNI),
			MTU:               common.MTU,
			// The generations stand in for the certificates until those are known.
			CA: rotation.Name(n.authorities),
		},
		Azure: nodeconfig.Azure{NodeResourceGroup: naming.NodesGroup(common.Name)},
		// A built agent's source stands in for its URL until that is known.
		Agent: nodeconfig.Download{URL: agent.prebuilt.URL + agent.built.SourceID, SHA256: agent.prebuilt.SHA256},
		Software: nodeconfig.Software{
			Containerd: nodeconfig.Download(n.pins.ContainerdFile(common.Software.Containerd, platform)),
			Runc:       nodeconfig.Download(n.pins.RuncFile(common.Software.Runc, platform)),
			CNIPlugins: nodeconfig.Download(n.pins.CNIPluginsFile(common.Software.CNIPlugins, platform)),
			Kubelet:    n.kubernetesFile("kubelet", platform),
			PauseImage: n.pins.Of(pins.Pause),
		},
		Mirrors: nodeconfig.Mirrors{Files: common.Mirrors.Files},
	}
	if common.Proxy.URL != "" {
		config.Proxy = nodeconfig.Proxy{
			URL:    common.Proxy.URL,
			Bypass: append(strings.Fields(common.VirtualNetworkCIDR), common.Proxy.NoProxy...),
		}
	}
	for _, bundle := range common.TrustedCAs {
		config.TrustedCAs += strings.TrimSpace(bundle) + "\n"
	}
	if len(common.Mirrors.Registries) > 0 {
		config.Mirrors.Registries = map[string]string{}
	}
	for registry, mirror := range common.Mirrors.Registries {
		config.Mirrors.Registries[registry] = mirror.Endpoint
	}
	return config
}

func (n configBase) kubernetesFile(binary string, platform pins.Platform) nodeconfig.Download {
	return nodeconfig.Download(n.pins.KubernetesFile(binary, n.common.KubernetesVersion, platform))
}

// encodeConfig completes a plain config with what Azure supplies. own fills the CA, the identity, the agent's URL and the
// parts of its ControlPlane or Pool, and finish, if given, derives the rest of them.
func (n configBase) encodeConfig(config *nodeconfig.Config, own bindings, finish func() error) pulumi.StringOutput {
	var apiAddress, location string
	inputs := bindings{&apiAddress: n.apiAddress, &location: n.location}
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
