package e2e_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// startProxy runs Debian's tinyproxy on a machine, and returns the command that prints what it has been asked for.
func startProxy(t *testing.T, s rig.Sandbox, machine string) rig.Command {
	fetch := s.Program("sh", "-ec", "apt-get update -qq; apt-get download -qq tinyproxy-bin; dpkg-deb --extract *.deb .")
	fetch.Dir = t.TempDir()
	fetch.Must(t)
	s.Install(t, machine, filepath.Join(fetch.Dir, "usr/bin/tinyproxy"))
	s.Shell(machine, `printf 'Port 3128\nMaxClients 1000\nLogLevel Connect\nLogFile "/var/log/proxy"\n' >/etc/proxy &&
		systemd-run --unit=proxy tinyproxy -d -c /etc/proxy`).Must(t)
	return s.Shell(machine, `grep -oE '(CONNECT|GET) \S+' /var/log/proxy | sort -u`)
}

func trustingThePrivateCA(t *testing.T, s rig.Sandbox) string {
	return fmt.Sprintf("trustedCAs: [%q]", readFile(t, s.Home, "private-ca.pem"))
}

func checkProxied(t *testing.T, asked string) {
	for _, host := range []string{"blob.core.windows.net", "management.azure.com", "dl.k8s.io", "registry.private.test"} {
		assert.Contains(t, asked, host)
	}
	assert.NotRegexp(t, `lazuli\.internal|\d+\.\d+\.\d+\.\d+`, asked, "the cluster and the metadata service bypass it")
}

func TestAClosedNetwork(t *testing.T) {
	s, member := newSandboxForWorkloads(t), members(1)[0]
	s.StartEdge(t)
	asked, stack := startProxy(t, s, rig.Firewall), s.Stack(t, "sandbox")
	for _, edit := range []string{rig.Borrowing, rig.NoAddons, trustingThePrivateCA(t, s), `{mirrors: null,
		api: {access: private, allowedCIDRs: null}, proxy: {url: 'http://172.16.0.4:3128'},
		controlPlane: {count: 1}, nodePools: {general: {count: 1}}}`,
	} {
		stack.Edit(t, edit)
	}
	stack.Up().Must(t)
	assert.Contains(t, s.Shell(member, "curl -sS -m 3 https://dl.k8s.io").MustFail(t), "timed out", "there is no other way out")
	stack.Edit(t, "nodePools: {general: {count: 2}}")
	stack.Up().Must(t)
	assert.Equal(t, 3, strings.Count(kubectlOn(s, member, "get nodes").Must(t), " Ready "))

	apply := kubectlOn(s, member, "apply --filename=-")
	apply.Stdin = readerPod("reader", privateCAsReader, "default", "")
	apply.Must(t)
	awaitPrinted(t, 2*time.Minute, kubectlOn(s, member, "logs reader"), "Check pod configuration")
	checkProxied(t, asked.Must(t))
	stack.Up("--expect-no-changes").Must(t)
	checkNoLinkLocalPacket(t, s)
}

// startServices boots a machine in the cluster's network, whose name server alone knows wiki.corp.test.
func (c cluster) startServices(t *testing.T, name, address string) {
	networks := c.Resources(t, "/virtualNetworks")
	own := networks[slices.IndexFunc(networks, func(network rig.Resource) bool { return network.ID != rig.VirtualNetwork })]
	subnets := own.Properties.Subnets
	subnet := subnets[slices.IndexFunc(subnets, func(subnet struct{ Name string }) bool {
		return strings.Contains(subnet.Name, "control")
	})]
	nic := rig.EstateGroup + "/providers/Microsoft.Network/networkInterfaces/" + name
	c.Put(t, nic, fmt.Sprintf("location: westeurope, properties: {ipConfigurations: [{name: a, properties: {subnet: "+
		"{id: %s/subnets/%s}, privateIPAllocationMethod: Static, privateIPAddress: %s}}]}", own.ID, subnet.Name, address))
	c.PuttingVM(name, nic).Must(t)
	rig.Eventually(t, time.Minute, func() error {
		_, err := c.Shell(name, `printf '[Resolve]\nDNSStubListenerExtra=`+address+`\n' >/etc/systemd/resolved.conf.d/serve.conf &&
			echo 192.0.2.7 wiki.corp.test >>/etc/hosts && systemctl restart systemd-resolved`).Try()
		return err
	})
}

