package spec_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

const (
	version = "kubernetesVersion: 1.34.3\n"
	minimal = version + "api: {access: private}\n"
)

func problems(t *testing.T, text string) []string {
	t.Helper()
	_, err := spec.Parse([]byte(text))
	found, ok := errors.AsType[spec.Problems](err)
	require.True(t, ok, "got %v", err)
	lines := make([]string, len(found))
	for i, problem := range found {
		lines[i] = problem.String()
	}
	return lines
}

func TestDefaults(t *testing.T) {
	cluster, err := spec.Parse([]byte(minimal + "nodePools: {general: }"))
	require.NoError(t, err)
	assert.True(t, *cluster.Protect)
	assert.True(t, *cluster.Addons.MetricsServer.Enabled)
	assert.Equal(t, spec.Network{
		CIDR:                   "10.0.0.0/16",
		ControlPlaneSubnetCIDR: "10.0.0.0/24",
		NodeSubnetCIDR:         "10.0.128.0/17",
		ServiceCIDR:            "10.96.0.0/16",
		Egress:                 spec.Egress{Type: spec.NATGateway},
	}, cluster.Network)
	assert.Equal(t, 3, cluster.ControlPlane.Count)
	assert.Equal(t, spec.Etcd{
		DiskSizeGB: 64,
		DiskSKU:    spec.PremiumLRS,
		Backup:     spec.Backup{Every: 15 * time.Minute, Keep: 168 * time.Hour},
	}, cluster.Etcd)
	general := cluster.NodePools["general"]
	assert.Equal(t, 3, *general.Count)
	assert.Equal(t, spec.Rollout{MaxSurge: "1", MaxUnavailable: "0", DrainTimeout: 15 * time.Minute}, general.Rollout)

	again, err := cluster.Resolve()
	require.NoError(t, err)
	assert.Equal(t, cluster, again)
}

func TestResolveLeavesItsReceiverAlone(t *testing.T) {
	given := spec.Cluster{
		KubernetesVersion: "1.34.3",
		API:               spec.API{Access: spec.Private},
		NodePools:         map[string]spec.NodePool{"a": {Zones: []int{2, 1}}},
	}
	_, err := given.Resolve()
	require.NoError(t, err)
	assert.Equal(t, spec.NodePool{Zones: []int{2, 1}}, given.NodePools["a"])
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	clean, err := spec.Parse(
		[]byte(minimal + `nodePools: {a: {count: 0, zones: [1, 2], labels: {gpu: "true", rev: "1.5"}}}`))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"JSON with quoted numbers": `{"kubernetesVersion": "v1.34.3", "api": {"access": "Private"},
			"nodePools": {"a": {"count": "0", "zones": ["2", "1"], "labels": {"gpu": true, "rev": "1.5"}}}}`,
		"a byte-order mark and CRLF": "\ufeff" +
			strings.ReplaceAll(minimal+"nodePools:\n a: {count: 0, zones: [1, 2], labels: {gpu: true, rev: 1.5}}\n",
				"\n", "\r\n"),
		"merges and empty sections": minimal +
			"ssh:\netcd: {backup: {}}\nnodePools: {a: {<<: {count: 5, zones: [1, 2]}, count: 0, labels: {gpu: true, " +
			"rev: 1.5}}}",
	} {
		parsed, err := spec.Parse([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, clean, parsed, name)
	}
}

