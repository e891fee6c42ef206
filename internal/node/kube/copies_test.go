package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
)

func install(t *testing.T, client *fake.FakeDynamicClient, ref Ref, content string) Copy {
	var object unstructured.Unstructured
	require.NoError(t, object.UnmarshalJSON([]byte(`{"kind": "Any", "apiVersion": "`+ref.APIVersion+`"`+content+`}`)))
	object.SetName(ref.Name)
	_, err := ref.in(client).Create(t.Context(), &object, metav1.CreateOptions{})
	require.NoError(t, err)
	installed, err := ref.Copy(t.Context(), client)
	require.NoError(t, err)
	return installed
}

func TestWhichEditsAreUndone(t *testing.T) {
	const workload = `, "spec": {"replicas": 2, "template": {"metadata": {"labels": {"a": "b"}}, "spec": {}}}`
	const corefile, binding = `, "data": {"Corefile": "."}`, `, "roleRef": {"name": "a"}, "subjects": [{"name": "a"}]`
	dns, role := Deployment.Named("coredns"), ClusterRoleBinding.Named("a")
	for name, c := range map[string]struct {
		ref             Ref
		content, edit   string
		refused, undone bool
	}{
		"an added field":    {dns, workload, `{"spec": {"template": {"spec": {"affinity": {"a": "b"}}}}}`, false, true},
		"no replicas":       {dns, workload, `{"spec": {"replicas": 0}}`, false, true},
		"more replicas":     {dns, workload, `{"spec": {"replicas": 5}}`, false, false},
		"a restart":         {dns, workload, `{"spec": {"template": {"metadata": {"annotations": {"a": "b"}}}}}`, false, false},
		"another Corefile":  {Corefile, corefile, `{"data": {"Corefile": "own"}}`, false, false},
		"no Corefile":       {Corefile, corefile, `{"data": null}`, false, true},
		"another ConfigMap": {ConfigMap.Named("kube-proxy"), corefile, `{"data": {"Corefile": "own"}}`, false, true},
		"an immutable one":  {role, binding, `{"roleRef": {"name": "b"}}`, true, true},
		"a policy's veto":   {role, binding, `{"subjects": []}`, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			client := fake.NewSimpleDynamicClient(runtime.NewScheme())
			installed := install(t, client, c.ref, c.content)
			_, err := c.ref.in(client).Patch(t.Context(), c.ref.Name, types.MergePatchType, []byte(c.edit), metav1.PatchOptions{})
			require.NoError(t, err)
			want, err := c.ref.Copy(t.Context(), client)
			require.NoError(t, err)
			client.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
				return c.refused, nil, apierrors.NewInvalid(schema.GroupKind{}, "", nil)
			})

			_, err = installed.PutBack(t.Context(), client)
			assert.Equal(t, c.refused && !c.undone, err != nil, err)
			if c.undone {
				want = installed
			}
			now, err := c.ref.Copy(t.Context(), client)
			require.NoError(t, err)
			assert.JSONEq(t, string(want.Object), string(now.Object))
		})
	}
}

func TestThePodsOfANewAccountRestart(t *testing.T) {
	client := fake.NewSimpleDynamicClient(runtime.NewScheme())
	account, workload := install(t, client, ServiceAccount.Named("a"), ""), install(t, client, DaemonSet.Named("a"), "")
	require.NoError(t, account.in(client).Delete(t.Context(), "a", metav1.DeleteOptions{}))
	changed, err := account.PutBack(t.Context(), client)
	require.NoError(t, err)
	assert.True(t, changed)
	now, err := workload.Copy(t.Context(), client)
	require.NoError(t, err)
	assert.Contains(t, string(now.Object), `"template":{"metadata":{"annotations":{"lazuli.io/account"`)
}
