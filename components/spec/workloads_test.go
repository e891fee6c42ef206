package spec_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/certificates"
)

const registry = "/subscriptions/5a4db0c5-0000-4000-8000-000000000001/resourceGroups/a/providers/" +
	"Microsoft.ContainerRegistry/registries/images"

func TestWhatWorkloadsNeedIsTaken(t *testing.T) {
	_, err := spec.Parse(fmt.Appendf(nil, minimal+`
workloadIdentity: {enabled: true, identities: {shop: {namespace: shop, serviceAccount: api.v1}}}
containerRegistryIds: [%s]
network: {policy: true, dnsServers: [10.1.0.4]}
proxy: {url: 'http://proxy.corp:3128', noProxy: [.corp, Wiki.example, 192.0.2.1, 192.0.2.0/24]}
trustedCAs: [%q]
etcd: {extraArgs: {snapshot-count: 5000}}
controlPlane:
  scheduler: {extraArgs: {v: 2}}
  apiServer: {auditPolicy: {kind: Policy, rules: [{level: Request, resources: [{group: '', resources: [pods]}]}]}}
nodePools:
  a:
    sysctls: {vm.max_map_count: 262144, net.ipv4.ip_local_port_range: 1024 65000}
    kubelet: {config: {cpuManagerPolicy: static, evictionHard: {memory.available: 5%%}, imageMinimumGCAge: 5m}}`,
		registry, certificates.CA()+"# Another\r\n"+certificates.CA()))
	require.NoError(t, err)
}

func TestMistakesInWhatWorkloadsNeed(t *testing.T) {
	const (
		identity = "workloadIdentity: {enabled: true}\n"
		key      = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"
	)
	kubelet := func(config string) string { return pool("kubelet: {config: {" + config + "}}") }
	plane := func(settings string) string { return minimal + "controlPlane: {" + settings + "}" }
	checkMistakes(t, map[string]string{
		"kubernetesVersion: 1.33.4\napi: {access: private}\n" + identity:                   `workloadIdentity.enabled: "true": this rests on mutating`,
		minimal + "workloadIdentity: {identities: {a: {namespace: a, serviceAccount: b}}}": `workloadIdentity.identities: no token could be exchanged`,
		minimal + "workloadIdentity: {enabled: true, identities: {a: {namespace: a}}}":     `workloadIdentity.identities.a.serviceAccount: use lower-case`,
		identity + plane("apiServer: {extraArgs: {service-account-issuer: a}}"):            `controlPlane.apiServer.extraArgs.service-account-issuer: "a": workloadIdentity depends`,

		minimal + "containerRegistryIds: [images.azurecr.io]":                 `containerRegistryIds[0]: "images.azurecr.io": `,
		minimal + "containerRegistryIds: [" + registry + "," + registry + "]": `containerRegistryIds[1]: `,
		minimal + "network: {policy: true, cni: cilium}":                      `network.policy: "true": this is for network.cni overlay and routes`,
		minimal + "network: {dnsServers: [dns.corp]}":                         `network.dnsServers[0]: "dns.corp": give an IPv4 address`,
		minimal + "proxy: {url: 'http://me:hunter2@proxy:3128'}":              `proxy.url: every node's boot data would have this password`,
		minimal + "proxy: {url: 'proxy:3128'}":                                `proxy.url: "proxy:3128": give a scheme`,
		minimal + "proxy: {noProxy: [.corp]}":                                 `proxy.url: give a scheme`,
		minimal + "proxy: {url: 'http://a', noProxy: ['a,b']}":                `proxy.noProxy[0]: "a,b": give one host name`,
		minimal + "trustedCAs: [ca.crt]":                                      `trustedCAs[0]: give certificates in PEM`,
		minimal + fmt.Sprintf("trustedCAs: [%q]", certificates.CA()+key):      `trustedCAs[0]: give certificates in PEM`,

		kubelet("cpuManagerPolicies: static"):                   `nodePools.a.kubelet.config.cpuManagerPolicies: "static": there is no such field; did you mean cpuManagerPolicy?`,
		kubelet("logging: {formt: json}"):                       `nodePools.a.kubelet.config.logging.formt: "json": there is no such field; did you mean format?`,
		kubelet("podPidsLimit: many"):                           `nodePools.a.kubelet.config.podPidsLimit: "many": give a whole number`,
		kubelet("imageMinimumGCAge: 5"):                         `nodePools.a.kubelet.config.imageMinimumGCAge: "5": give a time with its unit`,
		kubelet("maxPods: 20"):                                  `nodePools.a.kubelet.config.maxPods: "20": set kubelet.maxPods instead`,
		kubelet("readOnlyPort: 10255"):                          `nodePools.a.kubelet.config.readOnlyPort: "10255": this could undo a safeguard`,
		kubelet("authentication: {anonymous: {enabled: true}}"): `nodePools.a.kubelet.config.authentication: `,
		pool("sysctls: {vm/max_map_count: 1}"):                  `nodePools.a.sysctls.vm/max_map_count: "vm/max_map_count": name it with dots`,
		pool("sysctls: {net.ipv4.ip_forward: 0}"):               `nodePools.a.sysctls["net.ipv4.ip_forward"]: "0": Lazuli depends on its own value`,
		pool(`sysctls: {vm.swappiness: "1\nkernel.panic = 0"}`): `nodePools.a.sysctls["vm.swappiness"]: "1\nkernel.panic = 0": give a value on one line`,

		plane("scheduler: {extraArgs: {leader-elect: false}}"):       `controlPlane.scheduler.extraArgs.leader-elect: "false": Lazuli depends`,
		plane("controllerManager: {extraArgs: {root-ca-file: a}}"):   `controlPlane.controllerManager.extraArgs.root-ca-file: "a": Lazuli depends`,
		plane("apiServer: {auditPolicy: {rules: [{level: All}]}}"):   `controlPlane.apiServer.auditPolicy.rules[0].level: "All": use None or Metadata`,
		plane("apiServer: {auditPolicy: {omitManagedFields: true}}"): `controlPlane.apiServer.auditPolicy.rules: give at least one`,
		minimal + "etcd: {extraArgs: {force-new-cluster: true}}":     `etcd.extraArgs.force-new-cluster: "true": Lazuli depends`,
	})
}
