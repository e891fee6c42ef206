package tenants

import (
	"encoding/json"
	"fmt"
	"net/http"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Path starts those of [Handler].
const Path = "/v1/admit/"

const webhooksName, podPlacement, podPriority, daemonPlacement = "lazuli-tenants", "pods", "priority", "daemonsets"

// webhooks have each API server call the agent beside it. They may fail, since the policy refuses what they have missed.
func (l Limits) webhooks() *admission.MutatingWebhookConfigurationApplyConfiguration {
	all := admission.MutatingWebhookConfiguration(webhooksName)
	add := func(name, condition string, rule *admission.RuleWithOperationsApplyConfiguration) {
		url := fmt.Sprintf("https://%s:%d%s", naming.APIHost(l.Config.Cluster.Name), layout.JoinPort, Path+name)
		all.WithWebhooks(admission.MutatingWebhook().WithName(name + ".tenants." + naming.LabelDomain).
			WithClientConfig(admission.WebhookClientConfig().WithURL(url).WithCABundle([]byte(l.Config.Cluster.CA)...)).
			WithRules(rule.WithAPIVersions("v1").WithOperations(admissionv1.Create)).
			WithNamespaceSelector(ordinaryNamespaces()).
			WithMatchConditions(admission.MatchCondition().WithName("needed").WithExpression(condition)).
			WithFailurePolicy(admissionv1.Ignore).WithTimeoutSeconds(5).WithSideEffects(admissionv1.SideEffectClassNone).
			WithReinvocationPolicy(admissionv1.IfNeededReinvocationPolicy).WithAdmissionReviewVersions("v1"))
	}
	if !l.Config.ControlPlane.Allow.TenantPods {
		add(podPlacement, fitsMembers, admission.RuleWithOperations().WithAPIGroups("").WithResources("pods"))
		add(daemonPlacement, "has(object.spec.template.spec.tolerations)",
			admission.RuleWithOperations().WithAPIGroups("apps").WithResources("daemonsets").WithOperations(admissionv1.Update))
	}
	if !l.Config.ControlPlane.Allow.SystemPriorities {
		add(podPriority, hasSystemPriority, admission.RuleWithOperations().WithAPIGroups("").WithResources("pods"))
	}
	return all
}

// Handler needs to know no caller: its answers follow from the requests alone.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+Path+podPlacement, mutating(confinePod, "it will not run on control-plane nodes"))
	mux.Handle("POST "+Path+daemonPlacement, mutating(confineDaemons, "its pods will not run on control-plane nodes"))
	mux.Handle("POST "+Path+podPriority, mutating(dropPriority, "it gets the default priority in place of the system's"))
	return mux
}

// operation is a part of a JSON patch.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func set[T *corev1.Affinity | map[string]string](path string, value T) operation {
	content, _ := json.Marshal(value) // It was read from JSON.
	return operation{Op: "add", Path: path, Value: content}
}

func confinePod(pod *corev1.Pod) []operation {
	if !confine(&pod.Spec) {
		return nil
	}
	return []operation{set("/spec/affinity", pod.Spec.Affinity)}
}

// confineDaemons changes the template, from which their controller works out how many pods there must be.
func confineDaemons(daemons *appsv1.DaemonSet) []operation {
	pod := &daemons.Spec.Template.Spec
	if !confine(pod) {
		return nil
	}
	metav1.SetMetaDataAnnotation(&daemons.ObjectMeta, confinedMark, "true")
	return []operation{set("/spec/template/spec/affinity", pod.Affinity), set("/metadata/annotations", daemons.Annotations)}
}

// dropPriority leaves it to the API server, which runs its own plugins again, to fill in the default class.
func dropPriority(pod *corev1.Pod) []operation {
	patch := []operation{{Op: "remove", Path: "/spec/priority"}, {Op: "remove", Path: "/spec/priorityClassName"}}
	if pod.Spec.PreemptionPolicy != nil {
		patch = append(patch, operation{Op: "remove", Path: "/spec/preemptionPolicy"})
	}
	return patch
}

func mutating[T corev1.Pod | appsv1.DaemonSet](change func(*T) []operation, warning string) http.HandlerFunc {
	const largestReview = 7 << 20 // An object of the API's largest size, and its former state.
	return func(w http.ResponseWriter, r *http.Request) {
		var review reviewv1.AdmissionReview
		var object T
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, largestReview)).Decode(&review)
		if err != nil || review.Request == nil || json.Unmarshal(review.Request.Object.Raw, &object) != nil {
			http.Error(w, "send an AdmissionReview", http.StatusBadRequest)
			return
		}
		review.Response = &reviewv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if patch := change(&object); patch != nil {
			review.Response.Patch, _ = json.Marshal(patch) // It has only strings and JSON.
			review.Response.PatchType = new(reviewv1.PatchTypeJSONPatch)
			review.Response.Warnings = []string{warning + "; " + labelRemedy}
		}
		review.Request = nil
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // The caller may have gone.
	}
}
