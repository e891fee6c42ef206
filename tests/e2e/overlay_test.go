package e2e_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestOverlay(t *testing.T) {
	s := newSandbox(t)
	s.LoadProgram(t, rig.WireProgram, rig.WireImage)
	c := startIn(t, s)
	c.scenario(t, "Features", cluster.useTheOverlay)
	c.scenario(t, "Tunnel", cluster.sendIntoTheTunnel)
	c.scenario(t, "Outages", cluster.keepTheTunnel)
	c.scenario(t, "Move", cluster.moveThePodNetwork)
	checkNoLinkLocalPacket(t, s)
}

// startWires runs a pod on each worker until the test ends. The second has the host port 8000.
func (c cluster) startWires(t *testing.T) (a, b rig.Wire) {
	workers := rig.Names(c.Nodes(t, general))
	t.Cleanup(func() { c.Kubectl("delete", "--namespace=wires", "--all", "pods,services,networkpolicies").Must(t) })
	a, b = c.StartWire(t, "a", workers[0], 0), c.StartWire(t, "b", workers[1], 8000)
	for _, worker := range workers {
		c.Install(t, worker, c.Build(t, rig.WireProgram))
	}
	return a, b
}

func (c cluster) checkNeedsNothingOfAzure(t *testing.T) {
	var nics int
	for id, resource := range c.Snapshot(t) {
		assert.NotContains(t, resource, `"enableIPForwarding": true`, id)
		assert.NotContains(t, resource, `"nextHopIpAddress"`, id)
		nics += strings.Count(resource, `"enableIPForwarding": false`)
	}
	assert.GreaterOrEqual(t, nics, 5)
}

func eventuallyWorks(t *testing.T, command rig.Command) (printed string) {
	t.Helper()
	rig.Eventually(t, 3*time.Minute, func() (err error) { printed, err = command.Try(); return err })
	return printed
}

func (c cluster) useTheOverlay(t *testing.T) {
	c.checkNeedsNothingOfAzure(t)
	a, b := c.startWires(t)
	t.Run("a pod keeps its address, and a node reaches pods from any of its own", func(t *testing.T) {
		assert.Equal(t, a.Address, a.Run("get", b.URL()).Must(t))
		endpoint := netip.PrefixFrom(netip.MustParseAddr(a.Address), 24).Masked().Addr().String()
		for _, flags := range []string{"", "--interface " + a.NodeAddress} {
			assert.Equal(t, endpoint, c.Shell(a.Node, "curl -sS -m 5 "+flags+" "+b.URL()).Must(t))
		}
		assert.NotEqual(t, "0", a.Run("measure", b.Address+":8080").Must(t), "full-sized packets pass")
	})
	t.Run("a host port answers", func(t *testing.T) {
		assert.Equal(t, a.NodeAddress, a.Run("get", "http://"+b.NodeAddress+":8000").Must(t))
	})
	t.Run("a Service with the policy Local sees its client", func(t *testing.T) {
		c.Apply(t, `{apiVersion: v1, kind: Service, metadata: {namespace: wires, name: local}, spec: {type: LoadBalancer,
			externalTrafficPolicy: Local, selector: {app: b}, ports: [{port: 80, targetPort: 8080}]}}`)
		const address = "jsonpath={.status.loadBalancer.ingress[0].ip}"
		c.Kubectl("wait", "--namespace=wires", "service/local", "--for="+address, "--timeout=3m").Must(t)
		url := "http://" + c.Kubectl("get", "--namespace=wires", "service/local", "--output="+address).Must(t)
		assert.Equal(t, "203.0.113.10", eventuallyWorks(t, c.Exec("curl", "-sSf", "-m", "3", url)))
	})
	t.Run("the metadata service is out of reach", func(t *testing.T) { c.checkMetadataIsClosed(t, a) })
	t.Run("a policy tells pods of another node apart", func(t *testing.T) { c.checkPolicyBetweenNodes(t, a, b) })
}

