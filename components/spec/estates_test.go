package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

const (
	providers = "/subscriptions/s/resourceGroups/g/providers/"
	subnet    = providers + "Microsoft.Network/virtualNetworks/v/subnets/a"
	zone      = providers + "Microsoft.Network/dnsZones/corp.example"
	vault     = providers + "Microsoft.KeyVault/vaults/corp"
	existing  = "existing: {controlPlaneSubnetId: " + subnet + ", nodeSubnetId: " + subnet + ", routeTableId: " +
		providers + "Microsoft.Network/routeTables/r}"
)

func TestNetworkMistakes(t *testing.T) {
	network := func(settings string) string { return minimal + "network: {" + settings + "}\n" }
	rule := func(settings string) string { return network("securityRules: {a: {priority: 300, " + settings + "}}") }
	api := func(settings string) string { return version + "name: a\napi: {access: private, " + settings + "}\n" }
	elsewhere := strings.Replace(subnet, "/v/", "/w/", 1)
	checkMistakes(t, map[string]string{
		network("egress: {type: userDefined}"): `network.egress.type: "userDefined": a new network would have no way out`,
		network(existing +
			", egress: {type: natGateway}"): `network.egress.type: "natGateway": Lazuli changes nothing in the network`,
		network(existing +
			", cidr: 10.0.0.0/16"): `network.cidr: "10.0.0.0/16": Lazuli changes nothing`,
		network(existing) +
			"nodePools: {a: {subnetCIDR: 10.0.1.0/24}}": `nodePools.a.subnetCIDR: "10.0.1.0/24": Lazuli changes nothing`,
		network(existing) + "nodePools: {a: {subnetId: " + elsewhere +
			"}}": `nodePools.a.subnetId: "` + elsewhere + `": use a subnet of the control plane's`,
		network("cni: routes, existing: {controlPlaneSubnetId: " + subnet + ", nodeSubnetId: " + subnet +
			"}"): `network.existing.routeTableId: give an ID of the form`,
		network("serviceEndpoints: [storage]"): `network.serviceEndpoints[0]: "storage": name each service once`,
		pool("subnetId: " +
			subnet): `nodePools.a.subnetId: "` + subnet + `": this is for network.existing`,
		pool("subnetCIDR: 10.0.0.0/25"):            `nodePools.a.subnetCIDR: "10.0.0.0/25": it overlaps network.controlPlaneSubnetCIDR`,
		pool("subnetCIDR: 10.0.1.0/28, count: 11"): `nodePools.a.subnetCIDR: "10.0.1.0/28": 12 workers, surge included, do not fit`,
		rule(""):                                                       `network.securityRules.a.sources: list ranges`,
		rule("sources: [Internet, 10.0.0.0/8]"):                        `network.securityRules.a.sources: "Internet, 10.0.0.0/8": Azure takes a service tag only by itself`,
		rule("sources: ['*'], ports: [80-90, 85]"):                     `network.securityRules.a.ports[1]: "85": list each port once`,
		rule("sources: ['*'], ports: [70000]"):                         `network.securityRules.a.ports[0]: "70000": give a port`,
		rule("sources: ['*']}, b: {priority: 300, sources: ['*']"):     `network.securityRules.b.priority: "300": the rule a has this priority`,
		network("securityRules: {a: {priority: 500, sources: ['*']}}"): `network.securityRules.a.priority: "500": use a number from 300 to 499`,
		api("dns: [{zoneId: corp.example}]"):                           `api.dns[0].zoneId: "corp.example": give an ID`,
		api("dns: [{zoneId: " + zone +
			", name: a.corp.example}]"): `api.dns[0].name: "a.corp.example": give the name without its zone`,
		api("dns: [{zoneId: " + zone + "}, {zoneId: " + zone +
			", name: api.a}]"): `api.dns[1].name: "api.a": list each record once`,
		api("privateAddress: 10.0.0.3"):                      `api.privateAddress: "10.0.0.3": use an address of the control plane's subnet`,
		api("privateAddress: 10.0.0.6"):                      `controlPlane.addresses[1]: "10.0.0.6": the API or another node has this address`,
		api("privateAddress: here"):                          `api.privateAddress: "here": give an IPv4 address`,
		minimal + "controlPlane: {addresses: [10.0.0.9]}":    `controlPlane.addresses: "1 addresses": give one for each control-plane node`,
		minimal + "stateStore: {allowedCIDRs: [10.0.0.0/8]}": `stateStore.allowedCIDRs[0]: "10.0.0.0/8": Azure takes only public ranges`,
	})
}

