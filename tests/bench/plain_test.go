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

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// plain is a cluster as kubeadm's own guide makes one, with no load balancer, cloud controller or identity.
type plain struct {
	rig.Sandbox
	members, workers int
}

//go:embed plain.sh
var plainFunctions string

func nodeName(i int) string { return fmt.Sprint("node-", i) }

func (p plain) on(node int, script string) rig.Command {
	return p.Shell(nodeName(node), plainFunctions+script)
}

const (
	plainNetwork = rig.EstateGroup + "/providers/Microsoft.Network/"
	plainSubnet  = plainNetwork + "virtualNetworks/plain/subnets/nodes"
)

func (p plain) create(b *testing.B, version string) {
	const here, address, gateway = "location: westeurope, ", plainNetwork + "publicIPAddresses/plain",
		plainNetwork + "natGateways/plain"
	p.Put(b, rig.EstateGroup, here)
	p.Put(b, address, here+"sku: {name: Standard}, properties: {publicIPAllocationMethod: Static}")
	p.Put(b, gateway, here+"sku: {name: Standard}, properties: {publicIpAddresses: [{id: "+address+"}]}")
	p.Put(b, plainNetwork+"virtualNetworks/plain", here+"properties: {addressSpace: {addressPrefixes: [10.0.0.0/16]}, "+
		"subnets: [{name: nodes, properties: {addressPrefix: 10.0.0.0/24, natGateway: {id: "+gateway+"}}}]}")

	var booting errgroup.Group
	for i := range p.members + p.workers {
		booting.Go(func() error {
			nic := plainNetwork + "networkInterfaces/" + nodeName(i)
			_, nicErr := p.Putting(nic, here+fmt.Sprintf("properties: {ipConfigurations: [{name: a, properties: "+
				"{subnet: {id: %s}, privateIPAllocationMethod: Static, privateIPAddress: 10.0.0.%d}}]}", plainSubnet, 10+
				i)).Try()
			_, vmErr := p.PuttingVM(nodeName(i), nic).Try()
			_, err := p.on(i, fmt.Sprintf("prepare %s %d %t", version, i, i < p.members)).Try()
			return cmp.Or(nicErr, vmErr, err)
		})
	}
	require.NoError(b, booting.Wait())

	joining := strings.TrimSpace(p.on(0, "found "+version).Must(b))
	for i := 1; i < p.members+p.workers; i++ {
		role := ""
		if i < p.members {
			role = ` --control-plane --certificate-key "$key"`
		}
		p.on(i, joining+" --ignore-preflight-errors=all"+role).Must(b)
	}
	p.awaitReady(b, version)
}

func (p plain) awaitReady(b *testing.B, version string) {
	rig.Eventually(b, 5*time.Minute, func() error {
		nodes, err := p.on(0, "kubectl get nodes --no-headers | grep ' Ready .* v"+version+"'").Try()
		if strings.Count(nodes, "\n") != p.members+p.workers {
			return errors.Join(err, fmt.Errorf("only these are Ready:\n%s", nodes))
		}
		return nil
	})
}

func (p plain) upgrade(b *testing.B, version string) {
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
