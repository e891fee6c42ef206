package engine_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// refuses wants a preview with these edits to name every problem.
func refuses(t *testing.T, stack rig.Stack, edits []string, problems ...string) {
	t.Helper()
	stack.Try(t, func() {
		failure := stack.Pulumi("preview").MustFail(t)
		for _, problem := range problems {
			assert.Regexp(t, problem, failure)
		}
	}, edits...)
}

func TestABorrowedNetworkAndSharedZones(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.MakeEstate(t)
	stack.Put(t, rig.PublicZone+"/A/www", "properties: {TTL: 60, ARecords: [{ipv4Address: 192.0.2.1}]}")
	stack.Put(t, rig.RouteTable+"/routes/third-cp-0",
		"properties: {addressPrefix: 10.250.0.0/24, nextHopType: VirtualAppliance, nextHopIpAddress: 172.16.1.99}")
	before := stack.Snapshot(t)
	const zones = "api: {dns: [{zoneId: " + rig.PrivateZone + "}, {zoneId: " + rig.PublicZone + "}]}"
	for _, edit := range []string{rig.Borrowing, zones, "stateStore: {allowedCIDRs: [203.0.113.10/32]}"} {
		stack.Edit(t, edit)
	}

	rig.Step(t, "what does not fit is named at preview", func(t *testing.T) {
		refuses(t, stack, []string{
			"network: {podCIDR: 172.16.128.0/17, existing: {nodeSubnetId: " + rig.Subnet("bare") + "}}",
			"nodePools: {big: {count: 11, subnetId: " + rig.Subnet("tiny") + "}, lost: {subnetId: " +
				rig.Subnet("none") + "}}",
			"api: {dns: [{zoneId: " + rig.PublicZone + ", name: www}, {zoneId: " + rig.PrivateZone + "s}]}",
		},
			`network.podCIDR: "172.16.128.0/17": it overlaps the virtual network's 172.16.0.0/16`,
			`network.existing.nodeSubnetId: ".*/bare": it is not associated with the route table`,
			`network.existing.nodeSubnetId: ".*/bare": the state store's firewall would shut it out`,
			`nodePools.big.subnetId: ".*/tiny": 172.16.4.0/28 is too small; .* 12 addresses`,
			`nodePools.lost.subnetId: ".*/none": there is no such subnet`,
			`api.dns\[0\].name: "www": the zone has this record already`,
			`api.dns\[1\].zoneId: ".*": there is no such zone`)
		refuses(t, stack, []string{"api: {privateAddress: 172.16.9.9}"},
			`api.privateAddress: "172.16.9.9": use an address of the control plane's subnet, 172.16.1.0/24`)
	})
	rig.Step(t, "a refused first update fixes nothing for good", func(t *testing.T) {
		stack.Try(t, func() { stack.Up().MustFail(t) }, "network: {existing: {nodeSubnetId: "+rig.Subnet("bare")+"}}")
		require.Equal(t, before, stack.Snapshot(t))
		assert.Contains(t, stack.Up().Must(t), "the route for 0.0.0.0/0 also takes the public API's answers")
		stack.Up("--refresh", "--expect-no-changes").Must(t)
		assert.Contains(t, stack.Pulumi("stack", "output", "kubeconfig", "--show-secrets").Must(t),
			"server: https://api.sandbox.corp.example:6443")
		assert.Contains(t, stack.ARM("GET", rig.PrivateZone+"/A/api.sandbox").Must(t), "172.16.1.4")
		refuses(t, stack, []string{"network: {existing: {nodeSubnetId: " + rig.Subnet("batch") + "}}"},
			`network.existing.nodeSubnetId: ".*/batch": the cluster was created with`)
	})
	rig.Step(t, "the state store's firewall shuts a deployer out, and opens again", func(t *testing.T) {
		stack.Try(t, func() { assert.Contains(t, stack.Up().MustFail(t), "AuthorizationFailure") },
			"{stateStore: {allowedCIDRs: [192.0.2.0/31]}, nodePools: {general: {count: 1}}}")
		stack.Edit(t, "stateStore: null")
		stack.Up().Must(t)
	})

	second := stack.Stack(t, "dev")
	setLocation(t, second, "westeurope")
	rig.Step(t, "a second cluster shares the subnets and the zones", func(t *testing.T) {
		for _, edit := range []string{rig.NoAddons, rig.Borrowing, zones, "network: {podCIDR: 10.245.0.0/16}"} {
			second.Edit(t, edit)
		}
		refuses(t, second, nil, `api.privateAddress: "172.16.1.4": something has this address`,
			`controlPlane.addresses\[0\]: "172.16.1.5": something has`)
		second.Edit(t, "{api: {privateAddress: 172.16.1.20}, controlPlane: {addresses: [172.16.1.21]}}")
		refuses(t, second, []string{"api: {dns: [{zoneId: " + rig.PublicZone + ", name: api.sandbox}]}"},
			"it is not this cluster's")
		refuses(t, second, []string{"network: {podCIDR: 10.250.0.0/16}"},
			`network.podCIDR: "10.250.0.0/16": the route table has the route third-cp-0 to 10.250.0.0/24`)
		second.Up().Must(t)
		assert.Contains(t, stack.ARM("GET", rig.PrivateZone+"/A/api.dev").Must(t), "172.16.1.20")
		assert.Contains(t, second.Pulumi("stack", "output", "controlPlaneIPs").Must(t), "172.16.1.21")
	})
	second.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Equal(t, before, stack.Snapshot(t))
}