func (c cluster) checkMetadataIsClosed(t *testing.T, a rig.Wire) {
	metadata := c.Shell(a.Node, `. /etc/lazuli/environment && printf %s "${LAZULI_METADATA_URL:?}"`).Must(t)
	c.Shell(a.Node, "wire get "+metadata).Must(t)
	assert.Contains(t, a.Run("get", metadata).MustFail(t), "Timeout")
}

func (c cluster) checkPolicyBetweenNodes(t *testing.T, a, b rig.Wire) {
	other := c.StartWire(t, "other", a.Node, 0)
	c.Apply(t, `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: wires, name: only-a},
			spec: {podSelector: {matchLabels: {app: b}}, ingress: [{from: [{podSelector: {matchLabels: {app: a}}}]}]}}`)
	rig.Eventually(t, time.Minute, func() error {
		if _, err := other.Run("get", b.URL()).Try(); err == nil {
			return fmt.Errorf("%s still reaches %s", other.Name, b.Name)
		}
		return nil
	})
	a.Run("get", b.URL()).Must(t)
}

func (c cluster) sendIntoTheTunnel(t *testing.T) {
	a, b := c.startWires(t)
	const stranger, nic = "stranger", rig.EstateGroup + "/providers/Microsoft.Network/networkInterfaces/stranger"
	c.Put(t, rig.EstateGroup, "location: westeurope")
	c.Put(t, nic, "location: westeurope, properties: {ipConfigurations: [{name: a, properties: {subnet: {id: "+
		c.Resources(t, "/virtualNetworks")[0].ID+"/subnets/nodes}}}]}")
	c.PuttingVM(stranger, nic).Must(t)
	defer c.ARM("DELETE", rig.EstateGroup).Must(t)
	c.Install(t, stranger, c.Build(t, rig.WireProgram))

	c.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {namespace: wires, name: door},
		spec: {type: NodePort, ports: [{protocol: UDP, port: 53, nodePort: 30053}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [%s]}],
		metadata: {namespace: wires, name: door, labels: {kubernetes.io/service-name: door}}, ports: [{name: "", protocol: UDP, port: 4789}]}`,
		b.NodeAddress))
	door := c.Kubectl("get", "--namespace=wires", "service/door", "--output=jsonpath={.spec.clusterIP}:53").Must(t)
	for _, node := range []string{a.Node, b.Node} {
		eventuallyWorks(t, c.Shell(node, "nft list table ip kube-proxy | grep 'dnat.*4789'"))
	}
	tunnel, gateway := b.NodeAddress+":4789", b.Address[:strings.LastIndex(b.Address, ".")]+".1:4789"
	inject := func(to, word string) []string {
		return []string{"inject", to, b.NodeAddress, a.Address, b.Address, word}
	}
	onMachine := func(machine string, args []string) rig.Command {
		return c.Shell(machine, "wire "+strings.Join(args, " "))
	}
	for _, attempt := range []rig.Command{
		onMachine(stranger, inject(tunnel, "another-VM")),
		onMachine(stranger, inject(a.NodeAddress+":30053", "another-VM-by-a-peers-node-port")),
		a.Run(inject(tunnel, "a-peers-pod")...),
		a.Run(inject(door, "a-peers-pod-by-a-Service")...),
		a.Run(inject(b.NodeAddress+":30053", "a-peers-pod-by-a-node-port")...),
		a.Run(inject(gateway, "a-peers-pod-by-the-bridge")...),
		b.Run(inject(tunnel, "its-own-pod")...),
		b.Run(inject(gateway, "its-own-pod-by-the-bridge")...),
		onMachine(a.Node, []string{"inject", tunnel, b.NodeAddress, "10.0.0.5", b.Address, "a-peer-as-a-member"}),
		// This shows that the packet is a good one.
		onMachine(a.Node, inject(tunnel, "a-peer")),
	} {
		attempt.Must(t)
	}
	assert.Equal(t, "a-peer\n", b.Run("get", b.URL()+"/heard").Must(t))

	t.Run("the stand-in loses what Azure would fragment", func(t *testing.T) {
		c.Shell(stranger, "systemd-run wire serve").Must(t)
		address := strings.TrimSpace(c.Shell(stranger, `ip -o -4 address show eth0 | awk -F'[ /]+' '{print $4}'`).Must(t))
		eventuallyWorks(t, c.Shell(a.Node, "wire get http://"+address+":8080"))
		assert.Equal(t, "fits\n", c.Shell(a.Node,
			fmt.Sprintf("wire send %[1]s:9999 large 1373 && wire send %[1]s:9999 fits 1372 && wire get http://%[1]s:8080/heard", address)).Must(t))
	})
	t.Run("a kubelet can change neither the records nor its range", func(t *testing.T) {
		asNode := func(name string, args ...string) rig.Command {
			return c.Kubectl(append(args, "--as=system:node:"+name, "--as-group=system:nodes", "--as-group=system:authenticated")...)
		}
		assert.Contains(t, asNode(a.Node, "label", "--namespace=kube-public", "configmap/lazuli-peer-"+a.Node, "a=b").MustFail(t), "forbidden")
		register := asNode("new", "create", "--dry-run=server", "--filename=-")
		register.Stdin = "{apiVersion: v1, kind: Node, metadata: {name: new}, spec: {podCIDR: 10.244.0.0/24}}"
		assert.Contains(t, register.MustFail(t), "a kubelet may not choose its pods' range")
	})
}

func (c cluster) keepTheTunnel(t *testing.T) {
	a, b := c.startWires(t)
	// This needs no API.
	reaches := c.Shell(a.Node, "wire get "+b.URL())
	holds := func(t *testing.T, duration time.Duration) {
		for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
			reaches.Must(t)
		}
	}
	rig.Step(t, "deleted records come back before a peer is dropped", func(t *testing.T) {
		c.Kubectl("delete", "--namespace=kube-public", "configmaps", "--selector=lazuli.io/pod-network").Must(t)
		holds(t, 10*time.Second)
		assert.Len(t, strings.Fields(c.Kubectl("get", "--namespace=kube-public", "configmaps", "--output=name",
			"--selector=lazuli.io/pod-network").Must(t)), 6)
	})
	rig.Step(t, "what is taken from the kernel is put back", func(t *testing.T) {
		for _, damage := range []string{"ip link delete pods-tunnel", "ip rule delete table 4789; ip neighbour flush dev pods-tunnel nud all"} {
			c.Shell(b.Node, damage).Must(t)
			eventuallyWorks(t, reaches)
		}
	})
	rig.Step(t, "traffic goes on without the control plane and the agents", func(t *testing.T) {
		for _, member := range members(3) {
			c.ARM("POST", vmPath(member)+"/powerOff").Must(t)
		}
		holds(t, 45*time.Second)
		for _, action := range []string{"stop", "start"} {
			for _, worker := range []string{a.Node, b.Node} {
				c.Shell(worker, "systemctl "+action+" lazuli-node").Must(t)
			}
			holds(t, 10*time.Second)
		}
	})
	rig.Step(t, "it comes back after a reboot", func(t *testing.T) {
		for _, node := range c.Resources(t, "/virtualMachines") {
			if strings.Contains(node.ID, "ScaleSets") {
				c.ARM("POST", node.ID+"/restart").Must(t)
			} else {
				c.ARM("POST", node.ID+"/start").Must(t)
			}
		}
		rig.Eventually(t, 6*time.Minute, func() error {
			address, err := c.Kubectl("get", "--namespace=wires", "pod/b", "--output=jsonpath={.status.podIP}").Try()
			if err == nil {
				_, err = a.Run("get", "http://"+address+":8080").Try()
			}
			return err
		})
		c.awaitShop(t)
		eventuallyWorks(t, c.Lazuli("status"))
	})
}
