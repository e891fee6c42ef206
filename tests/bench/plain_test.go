package bench_test

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// plain is a cluster as kubeadm's own guide makes one, with no load balancer, cloud controller or identity.
type plain struct {
	rig.Sandbox
	members, workers int
	// joining is the command that kubeadm has printed.
	joining string
}

//go:embed plain.sh
var plainFunctions string

func nodeName(i int) string { return fmt.Sprint("node-", i) }

func (p *plain) on(node int, script string) rig.Command {
	return p.Shell(nodeName(node), plainFunctions+script)
}

func (p *plain) kubectl(args ...string) rig.Command {
	return p.Command(append([]string{"shell", nodeName(0), "--", "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"}, args...)...)
}

const (
	here         = "location: westeurope, "
	plainNetwork = rig.EstateGroup + "/providers/Microsoft.Network/"
	plainSubnet  = plainNetwork + "virtualNetworks/plain/subnets/nodes"
)

func (p *plain) create(b *testing.B, version string) {
	const address, gateway = plainNetwork + "publicIPAddresses/plain", plainNetwork + "natGateways/plain"
	p.Put(b, rig.EstateGroup, here)
	p.Put(b, address, here+"sku: {name: Standard}, properties: {publicIPAllocationMethod: Static}")
	p.Put(b, gateway, here+"sku: {name: Standard}, properties: {publicIpAddresses: [{id: "+address+"}]}")
	p.Put(b, plainNetwork+"virtualNetworks/plain", here+"properties: {addressSpace: {addressPrefixes: [10.0.0.0/16]}, "+
		"subnets: [{name: nodes, properties: {addressPrefix: 10.0.0.0/24, natGateway: {id: "+gateway+"}}}]}")

	var booting errgroup.Group
	for i := range p.members + p.workers {
		booting.Go(func() error { return p.boot(i, version) })
	}
	require.NoError(b, booting.Wait())

	p.joining = strings.TrimSpace(p.on(0, "found "+version).Must(b))
	for i := 1; i < p.members+p.workers; i++ {
		p.join(b, i)
	}
	p.awaitReady(b, version)
}

// boot makes a machine with the runtime that Lazuli pins.
func (p *plain) boot(node int, version string) error {
	nic := plainNetwork + "networkInterfaces/" + nodeName(node)
	_, nicErr := p.Putting(nic, here+fmt.Sprintf("properties: {ipConfigurations: [{name: a, properties: "+
		"{subnet: {id: %s}, privateIPAllocationMethod: Static, privateIPAddress: 10.0.0.%d}}]}", plainSubnet, 10+node)).Try()
	_, vmErr := p.PuttingVM(nodeName(node), nic).Try()
	pinned, platform := pins.Newest, pins.Platforms[0]
	_, err := p.on(node, fmt.Sprintf("containerd=%s runc=%s cni=%s pause=%s; prepare %s %d %t",
		pinned.ContainerdFile(pinned.Of(pins.Containerd), platform).URL, pinned.RuncFile(pinned.Of(pins.Runc), platform).URL,
		pinned.CNIPluginsFile(pinned.Of(pins.CNIPlugins), platform).URL, pinned.Of(pins.Pause),
		version, node, node < p.members)).Try()
	return cmp.Or(nicErr, vmErr, err)
}

func (p *plain) join(b *testing.B, node int) {
	role := ""
	if node < p.members {
		role = ` --control-plane --certificate-key "$key"`
	}
	p.on(node, p.joining+" --ignore-preflight-errors=all"+role).Must(b)
}

// createWithPods returns once a pod on one worker has reached a pod on another.
func (p *plain) createWithPods(b *testing.B, version string) {
	p.create(b, version)
	kubectl(p.kubectl).startGreeters(b)
	kubectl(p.kubectl).awaitGreeting(b, p.workers)
}

// addWorker returns once a pod on it has reached another.
func (p *plain) addWorker(b *testing.B, version string) {
	node := p.members + p.workers
	require.NoError(b, p.boot(node, version))
	p.join(b, node)
	p.workers++
	kubectl(p.kubectl).awaitGreeting(b, p.workers)
}

func (p *plain) awaitReady(b *testing.B, version string) {
	rig.Eventually(b, 5*time.Minute, func() error {
		nodes, err := p.on(0, "kubectl get nodes --no-headers | grep ' Ready .* v"+version+"'").Try()
		if strings.Count(nodes, "\n") != p.members+p.workers {
			return errors.Join(err, fmt.Errorf("only these are Ready:\n%s", nodes))
		}
		return nil
	})
}

func (p *plain) upgrade(b *testing.B, version string) {
	for i := range p.members + p.workers {
		phase := "node"
		if i == 0 {
			phase = "apply --yes v" + version
		}
		p.on(i, "fetch "+version+" kubeadm; kubeadm upgrade "+phase+" --ignore-preflight-errors=all").Must(b)
		p.on(0, "persist kubectl drain --ignore-daemonsets "+nodeName(i)).Must(b)
		p.on(i, "fetch "+version+" kubelet; fetch "+version+" kubectl; systemctl restart kubelet").Must(b)
		p.on(0, "persist kubectl uncordon "+nodeName(i)).Must(b)
	}
	p.awaitReady(b, version)
}
