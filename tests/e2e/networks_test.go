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

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func kubectlOn(s rig.Sandbox, member, args string) rig.Command {
	return s.Shell(member, "kubectl --kubeconfig /etc/kubernetes/admin.conf "+args)
}

func checkNoLinkLocalPacket(t *testing.T, s rig.Sandbox) {
	assert.Zero(t, rig.Decode[struct{ LinkLocalPackets int }](t, s.Command("status")).LinkLocalPackets)
}

func TestPrivateInABorrowedNetwork(t *testing.T) {
	s, member := newSandbox(t), members(1)[0]
	s.MakeEstate(t)
	s.StartFirewall(t)
	before, stack := s.Snapshot(t), s.Stack(t, "sandbox")
	stack.Edit(t, rig.Borrowing)
	stack.Edit(t, `
api: {access: private, allowedCIDRs: null, privateAddress: 172.16.1.100, extraSANs: [api.example], dns: [{zoneId: `+
		rig.PrivateZone+`}]}
controlPlane: {addresses: [172.16.1.11, 172.16.1.12, 172.16.1.13]}
ssh: {publicKeys: [`+rig.SSHKey+`A], allowedCIDRs: [172.16.0.0/24]}
stateStore: {allowedCIDRs: [203.0.113.10/32]}
network: {securityRules: {shut: {priority: 300, nodes: workers, access: deny, sources: [172.16.0.0/24], ports: [10256]}}}
nodePools: {general: {count: 1}, batch: {count: 1, subnetId: `+rig.Subnet("batch")+`}}`)

	rig.Step(t, "with add-ons the error says what to do, and without them it comes up", func(t *testing.T) {
		assert.Contains(t, stack.Up().MustFail(t),
			"this machine cannot reach the cluster's API; run Pulumi on a network that is connected to the "+
				"cluster's, or do without add-ons (set addons.metricsServer.enabled to false")
		stack.Edit(t, rig.NoAddons)
		stack.Up().Must(t)
		nodes := kubectlOn(s, member, "get nodes --output=wide").Must(t)
		assert.Equal(t, 5, strings.Count(nodes, " Ready "), nodes)
		assert.Regexp(t,
			`(?s)sandbox-batch-[^\n]* 172\.16\.3\.4 .*sandbox-cp-2[^\n]* 172\.16\.1\.13 .*sandbox-general-[^\n]* 172\.16\.2\.4 `, nodes)
	})
	rig.Step(t, "the kubeconfig works by its name from the network, and for the extra name", func(t *testing.T) {
		kubeconfig := stack.Pulumi("stack", "output", "kubeconfig", "--show-secrets").Must(t)
		require.Contains(t, kubeconfig, "server: https://api.sandbox.corp.internal:6443")
		for _, flags := range []string{"", "--tls-server-name=api.example"} {
			call := s.Shell(rig.Firewall,
				"cat >/tmp/config; curl -sSfo /tmp/kubectl "+
					"https://dl.k8s.io/release/v1.37.3/bin/linux/amd64/kubectl; chmod +x /tmp/kubectl; "+
					"/tmp/kubectl --kubeconfig=/tmp/config get --raw=/readyz "+flags)
			call.Stdin = kubeconfig
			assert.Equal(t, "ok", call.Must(t))
		}
	})
	// curl exits with 28 if nothing answers, and with 7 if the port is open to it but nothing listens.
	call := func(machine, url string) string {
		return s.Shell(machine, "curl -sk -m 2 -o /dev/null "+url+"; printf %s $?").Must(t)
	}
	rig.Step(t, "the load balancer does not carry a member to itself", func(t *testing.T) {
		for range 40 {
			if call(member, "https://172.16.1.100:6443/readyz") == "28" {
				return
			}
		}
		t.Error("every call was answered")
	})
	rig.Step(t, "SSH and the user's rule go by the caller's address", func(t *testing.T) {
		assert.Equal(t, []string{"7", "28"}, []string{call(rig.Firewall, "172.16.2.4:22"), call(member, "172.16.2.4:22")})
		assert.Equal(t, []string{"28", "0"}, []string{
			call(rig.Firewall, "172.16.2.4:10256"), call(member, "172.16.2.4:10256"),
		})
	})
	rig.Step(t, "an internal Service answers in the network", func(t *testing.T) {
		apply := kubectlOn(s, member, "apply --filename=-")
		apply.Stdin = strings.Replace(shop, "metadata: {name: shop}\nspec: {type: LoadBalancer, ",
			"metadata: {name: shop}\nspec: {", 1) + "---" + internalShop
		apply.Must(t)
		rig.Eventually(t, 4*time.Minute, func() error {
			address := kubectlOn(s, member,
				"get service/internal --output='jsonpath={.status.loadBalancer.ingress[0].ip}'").Must(t)
			_, err := s.Shell(rig.Firewall, "curl -sSf -m 3 http://"+address).Try()
			return err
		})
	})
	rig.Step(t, "destroy leaves the borrowed resources as they were", func(t *testing.T) {
		checkNoLinkLocalPacket(t, s)
		require.Equal(t, 5, strings.Count(s.Snapshot(t)[rig.RouteTable], "10.244."))
		stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
		after := s.Snapshot(t)
		withoutETag := func(resource string) []string {
			return slices.DeleteFunc(strings.Split(resource, ","), func(part string) bool {
				return strings.Contains(part, `"etag"`)
			})
		}
		assert.Equal(t, withoutETag(before[rig.RouteTable]), withoutETag(after[rig.RouteTable]))
		after[rig.RouteTable] = before[rig.RouteTable]
		assert.Equal(t, before, after)
	})
}

