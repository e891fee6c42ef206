package components

import (
	"encoding/json"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// memberInputs are what the members' config takes from the other parts of the control plane.
type memberInputs struct {
	agent          agentSource
	wanted         health.Wanted
	identity       identity
	expiry         *identity
	apiAddresses   pulumi.StringArray
	workerFirewall pulumi.StringInput
	tags           spec.Tags
}

// storedConfig is an encoded [nodeconfig.Config], and where it is.
type storedConfig struct{ encoded, url pulumi.StringOutput }

// publishForMembers stores the members' secrets and their config.
func (n *nodeConfigs) publishForMembers(ctx *pulumi.Context, in memberInputs) (storedConfig, error) {
	store := n.args.StateStore
	secrets, err := store.in(store.secrets).putDocument(ctx, n.name+"-pki", n.keys.document, n.parent)
	if err != nil {
		return storedConfig{}, err
	}
	agentURL, err := n.publishAgent(ctx, in.agent)
	if err != nil {
		return storedConfig{}, err
	}
	wanted, schedule := in.wanted, n.args.EtcdVolumes.settings.Backup
	own := &nodeconfig.ControlPlane{
		APIServerArgs:         n.args.Spec.APIServer.ExtraArgs,
		ControllerManagerArgs: n.args.Spec.ControllerManager.ExtraArgs,
		SchedulerArgs:         n.args.Spec.Scheduler.ExtraArgs,
		EtcdArgs:              n.args.EtcdVolumes.settings.ExtraArgs,
		WorkloadIssuer:        n.issuerURL(),
		WorkloadIdentity:      n.args.Common.WorkloadIdentity.Enabled,
		CloudControllerImage:  n.base.pins.CloudControllerImage(wanted.Kubernetes),
		EtcdTag:               n.base.pins.EtcdTag(wanted.Kubernetes),
		EtcdDiskGB:            n.args.EtcdVolumes.settings.DiskSizeGB,
		EtcdQuotaGB:           n.args.EtcdVolumes.settings.QuotaGB,
		Metrics:               n.args.Spec.Metrics,
		Allow:                 nodeconfig.Allowances(n.args.Spec.Allow),
		Keys:                  n.keys.inForce,
		Machine:               wanted.Machine,
		Settings:              wanted.Settings,
		Overrides:             azureOverrides(n.args.Common.CloudConfig),
		Tags:                  in.tags,
		ClearsRoutes:          n.clearsRoutes(),
		SANs:                  append(make([]string, len(in.apiAddresses)), n.args.Common.API.ExtraSANs...),
		CertificateSeconds:    int(n.args.Spec.CertificateLifetime.Seconds()),
		Backups: nodeconfig.Backups{
			EverySeconds: int(schedule.Every.Seconds()),
			KeepSeconds:  int(schedule.Keep.Seconds()),
			RestoreFrom:  wanted.RestoreFrom,
		},
	}
	own.EtcdRepository, _ = pins.SplitEtcdImage(n.args.Common.Images.Etcd)
	if policy := n.args.Spec.APIServer.AuditPolicy; len(policy) > 0 {
		own.AuditPolicy, _ = json.Marshal(policy) // The settings have checked it.
	}
	if n.args.Common.NetworkPolicy {
		own.PolicyImage = n.base.pins.Of(pins.KubeRouter)
	}
	for _, issuer := range n.args.Common.API.Authentication.JWT {
		own.Issuers = append(own.Issuers, nodeconfig.Issuer(issuer))
	}
	for _, record := range n.args.Common.API.DNS {
		own.SANs = append(own.SANs, hostName(record))
	}
	config := n.base.plainConfig(in.agent)
	config.ControlPlane = own
	config.Software.Kubeadm = n.base.kubernetesFile("kubeadm", in.agent.platform)
	config.Software.Kubectl = n.base.kubernetesFile("kubectl", in.agent.platform)

	var subnetCIDR string
	inputs := bindings{
		&subnetCIDR:            n.args.SubnetCIDR,
		&own.PKIURL:            secrets.Url,
		&own.NodeSubnetID:      n.args.NodeSubnetID,
		&own.NodeSecurityGroup: in.workerFirewall,
		&config.Agent.URL:      agentURL,
		&config.Cluster.CA:     bundle(n.keys.authorities, n.keys.inForce.Authorities),
		&config.Azure.ClientID: in.identity.clientID,
		&config.Azure.TenantID: in.identity.tenantID,
	}
	if in.expiry != nil {
		own.Volumes = &nodeconfig.Volumes{}
		if keep := n.args.Common.Volumes.KeepDeleted; keep != nil {
			own.Volumes.KeepSeconds = new(int(keep.Seconds()))
		}
		inputs[&own.Volumes.Group], inputs[&own.Volumes.ClientID] = n.args.volumesGroup(), in.expiry.clientID
	}
	if n.args.RouteTableID != nil {
		inputs[&own.RouteTableID] = n.args.RouteTableID
	}
	for i, address := range in.apiAddresses {
		inputs[&own.SANs[i]] = address
	}
	encoded := n.base.encodeConfig(&config, inputs, func() error {
		account, _, _ := strings.Cut(own.PKIURL, "/secrets/")
		own.RecordsURL = account + "/" + layout.RecordsContainer
		own.Backups.URL = account + "/" + layout.BackupsContainer
		own.ProgressURL = account + "/" + layout.ProgressContainer
		addresses, err := n.args.Spec.AddressesIn(subnetCIDR, n.args.Common.API)
		if err != nil {
			return err
		}
		for i, name := range wanted.Members {
			own.Members = append(own.Members, nodeconfig.Member{Name: name, Address: addresses.Members[i]})
		}
		return nil
	})
	blob, err := store.in(store.nodes).putDocument(ctx, n.name+"-config", encoded, n.parent)
	if err != nil {
		return storedConfig{}, err
	}
	return storedConfig{encoded, blob.Url}, nil
}

func azureOverrides(config spec.CloudConfig) nodeconfig.AzureOverrides {
	limit, backoff := config.RateLimit, config.Backoff
	return nodeconfig.AzureOverrides{
		RateLimit:           limit != spec.RateLimit{},
		ReadQPS:             limit.ReadQPS,
		ReadBurst:           limit.ReadBurst,
		WriteQPS:            limit.WriteQPS,
		WriteBurst:          limit.WriteBurst,
		Backoff:             backoff != spec.Backoff{},
		BackoffRetries:      backoff.Retries,
		BackoffSeconds:      int(backoff.Delay.Seconds()),
		UseInstanceMetadata: config.UseInstanceMetadata,
	}
}
