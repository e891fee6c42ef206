package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// The marks, names and paths are those of AKS.
const (
	identityPolicy = "lazuli-workload-identity"
	identityMark   = "azure.workload.identity/"
	tokenName      = "azure-identity-token"
	tokenDir       = "/var/run/secrets/azure/tokens"
)

var wantsIdentity = map[string]string{identityMark + "use": "true"}

// PodIdentity is the admission policies that give a pod its token for Entra ID.
type PodIdentity struct {
	Client kubernetes.Interface
	// APIVersion is the one in which the cluster has mutating policies.
	APIVersion string
}

func (p PodIdentity) request(verb *rest.Request, resource string) *rest.Request {
	return verb.AbsPath("/apis", p.APIVersion, resource, identityPolicy)
}

const mutatingPolicies, mutatingBindings = "mutatingadmissionpolicies", "mutatingadmissionpolicybindings"

// Objects are those that [PodIdentity.Enable] makes.
func (p PodIdentity) Objects() []Ref {
	return append(policyObjects(identityPolicy),
		Kind{APIVersion: p.APIVersion, Resource: mutatingPolicies}.Named(identityPolicy),
		Kind{APIVersion: p.APIVersion, Resource: mutatingBindings}.Named(identityPolicy))
}

// Enable installs them.
func (p PodIdentity) Enable(ctx context.Context, tenantID string) error {
	apply := func(resource string, object any) error {
		content, err := json.Marshal(object)
		if err != nil {
			return err
		}
		return p.request(p.Client.AdmissionregistrationV1().RESTClient().Patch(types.ApplyPatchType), resource).
			Param("fieldManager", Owned.FieldManager).Param("force", "true").Body(content).Do(ctx).Error()
	}
	named := metav1.ObjectMeta{Name: identityPolicy}
	err := errors.Join(
		apply(mutatingPolicies, admissionv1.MutatingAdmissionPolicy{
			TypeMeta:   metav1.TypeMeta{APIVersion: p.APIVersion, Kind: "MutatingAdmissionPolicy"},
			ObjectMeta: named,
			Spec:       tokenInjection(tenantID),
		}),
		// The policy is tried with each service account of the pod's namespace, and goes ahead with the pod's own.
		apply(mutatingBindings, admissionv1.MutatingAdmissionPolicyBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: p.APIVersion, Kind: "MutatingAdmissionPolicyBinding"},
			ObjectMeta: named,
			Spec: admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: identityPolicy, ParamRef: &admissionv1.ParamRef{
				Selector: &metav1.LabelSelector{}, ParameterNotFoundAction: new(admissionv1.DenyAction),
			}},
		}),
	)
	if err != nil {
		return err
	}
	// The API server may not have seen a new service account yet, and the pod would then run without its token.
	return Policy{
		Name:       identityPolicy,
		Resources:  []string{"pods"},
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Objects:    applymetav1.LabelSelector().WithMatchLabels(wantsIdentity),
		Rules: []Rule{{
			Allows: fmt.Sprintf(`object.spec.?volumes.orValue([]).exists(v, v.name == %q) && `+
				`!object.metadata.?annotations[?%q].hasValue()`, tokenName, identityMark+"inject-proxy-sidecar"),
			Refusal: "the pod got no token, as its service account is too new, or it asks for the proxy sidecar, " +
				"which there is not; try again without that",
		}},
	}.Apply(ctx, p.Client)
}

// Disable removes them, if they are there.
func (p PodIdentity) Disable(ctx context.Context) error {
	api := p.Client.AdmissionregistrationV1()
	return errors.Join(
		Policy{Name: identityPolicy}.Apply(ctx, p.Client),
		IgnoreNotFound(p.request(api.RESTClient().Delete(), mutatingBindings).Do(ctx).Error()),
		IgnoreNotFound(p.request(api.RESTClient().Delete(), mutatingPolicies).Do(ctx).Error()),
	)
}

