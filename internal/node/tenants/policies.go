package tenants

import (
	"fmt"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// Conditions on a pod, in CEL.
const (
	hasSystemPriority = `object.?spec.?priority.orValue(0) > 1000000000`

	toleratesMembers = `object.?spec.?tolerations.orValue([]).exists(t, ` +
		`t.?key.orValue("") in ["", "` + kube.ControlPlaneRole + `"] && t.?effect.orValue("") in ["", "NoSchedule"])`
	requiredTerms = `object.?spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms`
	avoidsMembers = requiredTerms + `.hasValue() && ` + requiredTerms + `.value().all(term, ` +
		`!has(term.matchExpressions) && !has(term.matchFields) || term.?matchExpressions.orValue([]).exists(e, ` +
		`e.key == "` + kube.ControlPlaneRole + `" && e.operator == "DoesNotExist"))`
	fitsMembers = toleratesMembers + ` && !(` + avoidsMembers + `)`
)

const (
	labelRemedy = "an administrator can give the namespace the label " + systemLabel + "=true"
	agentIsDown = "the service lazuli-node on a control-plane node did not answer; try again"
)

// podPolicy has all rules under the name that earlier releases write, so a step back leaves none that needs the webhook.
func (l Limits) podPolicy() kube.Policy {
	var names []string
	for i := range naming.MaxMembers {
		names = append(names, strconv.Quote(naming.Member(l.Config.Cluster.Name, i)))
	}
	members := "[" + strings.Join(names, ", ") + "]"
	rules := []kube.Rule{{
		Allows:  `!(object.?spec.?nodeName.orValue("") in ` + members + `)`,
		Refusal: "no pod of this namespace may name a control-plane node; " + labelRemedy,
	}}
	if !l.Config.ControlPlane.Allow.TenantPods {
		rules = append(rules, kube.Rule{
			// A toleration can be added to a pod that exists.
			Allows: `!(object.?target.?name.orValue("") in ` + members + `)`,
			Refusal: "no pod of this namespace may run on a control-plane node; " + labelRemedy +
				", or set controlPlane.allow.tenantPods",
		}, kube.Rule{
			// The scheduler would choose the same node for it again and again.
			Allows:  `!(` + fitsMembers + `)`,
			Refusal: "the pod tolerates the control plane's taint and was not confined to workers, as " + agentIsDown,
		})
	}
	if !l.Config.ControlPlane.Allow.SystemPriorities {
		rules = append(rules, kube.Rule{
			Allows:  `!(` + hasSystemPriority + `)`,
			Refusal: "the pod's system priority was not taken from it, as " + agentIsDown,
		})
	}
	return kube.Policy{
		Name:       "lazuli-control-plane-pods",
		Resources:  []string{"pods", "pods/binding", "bindings"},
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Namespaces: ordinaryNamespaces(),
		Rules:      rules,
	}
}

// The cloud controller copies these into a Service's status, where kube-proxy treats them as it does externalIPs.
const additionalIPs = "service.beta.kubernetes.io/azure-additional-public-ips"

// servicePolicy refuses any address, since the nodes also call the state store, Azure and registries. A Service keeps
// those that it has.
func (l Limits) servicePolicy() kube.Policy {
	policy := kube.Policy{
		Name:       "lazuli-service-addresses",
		Resources:  []string{"services", "services/status"}, // Annotations can be written through both.
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Namespaces: ordinaryNamespaces(),
	}
	if l.Config.ControlPlane.Allow.ExternalIPs {
		return policy
	}
	const refusal = " would take traffic that is meant for others; " + labelRemedy + ", or set controlPlane.allow.externalIPs"
	annotation := fmt.Sprintf(`.metadata.?annotations[?%q].orValue("")`, additionalIPs)
	policy.Rules = []kube.Rule{
		{
			Allows: `object.spec.?externalIPs.orValue([]).all(ip, ` +
				`oldObject != null && ip in oldObject.spec.?externalIPs.orValue([]))`,
			Refusal: "externalIPs" + refusal,
		},
		{
			Allows:  fmt.Sprintf(`object%[1]s == "" || oldObject != null && object%[1]s == oldObject%[1]s`, annotation),
			Refusal: "the annotation " + additionalIPs + refusal,
		},
	}
	return policy
}
