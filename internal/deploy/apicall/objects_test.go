package apicall

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
)

// serve returns a kubeconfig for an API that has these answers by path, and deletes them when asked.
func serve(t *testing.T, answers map[string]string) (config string, deleted *[]string) {
	deleted = new([]string)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch answer := answers[r.URL.Path]; {
		case r.Method == http.MethodDelete:
			*deleted = append(*deleted, r.URL.Path)
			fmt.Fprint(w, "{}")
		case answer == "":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, answer)
		}
	}))
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	content, err := yaml.Marshal(kubeconfig.New("a", kubeconfig.Cluster{Server: server.URL, CA: certificate},
		kubeconfig.User{Certificate: certificate, Key: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})}))
	require.NoError(t, err)
	return string(content), deleted
}

func TestDamageToAnAddon(t *testing.T) {
	const (
		in         = "/api/v1/namespaces/n"
		deployment = "/apis/apps/v1/namespaces/n/deployments/a"
		class      = "/apis/storage.k8s.io/v1/storageclasses/a"
		long       = `"2020-01-01T00:00:00Z"`
		declared   = `[
			{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "namespace": "n", "annotations": {"a": "b"}},
				"spec": {"replicas": 1, "paused": false, "template": {"spec": {"serviceAccountName": "a", "nodeSelector": {"a": ""},
				"containers": [{"image": "a:1", "resources": {"requests": {"cpu": "1"}}}]}}}},
			{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "a"}},
			{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "namespace": "n"}, "stringData": {"key": "abc"}}]`
	)
	var objects []map[string]any
	require.NoError(t, json.Unmarshal([]byte(declared), &objects))
	now := `"` + time.Now().Format(time.RFC3339) + `"`
	condition := func(status, since string) string {
		return `"status": {"conditions": [{"type": "Ready", "status": "` + status + `", "lastTransitionTime": ` + since + `}]}`
	}
	whole := map[string]string{
		deployment: `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "namespace": "n"}, "spec": {"replicas": 3,
			"template": {"spec": {"serviceAccountName": "a", "nodeSelector": {"a": ""}, "containers": [{"image": "a:1", "name": "a"}]}}}}`,
		class:                     `{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "a"}}`,
		in + "/secrets/a":         `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "namespace": "n"}, "data": {"key": "YWJj"}}`,
		in + "/serviceaccounts/a": `{"metadata": {"creationTimestamp": ` + long + `}}`,
		in + "/pods": `{"items": [{"metadata": {"name": "p", "creationTimestamp": ` + long + `}, "spec": {"nodeName": "w"}, ` +
			condition("True", long) + `}]}`,
		"/api/v1/nodes": `{"items": [{"metadata": {"name": "w"}, ` + condition("True", long) + `}]}`,
	}
	type edit struct{ path, from, to string }
	podDown := edit{in + "/pods", "True", "False"}
	for name, c := range map[string]struct {
		edits []edit
		want  string
	}{
		"none":               {nil, ""},
		"a deletion":         {[]edit{{class, whole[class], ""}, podDown}, "storageclass/a is gone; pulumi up --refresh"},
		"another image":      {[]edit{{deployment, "a:1", "a:2"}}, "changed at .spec.template.spec.containers[0].image"},
		"a stricter choice":  {[]edit{{deployment, `{"a": ""}`, `{"a": "", "no": "where"}`}}, "nodeSelector; run kubectl -n n delete deployment/a, and"},
		"another key":        {[]edit{{in + "/secrets/a", "YWJj", "eHl6"}}, "secret/a has been changed at .data.key"},
		"no replicas":        {[]edit{{deployment, "3", "0"}}, "kubectl -n n scale deployment/a --replicas=1"},
		"a pod that is down": {[]edit{podDown}, "deployment/a does not run; see kubectl -n n describe pod p"},
		"a pod that starts":  {[]edit{{in + "/pods", condition("True", long), condition("False", now)}}, ""},
		"a node that starts": {[]edit{podDown, {"/api/v1/nodes", long, now}}, ""},
		"a node that's down": {[]edit{podDown, {"/api/v1/nodes", "True", "Unknown"}}, ""},
		"a new account":      {[]edit{{in + "/serviceaccounts/a", long, now}}, "pulumi up restarts them"},
	} {
		t.Run(name, func(t *testing.T) {
			answers := maps.Clone(whole)
			for _, each := range c.edits {
				require.Contains(t, answers[each.path], each.from)
				answers[each.path] = strings.Replace(answers[each.path], each.from, each.to, 1)
			}
			config, deleted := serve(t, answers)
			damage, err := Damage(t.Context(), config, objects)
			require.NoError(t, err)
			require.Len(t, damage, min(len(c.want), 1))
			assert.Contains(t, strings.Join(damage, ""), c.want)
			assert.Empty(t, *deleted)

			left, err := Mend(t.Context(), config, objects)
			require.NoError(t, err)
			if name == "a new account" {
				assert.Equal(t, []string{in + "/pods/p"}, *deleted)
				damage = nil
			}
			assert.ElementsMatch(t, damage, left)
		})
	}
}
