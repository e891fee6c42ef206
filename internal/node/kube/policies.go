package kube

import (
	"context"
	"encoding/json"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

type policy struct {
	name, resource      string
	operations          []admissionv1.OperationType
	namespaces, objects *applymetav1.LabelSelectorApplyConfiguration
	// allows is in CEL.
	allows, refusal string
}

const memberPodsPolicy, poolLabelPolicy = "lazuli-control-plane-pods", "lazuli-pool-label"

// PolicyObjects are those that [EnforcePolicies] makes.
func PolicyObjects() []Ref {
	return append(policyObjects(memberPodsPolicy), policyObjects(poolLabelPolicy)...)
}

func policyObjects(name string) []Ref {
	return []Ref{ValidatingPolicy.Named(name), ValidatingBinding.Named(name)}
}

// EnforcePolicies has the API refuse what neither a taint nor NodeRestriction does.
func EnforcePolicies(ctx context.Context, client kubernetes.Interface, cluster string) error {
	var members []string
	for i := range naming.MaxMembers {
		members = append(members, naming.Member(cluster, i))
	}
	memberList, err := json.Marshal(members)
	if err != nil {
		return err
	}
	outside := func(label, value string) *applymetav1.LabelSelectorRequirementApplyConfiguration {
		return applymetav1.LabelSelectorRequirement().WithKey(label).WithOperator(metav1.LabelSelectorOpNotIn).WithValues(value)
	}
	const podSecurity = "pod-security.kubernetes.io/enforce"
	poolOf := func(node string) string {
		return fmt.Sprintf(`%s.?metadata.?labels[?%q].orValue("")`, node, naming.PoolLabel)
	}
	for _, each := range []policy{
		{
			name:       memberPodsPolicy,
			resource:   "pods",
			operations: []admissionv1.OperationType{admissionv1.Create},
			namespaces: applymetav1.LabelSelector().WithMatchExpressions(
				outside("kubernetes.io/metadata.name", metav1.NamespaceSystem), outside(podSecurity, "privileged")),
			allows:  fmt.Sprintf(`!(object.spec.?nodeName.orValue("") in %s)`, memberList),
			refusal: "only a pod in a namespace with the label " + podSecurity + "=privileged may name a control-plane node",
		},
		{
			name:       poolLabelPolicy,
			resource:   "nodes",
			operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			allows: fmt.Sprintf(`!("system:nodes" in request.userInfo.groups) || %s == (oldObject == null ? "" : %s)`,
				poolOf("object"), poolOf("oldObject")),
			refusal: "a kubelet may not set the label " + naming.PoolLabel,
		},
	} {
		if err := each.apply(ctx, client); err != nil {
			return err
		}
	}
	return nil
}

func (p policy) apply(ctx context.Context, client kubernetes.Interface) error {
	// Labels can be written through a Node's status too.
	matched := admission.MatchResources().WithNamespaceSelector(p.namespaces).WithObjectSelector(p.objects).WithResourceRules(
		admission.NamedRuleWithOperations().WithAPIGroups("").WithAPIVersions("v1").WithOperations(p.operations...).
			WithResources(p.resource, p.resource+"/status"))
	api := client.AdmissionregistrationV1()
	_, err := api.ValidatingAdmissionPolicies().Apply(ctx, admission.ValidatingAdmissionPolicy(p.name).WithSpec(
		admission.ValidatingAdmissionPolicySpec().WithMatchConstraints(matched).WithValidations(
			admission.Validation().WithExpression(p.allows).WithMessage(p.refusal).WithReason(metav1.StatusReasonForbidden),
		)), Owned)
	if err != nil {
		return err
	}
	_, err = api.ValidatingAdmissionPolicyBindings().Apply(ctx, admission.ValidatingAdmissionPolicyBinding(p.name).WithSpec(
		admission.ValidatingAdmissionPolicyBindingSpec().WithPolicyName(p.name).WithValidationActions(admissionv1.Deny)), Owned)
	return err
}
