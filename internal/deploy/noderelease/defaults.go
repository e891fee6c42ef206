package noderelease

import "github.com/lazuli-k8s/lazuli/components/spec"

// safeDefaults come with the guarding level.
const safeDefaults = "it also brings these defaults: the pod network routes enforces NetworkPolicies (network.policy), " +
	"tenants' pods stay off the control plane (controlPlane.allow.tenantPods) " +
	"and lose the system priorities (controlPlane.allow.systemPriorities), " +
	"their Services get no new externalIPs (controlPlane.allow.externalIPs), " +
	"and a pod has at most 8192 processes (podPidsLimit in a pool's kubelet.config)"

// NewDefaults continues a sentence about a move to another release, if that brings any.
func (r Release) NewDefaults(to Release) string {
	if r.GuardsData() || !to.GuardsData() {
		return ""
	}
	return "; " + safeDefaults
}

// fillPolicy makes Policy say whether policies are enforced.
func (r Release) fillPolicy(network *spec.Network) {
	if r.GuardsData() {
		network.Policy = network.CNI.IsBuiltIn() && !network.IgnorePolicies
	} else {
		network.IgnorePolicies = false // An earlier release does that unasked, and its fingerprints must stay.
	}
}