func TestPoolMistakes(t *testing.T) {
	disk := func(settings string) string { return pool("dataDisks: {d: {lun: 0, sizeGB: 1, " + settings + "}}") }
	const auto, managed = "minCount: 0, maxCount: 2, ", providers + "Microsoft.Compute/images/i"
	var labels []string
	for i := range 44 {
		labels = append(labels, fmt.Sprintf("l%d: a", i))
	}
	checkMistakes(t, map[string]string{
		pool("size: Standard_D4ps_v5, image: 'Canonical:a:server:1.0.0'"): `nodePools.a.image: "Canonical:a:server:1.0.0": the size Standard_D4ps_v5 is arm64`,
		pool("trustedLaunch: true, image: " + managed): `nodePools.a.image: "` + managed +
			`": a managed image serves neither`,
		pool("imagePlan: true, image: " +
			managed): `nodePools.a.imagePlan: "true": only a marketplace image`,
		pool("image: /CommunityGalleries/g/Images/i/Versions/latest"):  `nodePools.a.image: "/CommunityGalleries/g/Images/i/Versions/latest": give publisher`,
		minimal + "controlPlane: {osDisk: {ephemeral: true}}":          `controlPlane.osDisk.ephemeral: "true": Azure may wipe`,
		minimal + "etcd: {diskSKU: PremiumV2_LRS}":                     `etcd.diskSKU: "PremiumV2_LRS": this kind of disk needs a machine in a zone`,
		minimal + "diskEncryptionSetId: key":                           `diskEncryptionSetId: "key": give an ID`,
		pool("dataDisks: {d: {sizeGB: 1, mountPath: /a}}"):             `nodePools.a.dataDisks.d.lun: give a number`,
		disk("mountPath: '/a $(id)'"):                                  `nodePools.a.dataDisks.d.mountPath: "/a $(id)": give an absolute path`,
		disk("mountPath: /a/../etc"):                                   `nodePools.a.dataDisks.d.mountPath: "/a/../etc": give an absolute path`,
		disk("mountPath: /var"):                                        `nodePools.a.dataDisks.d.mountPath: "/var": the machine needs what is there`,
		disk("mountPath: /a}, e: {lun: 0, sizeGB: 1, mountPath: /b"):   `nodePools.a.dataDisks.e.lun: "0": the disk d has this LUN`,
		disk("mountPath: /a}, e: {lun: 1, sizeGB: 1, mountPath: /a/b"): `nodePools.a.dataDisks.e.mountPath: "/a/b": it overlaps`,
		pool("extensions: {e: {publisher: a, type: b, version: 1}}"):   `nodePools.a.extensions.e.version: "1": give major.minor`,
		pool("keyVaultCertificates: [{vaultId: " + vault +
			", urls: [a]}]"): `nodePools.a.keyVaultCertificates[0].urls[0]: "a": give a secret of that vault`,
		pool(auto +
			"zones: [1, 2, 3]"): `nodePools.a.maxCount: "2": each zone has a scale set`,
		pool(auto +
			"taints: ['a:NoSchedule', 'a:NoExecute']"): `nodePools.a.taints[1]: "a:NoExecute": an autoscaled pool needs a tag for each key`,
		pool(auto + "labels: {" + strings.Join(labels, ", ") +
			"}"): `nodePools.a: "51 tags": an autoscaled pool needs a tag for each label`,
		pool(auto) +
			"\ntags: {Max: a}": `tags.Max: "Max": the autoscaler reads this tag on nodePools.a`,
	})
}

func TestAddonMistakes(t *testing.T) {
	addons := func(settings string) string { return minimal + "addons: {" + settings + "}\n" }
	chart := func(settings string) string { return addons("charts: {a: {" + settings + "}}") }
	checkMistakes(t, map[string]string{
		chart("chart: a, repository: 'https://a'"):                                     `addons.charts.a.version: give an exact version`,
		chart("chart: a, version: 1.0.0"):                                              `addons.charts.a.repository: give a URL`,
		chart("chart: ./a, version: 1.0.0"):                                            `addons.charts.a.version: "1.0.0": a chart at a path has one version`,
		chart("chart: ./a, values: {a: .nan}"):                                         `addons.charts.a.values: give only what JSON can hold`,
		chart("chart: ./a, values: {a: &a [*a]}"):                                      `addons.charts.a.values.a[0]`,
		addons("cilium: {version: 1.19.0}"):                                            `addons.cilium: this is for network.cni cilium`,
		addons("clusterAutoscaler: {extraArgs: {v: 2}}"):                               `addons.clusterAutoscaler.extraArgs: the autoscaler is off`,
		addons("clusterAutoscaler: {enabled: true, extraArgs: {leader-elect: false}}"): `addons.clusterAutoscaler.extraArgs.leader-elect: "false": Lazuli depends on its own value`,
		minimal + "cloudConfig: {backoff: {delay: 1500ms}}":                            `cloudConfig.backoff.delay: "1.5s": give whole seconds`,
	})
}

func TestDefaultsThatFollowOtherSettings(t *testing.T) {
	cluster, err := spec.Parse([]byte(minimal + "network: {cni: cilium, podCIDR: 10.128.0.0/9, " + existing + `}
addons: {cilium: {values: {a: {b: [1, true, "2", '2026-01-02', null]}}}}
nodePools: {a: {size: standard_d4pd_v5, minCount: 0, maxCount: 900, dataDisks: {d: {lun: 0, sizeGB: 1, mountPath: /a}}}}`))
	require.NoError(t, err)
	assert.Equal(t, spec.UserDefined, cluster.Network.Egress.Type)
	assert.True(t, *cluster.Addons.ClusterAutoscaler.Enabled)
	assert.Contains(t, cluster.NodePools["a"].Image, ":server-arm64:")
	assert.Equal(t, spec.StandardSSDLRS, cluster.NodePools["a"].DataDisks["d"].SKU)
	cilium := cluster.Addons.Cilium
	assert.Equal(t, []string{"cilium", "https://helm.cilium.io", "1.19.6", "kube-system"},
		[]string{cilium.Chart, cilium.Repository, cilium.Version, cilium.Namespace})
	assert.Equal(t, spec.Values{"a": map[string]any{"b": []any{1, true, "2", "2026-01-02", nil}}}, cilium.Values)
	again, err := cluster.Resolve()
	require.NoError(t, err)
	assert.Equal(t, cluster, again)
}
