package kube

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Policy is a validating admission policy for resources of the core group, and its binding.
type Policy struct {
	Name                string
	Resources           []string
	Operations          []admissionv1.OperationType
	Namespaces, Objects *applymetav1.LabelSelectorApplyConfiguration
	Rules               []Rule
}

// Rule is a condition in CEL, and what is said to whoever breaks it.
type Rule struct{ Allows, Refusal string }

// PoolLabelPolicy has the API refuse what NodeRestriction does not.
func PoolLabelPolicy() Policy {
	poolOf := func(node string) string {
		return fmt.Sprintf(`%s.?metadata.?labels[?%q].orValue("")`, node, naming.PoolLabel)
	}
	return Policy{
		Name:       "lazuli-pool-label",
		Resources:  []string{"nodes", "nodes/status"}, // Labels can be written through both.
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rules: []Rule{{
			Allows: fmt.Sprintf(`!("system:nodes" in request.userInfo.groups) || %s == (oldObject == null ? "" : %s)`,
				poolOf("object"), poolOf("oldObject")),
			Refusal: "a kubelet may not set the label " + naming.PoolLabel,
		}, {
			// Its peers would send it the traffic of the node that has that range.
			Allows: `!("system:nodes" in request.userInfo.groups) || ` +
				`object.spec.?podCIDR.orValue("") == (oldObject == null ? "" : oldObject.spec.?podCIDR.orValue(""))`,
			Refusal: "a kubelet may not choose its pods' range",
		}},
	}
}

// Refs are the objects that [Policy.Apply] leaves.
func (p Policy) Refs() []Ref {
	if len(p.Rules) == 0 {
		return nil
	}
	return policyObjects(p.Name)
}

func policyObjects(name string) []Ref {
	return []Ref{ValidatingPolicy.Named(name), ValidatingBinding.Named(name)}
}

// Apply removes a policy that has no rules.
func (p Policy) Apply(ctx context.Context, client kubernetes.Interface) error {
	api := client.AdmissionregistrationV1()
	if len(p.Rules) == 0 {
		return errors.Join(
			IgnoreNotFound(api.ValidatingAdmissionPolicyBindings().Delete(ctx, p.Name, metav1.DeleteOptions{})),
			IgnoreNotFound(api.ValidatingAdmissionPolicies().Delete(ctx, p.Name, metav1.DeleteOptions{})))
	}
	spec := admission.ValidatingAdmissionPolicySpec().WithMatchConstraints(
		admission.MatchResources().WithNamespaceSelector(p.Namespaces).WithObjectSelector(p.Objects).WithResourceRules(
			admission.NamedRuleWithOperations().WithAPIGroups("").WithAPIVersions("v1").WithOperations(p.Operations...).
				WithResources(p.Resources...)))
	for _, rule := range p.Rules {
		spec.WithValidations(
			admission.Validation().WithExpression(rule.Allows).WithMessage(rule.Refusal).WithReason(metav1.StatusReasonForbidden))
	}
	_, err := api.ValidatingAdmissionPolicies().Apply(ctx, admission.ValidatingAdmissionPolicy(p.Name).WithSpec(spec), Owned)
	if err != nil {
		return err
	}
	_, err = api.ValidatingAdmissionPolicyBindings().Apply(ctx, admission.ValidatingAdmissionPolicyBinding(p.Name).WithSpec(
		admission.ValidatingAdmissionPolicyBindingSpec().WithPolicyName(p.Name).WithValidationActions(admissionv1.Deny)), Owned)
	return err
}