// tokenInjection adds nothing that a pod has, so that it can run again once a webhook has added a container.
func tokenInjection(tenantID string) admissionv1.MutatingAdmissionPolicySpec {
	annotation := func(of, key, fallback string) string {
		return fmt.Sprintf(`string(%s.metadata.?annotations[?%q].orValue(%s))`, of, identityMark+key, fallback)
	}
	const expiration = "service-account-token-expiration"
	volume := fmt.Sprintf(`{"name": dyn(%[1]q), "projected": dyn({"sources": [{"serviceAccountToken": `+
		`{"path": dyn(%[1]q), "audience": dyn(%q), "expirationSeconds": dyn(int(%s))}}]})}`,
		tokenName, layout.EntraAudience, annotation("object", expiration, annotation("params", expiration, `"3600"`)))
	patches := []string{
		fmt.Sprintf(`object.spec.?volumes.orValue([]).exists(v, v.name == %q) ? [] : [%s]`, tokenName,
			appending("object.spec", `"/spec"`, "volumes", volume)),
		inContainers("true", "volumeMounts", tokenName,
			fmt.Sprintf(`{"name": dyn(%q), "mountPath": dyn(%q), "readOnly": dyn(true)}`, tokenName, tokenDir)),
	}
	for _, variable := range [][2]string{
		{"AZURE_CLIENT_ID", annotation("params", "client-id", `""`)},
		{"AZURE_TENANT_ID", annotation("params", "tenant-id", fmt.Sprintf("%q", tenantID))},
		{"AZURE_FEDERATED_TOKEN_FILE", fmt.Sprintf("%q", tokenDir+"/"+tokenName)},
		{"AZURE_AUTHORITY_HOST", `"https://login.microsoftonline.com/"`},
	} {
		name, value := variable[0], variable[1]
		variable := fmt.Sprintf(`{"name": %q, "value": %s}`, name, value)
		patches = append(patches, inContainers(value+` != ""`, "env", name, variable))
	}
	spec := admissionv1.MutatingAdmissionPolicySpec{
		ParamKind:          &admissionv1.ParamKind{APIVersion: "v1", Kind: "ServiceAccount"},
		ReinvocationPolicy: admissionv1.IfNeededReinvocationPolicy,
		MatchConstraints: &admissionv1.MatchResources{
			ObjectSelector: &metav1.LabelSelector{MatchLabels: wantsIdentity},
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}}},
		},
		MatchConditions: []admissionv1.MatchCondition{{
			Name: "own-account", Expression: `params.metadata.name == object.spec.?serviceAccountName.orValue("default")`,
		}},
		Variables: []admissionv1.Variable{{
			Name: "skipped", Expression: annotation("object", "skip-containers", `""`) + `.split(";").map(name, name.trim())`,
		}},
	}
	for _, patch := range patches {
		spec.Mutations = append(spec.Mutations, admissionv1.Mutation{
			PatchType: admissionv1.PatchTypeJSONPatch, JSONPatch: &admissionv1.JSONPatch{Expression: patch},
		})
	}
	return spec
}

// inContainers is CEL for the patches that add an entry to a list of each container that has none of its name.
func inContainers(condition, list, name, entry string) string {
	among := func(containers string) string {
		return fmt.Sprintf(`object.spec.?%s.orValue([]).transformList(i, c, `+
			`%s && !(c.name in variables.skipped) && !c.?%s.orValue([]).exists(e, e.name == %q), %s)`,
			containers, condition, list, name, appending("c", `"/spec/`+containers+`/" + string(i)`, list, entry))
	}
	return among("initContainers") + " + " + among("containers")
}

// appending is CEL for the patch that adds an entry to a list which may be absent.
func appending(holder, holderPath, list, entry string) string {
	return fmt.Sprintf(`has(%[1]s.%[3]s) ? JSONPatch{op: "add", path: %[2]s + "/%[3]s/-", value: %[4]s} : `+
		`JSONPatch{op: "add", path: %[2]s + "/%[3]s", value: [%[4]s]}`, holder, holderPath, list, entry)
}
