package components

import (
	"errors"
	"maps"
	"net/netip"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/naming"
	"github.com/lazuli-k8s/lazuli/internal/nodeconfig"
	"github.com/lazuli-k8s/lazuli/internal/release"
)

// plainConfig is as much of every node's config as follows from the settings alone.
func (c *ControlPlane) plainConfig(agent agentSource) nodeconfig.Config {
	common, platform := c.common, agent.platform
	config := nodeconfig.Config{
		Cluster: nodeconfig.Cluster{
			Name: common.Name, KubernetesVersion: common.KubernetesVersion,
			PodCIDR: netip.MustParsePrefix(common.PodCIDR), ServiceCIDR: netip.MustParsePrefix(common.ServiceCIDR), PodNetwork: nodeconfig.PodNetwork(common.CNI),
		},
		Azure: nodeconfig.Azure{NodeResourceGroup: naming.NodesGroup(common.Name)},
		// A built agent's source stands in for its URL until that is known.
		Agent: nodeconfig.Download{URL: agent.prebuilt.URL + agent.built.SourceID, SHA256: agent.prebuilt.SHA256},
		Software: nodeconfig.Software{
			Containerd: nodeconfig.Download(release.ContainerdFile(common.Software.Containerd, platform)),
			Runc:       nodeconfig.Download(release.RuncFile(common.Software.Runc, platform)),
			CNIPlugins: nodeconfig.Download(release.CNIPluginsFile(common.Software.CNIPlugins, platform)),
			Kubelet:    c.kubernetesFile("kubelet", platform),
			PauseImage: release.PauseImage,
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

func (c *ControlPlane) kubernetesFile(binary string, platform release.Platform) nodeconfig.Download {
	return nodeconfig.Download(release.KubernetesFile(binary, c.common.KubernetesVersion, platform))
}

// encodeConfig completes a plain config with what Azure and the PKI supply. own fills the agent's URL and the
// parts of its ControlPlane or Pool, and finish, if given, derives the rest of them.
func (c *ControlPlane) encodeConfig(config *nodeconfig.Config, signsInAs identity, own bindings, finish func() error) pulumi.StringOutput {
	var apiAddress, location string
	inputs := bindings{
		&apiAddress: c.internalAddress(), &location: c.nodesGroup.Location,
		&config.Cluster.CA: c.pki.cluster.certificate, &config.Azure.ClientID: signsInAs.clientID,
	}
	maps.Copy(inputs, own)
	return inputs.then(func() (_ string, err error) {
		config.Azure.TenantID, config.Azure.SubscriptionID, config.Azure.Location = c.examiner.caller.TenantId, c.examiner.caller.SubscriptionId, normalLocation(location)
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

func normalLocation(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

// publishMemberConfig stores the members' secrets and their config, and returns the config's URL.
func (c *ControlPlane) publishMemberConfig(ctx *pulumi.Context) (url pulumi.StringOutput, err error) {
	store := c.args.StateStore
	secrets, err := store.putDocument(ctx, c.name+"-pki", store.secrets, c.pki.document, c.parent())
	if err != nil {
		return url, err
	}
	agentURL, err := c.publishAgent(ctx, c.agent)
	if err != nil {
		return url, err
	}
	wanted, schedule := c.examiner.wanted, c.args.EtcdVolumes.settings.Backup
	own := &nodeconfig.ControlPlane{
		APIServerArgs: c.args.Spec.APIServer.ExtraArgs, CloudControllerImage: release.CloudControllerImage(wanted.Kubernetes),
		EtcdTag: release.EtcdTag(wanted.Kubernetes),
		Machine: wanted.Machine, Settings: wanted.Settings, Overrides: azureOverrides(c.common.CloudConfig),
		ClearsRoutes:       c.clearsRoutes(),
		SANs:               append(make([]string, len(c.apiAddresses)), c.common.API.ExtraSANs...),
		CertificateSeconds: int(c.args.Spec.CertificateLifetime.Seconds()),
		Backups:            nodeconfig.Backups{EverySeconds: int(schedule.Every.Seconds()), KeepSeconds: int(schedule.Keep.Seconds()), RestoreFrom: wanted.RestoreFrom},
	}
	for _, issuer := range c.common.API.Authentication.JWT {
		own.Issuers = append(own.Issuers, nodeconfig.Issuer(issuer))
	}
	for _, record := range c.common.API.DNS {
		own.SANs = append(own.SANs, hostName(record))
	}
	config := c.plainConfig(c.agent)
	config.ControlPlane = own
	config.Software.Kubeadm, config.Software.Kubectl = c.kubernetesFile("kubeadm", c.agent.platform), c.kubernetesFile("kubectl", c.agent.platform)

	var subnetCIDR string
	inputs := bindings{
		&subnetCIDR: c.args.SubnetCIDR, &own.PKIURL: secrets.Url,
		&own.NodeSubnetID: c.args.NodeSubnetID, &own.NodeSecurityGroup: c.workerFirewall.Name, &config.Agent.URL: agentURL,
	}
	if c.args.RouteTableID != nil {
		inputs[&own.RouteTableID] = c.args.RouteTableID
	}
	for i, address := range c.apiAddresses {
		inputs[&own.SANs[i]] = address
	}
	c.memberConfig = c.encodeConfig(&config, c.memberIdentity, inputs, func() error {
		account, _, _ := strings.Cut(own.PKIURL, "/secrets/")
		own.RecordsURL, own.Backups.URL, own.ProgressURL = account+"/"+layout.RecordsContainer, account+"/"+layout.BackupsContainer, account+"/"+layout.ProgressContainer
		addresses, err := c.args.Spec.AddressesIn(subnetCIDR, c.common.API)
		if err != nil {
			return err
		}
		for i, name := range wanted.Members {
			own.Members = append(own.Members, nodeconfig.Member{Name: name, Address: addresses.Members[i]})
		}
		return nil
	})
	blob, err := store.putDocument(ctx, c.name+"-config", store.nodes, c.memberConfig, c.parent())
	if err != nil {
		return url, err
	}
	return blob.Url, nil
}

func azureOverrides(config spec.CloudConfig) nodeconfig.AzureOverrides {
	limit, backoff := config.RateLimit, config.Backoff
	return nodeconfig.AzureOverrides{
		RateLimit: limit != spec.RateLimit{}, ReadQPS: limit.ReadQPS, ReadBurst: limit.ReadBurst, WriteQPS: limit.WriteQPS, WriteBurst: limit.WriteBurst,
		Backoff: backoff != spec.Backoff{}, BackoffRetries: backoff.Retries, BackoffSeconds: int(backoff.Delay.Seconds()),
		UseInstanceMetadata: config.UseInstanceMetadata,
	}
}
