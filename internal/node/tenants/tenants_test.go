package tenants

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	reviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const (
	tolerant = "tolerations: [{operator: Exists}]"
	offPlane = "{key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}"
)

func podWith(t *testing.T, tolerations, terms string) (pod corev1.PodSpec) {
	if terms != "" {
		tolerations += "\naffinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " + terms + "}}}"
	}
	require.NoError(t, yaml.UnmarshalStrict([]byte(tolerations), &pod))
	return pod
}

func TestConfining(t *testing.T) {
	const zone, name = "{key: zone, operator: Exists}", "matchFields: [{key: metadata.name, operator: In, values: [a]}]"
	const own = "[{matchExpressions: [" + offPlane + "]}]"
	for _, c := range []struct{ tolerations, before, after string }{
		{"{}", "", ""},
		{"tolerations: [{key: gpu, operator: Exists}, {operator: Exists, effect: NoExecute}]", "", ""},
		{"tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]", "", own},
		{tolerant, "", own},
		{tolerant, own, own},
		{tolerant, "[{}]", "[{}]"},
		{
			tolerant, "[{matchExpressions: [" + zone + "]}, {" + name + "}]",
			"[{matchExpressions: [" + zone + ", " + offPlane + "]}, {" + name + ", matchExpressions: [" + offPlane + "]}]",
		},
	} {
		pod := podWith(t, c.tolerations, c.before)
		assert.Equal(t, c.before != c.after, confine(&pod), c)
		assert.Equal(t, podWith(t, c.tolerations, c.after), pod, c)
		assert.False(t, confine(&pod), c)
	}
}

func TestReleasingKeepsTheUsersOwnTerms(t *testing.T) {
	const terms = "[{matchExpressions: [{key: zone, operator: Exists}]}, {}]"
	pod := podWith(t, tolerant, terms)
	confine(&pod)
	release(&pod)
	assert.Equal(t, podWith(t, tolerant, terms), pod)
}

func TestDaemonSetsFollowTheirNamespacesAndTheSetting(t *testing.T) {
	for name, c := range map[string]struct {
		labels              map[string]string
		isConfined, allowed bool
		want                string
	}{
		"one from before":       {want: "patch"},
		"one that is confined":  {isConfined: true},
		"a labelled namespace":  {labels: map[string]string{systemLabel: "true"}, isConfined: true, want: "update"},
		"another value":         {labels: map[string]string{systemLabel: "false"}, isConfined: true},
		"a pod network's":       {labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"}},
		"the setting, later on": {allowed: true, isConfined: true, want: "update"},
	} {
		t.Run(name, func(t *testing.T) {
			daemons := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "agents", Namespace: "shop"}}
			if daemons.Spec.Template.Spec = podWith(t, tolerant, ""); c.isConfined {
				confineDaemons(daemons)
			}
			client := fake.NewSimpleClientset(daemons, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: c.labels}})
			limits := Limits{nodeconfig.Config{ControlPlane: &nodeconfig.ControlPlane{Allow: nodeconfig.Allowances{TenantPods: c.allowed}}}}
			require.NoError(t, limits.ReviewDaemons(t.Context(), client))
			var written string
			for _, action := range client.Actions()[2:] {
				written += action.GetVerb()
			}
			assert.Equal(t, c.want, written)
			daemons, err := client.AppsV1().DaemonSets("shop").Get(t.Context(), "agents", metav1.GetOptions{})
			if require.NoError(t, err); written == "update" {
				assert.Empty(t, daemons.Annotations)
				assert.Nil(t, daemons.Spec.Template.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
			}
		})
	}
}

func TestTheWebhookWarnsOfAChangeAndRefusesWhatIsNoReview(t *testing.T) {
	post := func(body []byte) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		Handler().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, Path+podPlacement, bytes.NewReader(body)))
		return answer
	}
	review := reviewv1.AdmissionReview{Request: &reviewv1.AdmissionRequest{
		UID: "1", Object: runtime.RawExtension{Object: &corev1.Pod{Spec: podWith(t, tolerant, "")}},
	}}
	body, err := json.Marshal(review)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(post(body).Body.Bytes(), &review))
	assert.Contains(t, string(review.Response.Patch), "DoesNotExist")
	assert.Contains(t, review.Response.Warnings[0], "lazuli.io/system=true")
	for _, body := range []string{"", "{}", `{"request": {"object": {"spec": 1}}}`} {
		assert.Equal(t, http.StatusBadRequest, post([]byte(body)).Code, body)
	}
}