func (c cluster) switchTuningAndOutbound(t *testing.T) {
	const services, address = "services", "10.0.0.200"
	c.startServices(t, services, address)
	asked := startProxy(t, c.Sandbox, services)
	lookUp := func(name string) rig.Command {
		return c.Kubectl("exec", "deployment/shop", "--", "nslookup", "-type=a", name)
	}
	commandLines := func(member string) rig.Command {
		return c.Shell(member, `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '`)
	}
	const tuned = `--snapshot-count=5000|--terminated-pod-gc-threshold=100|--kube-api-burst=200`
	checkOff := func(t *testing.T) {
		assert.Contains(t, read(t, c.Sandbox, privateCAsReader, "default", ""), "unknown authority")
		assert.Contains(t, lookUp("wiki.corp.test.").MustFail(t), "NXDOMAIN")
		assert.NotRegexp(t, tuned, commandLines(members(3)[2]).Must(t))
	}
	rig.Step(t, "without the settings", checkOff)

	for flags, step := range map[string]string{
		"etcd: {extraArgs: {snapshot-count: plenty}}":                      "etcd",
		"controlPlane: {scheduler: {extraArgs: {kube-api-burst: plenty}}}": "scheduler",
	} {
		c.during(t, "a bad flag of "+step+" is rolled back and goes no further", noFailure, func(t *testing.T) {
			before := c.processes(t, members(3)[1:]...)
			c.Try(t, func() {
				assert.Regexp(t, `node sandbox-cp-0 failed at step .*plenty.*back on its previous config`, c.Up().MustFail(t))
			}, flags)
			assert.Equal(t, before, c.processes(t, members(3)[1:]...))
			c.Up().Must(t)
		})
	}
	c.replaceMembers(t, "on, with a new image", func(t *testing.T) {
		c.Edit(t, trustingThePrivateCA(t, c.Sandbox))
		c.up(t, `{mirrors: null, proxy: {url: 'http://`+address+`:3128'}, network: {dnsServers: [`+address+`]},
			etcd: {extraArgs: {snapshot-count: 5000}},
			controlPlane: {image: `+newImage+`, controllerManager: {extraArgs: {terminated-pod-gc-threshold: 100}},
				scheduler: {extraArgs: {kube-api-burst: 200}}, apiServer: {auditPolicy: {rules: [
					{level: Request, verbs: [create], resources: [{resources: [secrets, configmaps]}]}]}}},
			nodePools: {general: {kubelet: {config: {podPidsLimit: 1234}}, sysctls: {net.core.somaxconn: 4321}}}}`)
	})
	t.Run("each setting has arrived", func(t *testing.T) {
		assert.Contains(t, read(t, c.Sandbox, privateCAsReader, "default", ""), "Check pod configuration")
		checkProxied(t, asked.Must(t))
		assert.Contains(t, lookUp("wiki.corp.test.").Must(t), "192.0.2.7")
		for _, worker := range rig.Names(c.Nodes(t, general)) {
			assert.Contains(t, c.Kubectl("get", "--raw=/api/v1/nodes/"+worker+"/proxy/configz").Must(t), `"podPidsLimit":1234`)
			assert.Equal(t, "4321\n", c.Shell(worker, "sysctl -n net.core.somaxconn").Must(t))
		}
		c.plant(t)
		var audited string
		for _, member := range members(3) {
			for flag := range strings.SplitSeq(tuned, "|") {
				assert.Contains(t, commandLines(member).Must(t), flag)
			}
			audited += c.Shell(member, "grep planted /var/log/kubernetes/audit.log || true").Must(t)
			for _, program := range []string{"kube-apiserver", "cloud-controlle"} {
				assert.Regexp(t, `(?s)HTTPS_PROXY=http://10.*SSL_CERT_DIR=/etc/lazuli`,
					c.Shell(member, `tr '\0' '\n' </proc/$(pgrep -x `+program+`)/environ | sort`).Must(t))
			}
		}
		assert.Contains(t, audited, plainText)
		assert.Contains(t, audited, `"resource":"secrets"`)
		assert.NotContains(t, audited, `"kind":"Secret"`)
	})
	c.replaceMembers(t, "off, with a size that has NVMe", func(t *testing.T) {
		c.up(t, `{trustedCAs: null, proxy: null, network: {dnsServers: null}, etcd: {extraArgs: null},
			controlPlane: {size: Standard_D8s_v6, controllerManager: null, scheduler: null, apiServer: null},
			nodePools: {general: {kubelet: null, sysctls: null}}}`)
		c.ARM("DELETE", rig.EstateGroup+"/providers/Microsoft.Compute/virtualMachines/"+services).Must(t)
		checkOff(t)
		require.NoError(t, c.CheckNodes(t, corev1.LabelInstanceTypeStable+"=Standard_D8s_v6", 3))
	})
}