func TestEachMistakeGetsOneProblem(t *testing.T) {
	jwt := func(issuers string) string {
		return version + "api: {access: private, authentication: {jwt: [" + issuers + "]}}"
	}
	const issuer = "issuerURL: 'https://a', audiences: [b]"
	checkMistakes(t, map[string]string{
		jwt("{issuerURL: 'http://a', audiences: [b]}"): `api.authentication.jwt[0].issuerURL: "http://a": give an https URL`,
		jwt("{issuerURL: 'https://a'}"):                `api.authentication.jwt[0].audiences: list the client ID`,
		jwt("{" + issuer + "}, {" + issuer +
			"}"): `api.authentication.jwt[1].issuerURL: "https://a": list each issuer once`,
		jwt("{" + issuer +
			", prefix: sys}"): `api.authentication.jwt[0].prefix: "sys": with this the issuer could name`,
		jwt("{" + issuer +
			", certificateAuthority: ca.crt}"): `api.authentication.jwt[0].certificateAuthority: "ca.crt": give the certificate itself`,

		minimal + "etcd: {backup: {every: 1s}}":               `etcd.backup.every: "1s": use a time from 30s to 24h`,
		minimal + "etcd: {backup: {keep: 7x}}":                `etcd.backup.keep: "7x": give a time with its unit`,
		minimal + "etcd: {restoreFrom: {backup: ../secrets}}": `etcd.restoreFrom.backup: "../secrets": give the name of a blob`,
		minimal + "controlPlane: {certificateLifetime: 1m}":   `controlPlane.certificateLifetime: "1m0s": use a time from 5m to 8760h`,
		pool("spot: {maxPrice: 0.1}"):                         `nodePools.a.spot.maxPrice: "0.1": only a spot pool has a price`,
		pool("spot: {enabled: true, maxPrice: NaN}"):          `nodePools.a.spot.maxPrice: "NaN": give US dollars`,
		pool("spot: {enabled: true, maxPrice: 0.0}"):          `nodePools.a.spot.maxPrice: "0": use a number above 0`,

		"api: {access: private}":                            `kubernetesVersion: give a version in three parts, such as 1.37.3`,
		"kubernetesVersion: 1.34\napi: {access: private}":   `kubernetesVersion: "1.34": give a version in three parts`,
		"kubernetesVersion: 1.29.1\napi: {access: private}": `kubernetesVersion: "1.29.1": use a release of 1.33 to 1.37`,
		"[1]":  `lazuli:cluster: give keys and values`,
		"a: [": `lazuli:cluster: correct the syntax`,

		version:                                                   `api.allowedCIDRs: list who may reach the public API`,
		version + "api: {access: open}":                           `api.access: "open": use public or private`,
		version + "api: {allowedCIDRs: 1.2.3.4}":                  `api.allowedCIDRs: "1.2.3.4": give a list`,
		version + "api: {allowedCIDRs: [1.2.3.4/24]}":             `api.allowedCIDRs[0]: "1.2.3.4/24": give the range by its first address, 1.2.3.0/24`,
		version + "api: {allowedCIDRs: [1.2.0.0/16, 1.2.3.0/24]}": `api.allowedCIDRs[1]: "1.2.3.0/24": it overlaps api.allowedCIDRs[0], 1.2.0.0/16`,
		version + "api: {access: private, extraSANs: ['a b']}":    `api.extraSANs[0]: "a b": give an IP address or a host name`,

		minimal + "name: Prod":                                                     `name: "Prod": use up to 40 lower-case letters`,
		minimal + "name: a-internal":                                               `name: "a-internal": the cloud controller keeps the ending -internal`,
		minimal + "protect: maybe":                                                 `protect: "maybe": use true or false`,
		minimal + "protect: true\nprotect: false":                                  `protect: "false": this key is given twice`,
		minimal + "nodepools: {}":                                                  `nodepools: there is no such setting; did you mean nodePools?`,
		minimal + "tags: {a/b: c}":                                                 `tags.a/b: "a/b": use a name of 1 to 128 characters`,
		minimal + "tags: {Team: a, team: b}":                                       `tags.team: "team": Azure ignores letter case, so this repeats Team`,
		minimal + "tags: {lazuli-pool: a}":                                         `tags.lazuli-pool: "lazuli-pool": Lazuli keeps names`,
		minimal + "ssh: {publicKeys: [hello]}":                                     `ssh.publicKeys[0]: "hello": give one Ed25519 key`,
		minimal + "ssh: {allowedCIDRs: [0.0.0.0/0]}":                               `ssh.publicKeys: nobody could sign in`,
		minimal + "ssh: {publicKeys: ['-----BEGIN OPENSSH PRIVATE KEY----- abc']}": `ssh.publicKeys[0]: this is a private key`,

		minimal + "network: {podCIDR: 10.0.0.0/17}":                                                       `network.podCIDR: "10.0.0.0/17": it overlaps network.cidr, 10.0.0.0/16`,
		minimal + "network: {serviceCIDR: 169.254.0.0/20}":                                                `network.serviceCIDR: "169.254.0.0/20": Azure reserves 169.254.0.0/16`,
		minimal + "network: {nodeSubnetCIDR: 10.1.0.0/24}":                                                `network.nodeSubnetCIDR: "10.1.0.0/24": use a range inside network.cidr`,
		minimal + "network: {podCIDR: 10.244.0.0/23}":                                                     `network.podCIDR: "10.244.0.0/23": 3 nodes, surge included, need a /24 each`,
		minimal + "network: {cidr: 10.0.0.0/27}\nnodePools: {a: {count: 11}}":                             `network.nodeSubnetCIDR: "10.0.0.16/28": 12 workers, surge included, do not fit`,
		minimal + "network: {cni: routes, podCIDR: 10.128.0.0/9}\nnodePools: {a: {count: 397}}":           `nodePools: "401 nodes": a route table serves 400 nodes`,
		minimal + "controlPlane: {count: 2}":                                                              `controlPlane.count: "2": etcd needs an odd number`,
		minimal + "controlPlane: {count: 0}":                                                              `controlPlane.count: "0": use a number above 0`,
		minimal + "controlPlane: {count: three}":                                                          `controlPlane.count: "three": give a whole number`,
		minimal + "controlPlane: {zones: [1, 1]}":                                                         `controlPlane.zones[1]: "1": list each zone once`,
		minimal + "controlPlane: {size: Standard_D4_v5}":                                                  `controlPlane.size: "Standard_D4_v5": this size takes no premium disk`,
		minimal + "controlPlane: {apiServer: {extraArgs: {--v: 2}}}":                                      `controlPlane.apiServer.extraArgs.--v: "--v": name the flag without its leading dashes`,
		minimal + "controlPlane: {apiServer: {extraArgs: {authorization-mode: AlwaysAllow}}}":             `controlPlane.apiServer.extraArgs.authorization-mode: "AlwaysAllow": this would undo a safeguard`,
		minimal + "controlPlane: {apiServer: {extraArgs: {disable-admission-plugins: 'a, PodSecurity'}}}": `controlPlane.apiServer.extraArgs.disable-admission-plugins: "a, PodSecurity": this would undo`,
		minimal + "controlPlane: {apiServer: {extraArgs: {secure-port: 443}}}":                            `controlPlane.apiServer.extraArgs.secure-port: "443": Lazuli depends on its own value`,
		minimal + "mirrors: {files: 'https://me:hunter2@mirror.example'}":                                 `mirrors.files: this URL is not kept secret`,
		minimal + "mirrors: {files: 'http://mirror.example'}":                                             `mirrors.files: "http://mirror.example": give a URL that starts with https://`,
		minimal + "agent: {binaries: {linux-amd64: {url: 'https://a/b', sha256: x}}}":                     `agent.binaries.linux-amd64.sha256: "x": give the 64 hexadecimal digits`,
		minimal + "software: {containerd: 1.6.0}":                                                         `software.containerd: "1.6.0": use 1.7.0 or later`,

		minimal + "nodePools: {A_b: {}}": `nodePools.A_b: "A_b": use up to 40`,
		pool("count: -1"):                `nodePools.a.count: "-1": use a number from 0 to 1000`,
		pool("count: 1, maxCount: 2"):    `nodePools.a.count: "1": give either count, or minCount and maxCount`,
		pool("maxCount: 2"):              `nodePools.a.minCount: give it together with maxCount`,
		pool("minCount: 2"):              `nodePools.a.maxCount: give it together with minCount`,
		pool("minCount: 3, maxCount: 2"): `nodePools.a.maxCount: "2": use a number from 3 to 1000`,
		pool("minCount: 0, maxCount: 1000, rollout: {maxSurge: 22}"): `network.podCIDR: "10.244.0.0/14": 1025 nodes, surge included`,
		pool("image: 'a:b:c:newest'"):                                `nodePools.a.image: "a:b:c:newest": give publisher:offer:sku:version`,
		pool("labels: {lazuli.io/pool: b}"):                          `nodePools.a.labels["lazuli.io/pool"]: "lazuli.io/pool": Kubernetes or Lazuli sets this label`,
		pool("labels: {a: $(reboot)}"):                               `nodePools.a.labels.a: "$(reboot)": use a value of up to 63`,
		pool("taints: [a=b]"):                                        `nodePools.a.taints[0]: "a=b": write key=value:Effect`,
		pool("rollout: {maxSurge: 0%}"):                              `nodePools.a.rollout.maxSurge: "0%": no node could be replaced`,
		pool("rollout: {drainTimeout: 15}"):                          `nodePools.a.rollout.drainTimeout: "15": give a time with its unit`,
		pool("os: plan9"):                                            `nodePools.a.os: "plan9": use linux or windows`,
		pool("kubelet: {maxPods: 300}"):                              `nodePools.a.kubelet.maxPods: "300": use a number from 10 to 250`,
	})
}

