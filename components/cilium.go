package components

import (
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// newCilium installs it once the API is up, if the members need it in order to become Ready.
func newCilium(ctx *pulumi.Context, plane *ControlPlane, applied []pulumi.Resource) ([]pulumi.Resource, error) {
	s := plane.scope
	if s.args.Common.CNI != spec.Cilium {
		return nil, nil
	}
	// A cluster's own provider is not usable until the nodes are.
	needed := ConnectionArgs{ControlPlane: plane, After: applied, NeededBy: "network.cni cilium"}
	connection, err := connect(ctx, s.name, needed, plane.directKubeconfig(), s.parent)
	if err != nil {
		return nil, err
	}
	chart := s.args.Common.Cilium
	chart.Values = mergeValues(spec.Values{
		// Every node maps this name, so Cilium needs no Service in order to start.
		"k8sServiceHost": naming.APIHost(s.args.Common.Name),
		"k8sServicePort": layout.APIPort,
		"routingMode":    "tunnel",
		"tunnelProtocol": "vxlan",
		"ipam":           map[string]any{"mode": "kubernetes"},
		// Cilium would take the NIC's, and subtracts the tunnel's header itself.
		"MTU": layout.LargestWholePacket,
		// Pods' packets must pass the node's firewall, which keeps them from the metadata service.
		"bpf": map[string]any{"hostLegacyRouting": true},
		// Beside kube-proxy, Cilium leaves hostPort to this plugin.
		"cni":               map[string]any{"chainingMode": "portmap"},
		"rollOutCiliumPods": true,
		"operator":          map[string]any{"replicas": min(2, s.args.Spec.Count), "rollOutPods": true},
	}, chart.Values)
	installed, err := connection.newRelease(ctx, s.name+"-cilium", chartRelease{
		name:      "cilium",
		chart:     chart,
		unawaited: true,
	}, s.parent)
	return []pulumi.Resource{installed}, err
}

func mergeValues(base, over map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range over {
		if typed, ok := value.(spec.Values); ok {
			value = map[string]any(typed)
		}
		inner, isMap := value.(map[string]any)
		if under, wasMap := base[key].(map[string]any); isMap && wasMap {
			value = mergeValues(under, inner)
		}
		merged[key] = value
	}
	return merged
}