func TestSizesAreCheckedBeforeAnythingIsMade(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Try(t, func() {
		failure := stack.Up().MustFail(t)
		for _, problem := range []string{
			`controlPlane.zones: "2": in westeurope this subscription is offered Standard_D96s_v5 only in the zones [1 3]`,
			`nodePools.a.size: "Standard_E96as_v5": this subscription is not offered it`,
			`nodePools.b.osDisk.sizeGB: "128": Standard_D2ds_v5 has room for an ephemeral disk of 75 GB`,
			`nodePools.c.spot.enabled: "true": Standard_B2ms cannot be spot`,
		} {
			assert.Contains(t, failure, problem)
		}
	}, `{controlPlane: {size: Standard_D96s_v5}, nodePools: {a: {size: Standard_E96as_v5}, b: {size: Standard_D2ds_v5, osDisk: {ephemeral: true}}, c: {size: Standard_B2ms, spot: {enabled: true}}}}`)
	stack.Pulumi("config", "set", "azure-native:location", "westus").Must(t)
	assert.Contains(t, stack.Up().MustFail(t), `controlPlane.zones: "[1 2 3]": westus has no zones`)
	assert.Empty(t, stack.Resources(t, ""))
}

const everyKindOfPool = `
diskEncryptionSetId: ` + rig.EncryptionSet + `
agent: {binaries: {linux-arm64: {url: 'https://agent.example/arm', sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}}
etcd: {diskSKU: Premium_ZRS}
controlPlane: {trustedLaunch: true, acceleratedNetworking: true, image: ` + rig.GalleryImage + `}
network:
  serviceEndpoints: [Microsoft.KeyVault]
  securityRules:
    nfs: {priority: 300, sources: [192.0.2.0/24, 10.9.0.0/16], ports: [111, 2049]}
    smtp: {priority: 301, direction: outbound, access: deny, destinations: [Internet], ports: [25]}
stateStore: {allowedCIDRs: [203.0.113.0/24]}
nodePools:
  general: {image: ` + rig.GalleryImage + `, trustedLaunch: true, acceleratedNetworking: true, subnetCIDR: 10.0.1.0/24}
  arm: {size: Standard_D4pds_v5, osDisk: {ephemeral: true}, spot: {enabled: true}}
  paid: {image: 'vendor:hardened:node:1.0.0', imagePlan: true}
  auto: {minCount: 1, maxCount: 5, zones: [1, 2, 3], image: ` + rig.GalleryImage +
	`, labels: {example.com/a_b: c}, taints: ['gpu:NoSchedule']}
  rich:
    image: ` + rig.ManagedImage + `
    zones: [1]
    dataDisks: {fast: {lun: 0, sizeGB: 8, mountPath: /mnt/fast, sku: PremiumV2_LRS}}
    extensions: {watch: {publisher: Vendor.Watch, type: Agent, version: "1.0", settings: {deep: {list: [1, true]}}, protectedSettings: {key: hunter2}}}
    keyVaultCertificates: [{vaultId: ` + rig.Vault +
	`, urls: ['https://corp.vault.azure.net/secrets/tls/0123456789abcdef0123456789abcdef']}]
`

// The stand-in refuses what Azure would, so an update that passes has every part in its right shape.
func TestEveryKindOfPool(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.MakeEstate(t)
	before := stack.Snapshot(t)
	stack.Edit(t, everyKindOfPool)
	stack.Pulumi("up", "--yes").Must(t)
	stack.Up("--refresh", "--expect-no-changes").Must(t)

	made := stack.Snapshot(t)
	count := func(pattern string) (found int) {
		for id, content := range made {
			if isInstance := strings.Contains(id, "ScaleSets/") &&
				strings.Contains(id, "/virtualMachines/"); !isInstance {
				found += len(regexp.MustCompile(pattern).FindAllString(strings.Join(strings.Fields(content), ""), 1))
			}
		}
		return found
	}
	for pattern, want := range map[string]int{
		`"option":"Local".*server-arm64|server-arm64.*"option":"Local"`: 1,
		`"securityType":"TrustedLaunch"`:                                3 + 1,
		`"enableAcceleratedNetworking":true`:                            3 + 1,
		`"diskEncryptionSet(Id)?":`:                                     3 + 3 + 7,
		`"product":"hardened"`:                                          1,
		`certificateUrl.*PremiumV2_LRS`:                                 1,
		`"settings":{"deep":{"list":\[1,true\]}}`:                       1,
		`label_example.com_a~2b":"c".*taint_gpu":":NoSchedule"`:         3,
		`"max":"2","min":"1"|"max":"2","min":"0"|"max":"1","min":"0"`:   3,
		`"lazuli-autoscaled"`:                                           0,
		`Microsoft.KeyVault"},{"service":"Microsoft.Storage"`:           1,
		`nfs-300.*smtp-301`:                                             2,
	} {
		assert.Equal(t, want, count(pattern), pattern)
	}
	assert.NotContains(t, stack.Pulumi("stack", "export").Must(t), "hunter2")

	// Each of these would meet its former self in Azure, if it were named or ordered wrongly.
	stack.Edit(t,
		"{nodePools: {general: {subnetCIDR: 10.0.2.0/24}, auto: {zones: [1, 2]}, paid: {size: Standard_D8s_v5}, "+
			"rich: null, arm: null}, network: {securityRules: {nfs: {priority: 301}, smtp: {priority: 300}}}}")
	emptySets(t, stack)
	stack.Up().Must(t)
	made = stack.Snapshot(t)
	assert.Equal(t, []int{2, 0, 0}, []int{
		count(`smtp-300.*nfs-301|nfs-301.*smtp-300`), count(`10\.0\.1\.0`), count(`deploy/action`),
	})
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Equal(t, before, stack.Snapshot(t))
}