func TestTwoClustersInOneNetworkWithoutZones(t *testing.T) {
	s, names := newSandbox(t), []string{"red", "blue"}
	stack := s.Project(t, "tests/e2e/neighbours", "both", "config: {azure-native:location: westus}")
	stack.Pulumi("up", "--yes").Must(t)
	require.Len(t, s.Resources(t, "/availabilitySets"), 2)
	for _, set := range s.Resources(t, "/virtualMachineScaleSets") {
		s.ARM("PATCH", set.ID, `{"sku": {"capacity": 2}}`).Must(t)
	}
	rig.Eventually(t, 5*time.Minute, func() error {
		for _, name := range names {
			nodes := kubectlOn(s, naming.Member(name, 0), "get nodes --selector=lazuli.io/pool=nodes --no-headers").Must(
				t)
			if strings.Count(nodes, name+"-nodes-") != 2 || strings.Count(nodes, " Ready ") != 2 {
				return fmt.Errorf("%s has the workers %s", name, nodes)
			}
		}
		if routes := s.Resources(t, "/routeTables")[0].Properties.Routes; len(routes) != 6 {
			return fmt.Errorf("the shared table has the routes %v", routes)
		}
		return nil
	})
	stack.Up("--expect-no-changes").Must(t)
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, s.Resources(t, ""))
}

func TestOtherPodNetworks(t *testing.T) {
	s, chart := newSandbox(t), filepath.Join(rig.Checkout(), "tests/e2e/testdata/network")
	newStack := func(t *testing.T, edit string) rig.Stack {
		stack := s.Stack(t, "sandbox")
		stack.Edit(t, "{controlPlane: {count: 1}, nodePools: {general: {count: 1}}}")
		stack.Edit(t, edit)
		stack.Pulumi("up", "--yes").Must(t)
		stack.SaveKubeconfig(t)
		return stack
	}
	values := s.Kubectl("get", "--namespace=kube-system", "configmap/network", "--output=jsonpath={.data.values}")
	finish := func(t *testing.T, stack rig.Stack) {
		assert.Empty(t, s.Resources(t, "/routeTables")[0].Properties.Routes)
		stack.Up("--refresh", "--expect-no-changes").Must(t)
		checkNoLinkLocalPacket(t, s)
		s.ARM("POST", vmPath(members(1)[0])+"/powerOff").Must(t)
		stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	}
	rig.Step(t, "Cilium's place is before the nodes are awaited", func(t *testing.T) {
		stack := newStack(t,
			fmt.Sprintf(
				"{network: {cni: cilium}, addons: {metricsServer: {enabled: false}, cilium: {chart: %q, "+
					"values: {operator: {replicas: 4}}}}}", chart))
		assert.Equal(t, 2, strings.Count(s.Kubectl("get", "nodes").Must(t), " Ready "))
		assert.Regexp(t,
			`"k8sServiceHost":"api.sandbox.lazuli.internal","k8sServicePort":6443,"operator":{"replicas":4,"rollOutPods":true}`, values.Must(t))
		finish(t, stack)
	})
	rig.Step(t, "with none the nodes only register, and a user's chart brings one", func(t *testing.T) {
		stack := newStack(t, "network: {cni: none}")
		assert.Equal(t, 2, strings.Count(s.Kubectl("get", "nodes").Must(t), " NotReady "))
		stack.Edit(t,
			fmt.Sprintf(
				`addons: {charts: {mine: {chart: %q, namespace: kube-system, values: {password: "hunter2 $(id) '"}}}}`,
				chart))
		stack.Up().Must(t)
		assert.JSONEq(t, `{"password": "hunter2 $(id) '"}`, values.Must(t))
		assert.NotContains(t, stack.Pulumi("stack", "export").Must(t), "hunter2")
		s.Kubectl("rollout", "status", "--namespace=kube-system", "deployment/coredns", "--timeout=3m").Must(t)

		// Pod Security lets one run in another namespace only with this label, which also opens the control plane.
		s.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: other, labels: {pod-security.kubernetes.io/enforce: privileged}}}")
		stack.Edit(t, fmt.Sprintf("addons: {charts: {other: {chart: %q}}}", chart))
		stack.Up().Must(t)
		for _, namespace := range []string{"kube-system", "other"} {
			s.Kubectl("wait", "--namespace="+namespace, "daemonset/network", "--for=jsonpath={.status.numberReady}=2").Must(t)
		}

		// A destroy that protection has stopped forgets the release in the same way.
		stack.Pulumi("state", "delete", "--yes",
			"urn:pulumi:sandbox::lazuli::lazuli:index:Cluster$kubernetes:helm.sh/v3:Release::cluster-chart-mine").Must(t)
		stack.Edit(t, "addons: {charts: {mine: {values: {password: another}}}}")
		stack.Up().Must(t)
		assert.JSONEq(t, `{"password": "another"}`, values.Must(t))
		finish(t, stack)
	})
}