func pool(settings string) string { return minimal + "nodePools: {a: {" + settings + "}}" }

// checkMistakes wants each text to have one problem, which starts as given.
func checkMistakes(t *testing.T, mistakes map[string]string) {
	t.Helper()
	for text, want := range mistakes {
		found := problems(t, text)
		if assert.Len(t, found, 1, text) {
			assert.True(t, strings.HasPrefix(found[0], want), "got  %s\nwant %s", found[0], want)
		}
	}
}

func TestAliasesCannotExpandWithoutEnd(t *testing.T) {
	text := minimal + "nodePools:\n  a0: &a0 {count: 0}\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("  a%d: &a%[1]d {<<: [%s]}\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	assert.Equal(t, []string{
		"lazuli:cluster: the settings expand to over 100,000 values; use fewer aliases",
	}, problems(t, text))
}

func TestDeletedVolumesMayBeKeptForNoTime(t *testing.T) {
	for text, kept := range map[string]time.Duration{"0s": 0, "0d": 0, "2d": 48 * time.Hour} {
		cluster, err := spec.Parse([]byte(minimal + "volumes: {keepDeleted: " + text + "}"))
		require.NoError(t, err)
		assert.Equal(t, &kept, cluster.Volumes.KeepDeleted, text)
	}
	for _, text := range []string{`""`, "[]", "never", "-1h", "7"} {
		_, err := spec.Parse([]byte(minimal + "volumes: {keepDeleted: " + text + "}"))
		assert.ErrorContains(t, err, "volumes.keepDeleted", text)
	}
}
