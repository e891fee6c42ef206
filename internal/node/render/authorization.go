package render

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
)

// RefusalPath is where the agent refuses whatever the API server asks about.
const RefusalPath = "/v1/refuse"

const refusalKubeconfig = layout.APIServerConfigDir + "/refusal.conf"

type (
	authorizationConfig struct {
		metav1.TypeMeta
		Authorizers []authorizer `json:"authorizers"`
	}
	authorizer struct {
		Type    string            `json:"type"`
		Name    string            `json:"name"`
		Webhook authorizerWebhook `json:"webhook,omitzero"`
	}
	authorizerWebhook struct {
		Timeout          string `json:"timeout"`
		ReviewVersion    string `json:"subjectAccessReviewVersion"`
		ConditionVersion string `json:"matchConditionSubjectAccessReviewVersion"`
		FailurePolicy    string `json:"failurePolicy"`
		Connection       struct {
			Type       string `json:"type"`
			Kubeconfig string `json:"kubeConfigFile"`
		} `json:"connectionInfo"`
		Conditions []matchCondition `json:"matchConditions"`
	}
	matchCondition struct {
		Expression string `json:"expression"`
	}
)

func (c renderer) authorizationPath() string {
	return fmt.Sprintf("%s/authorization-%d.yaml", layout.APIServerConfigDir, c.ControlPlane.Keys.Admin)
}

// renderAuthorization refuses the former administrators before RBAC is asked. Kubernetes cannot revoke a certificate,
// and a binding that was only deleted would come back with a restore. Nobody else's requests reach the webhook.
func (c renderer) renderAuthorization(files *fileSet) {
	var retired []string
	for generation := range c.ControlPlane.Keys.Admin {
		retired = append(retired, rotation.AdminName(generation))
	}
	list, err := json.Marshal(retired)
	files.fail(err)
	refusal := authorizerWebhook{
		Timeout:          "3s",
		ReviewVersion:    "v1",
		ConditionVersion: "v1",
		FailurePolicy:    "Deny",
		Conditions:       []matchCondition{{"request.user in " + string(list)}},
	}
	refusal.Connection.Type, refusal.Connection.Kubeconfig = "KubeConfigFile", refusalKubeconfig
	files.yaml("", c.authorizationPath(), authorizationConfig{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiserver.config.k8s.io/v1", Kind: "AuthorizationConfiguration"},
		Authorizers: []authorizer{
			{Type: "Webhook", Name: "retired-administrators", Webhook: refusal},
			{Type: "Node", Name: "node"},
			{Type: "RBAC", Name: "rbac"},
		},
	})
	files.yaml("", refusalKubeconfig, kubeconfig.New(c.Cluster.Name, kubeconfig.Cluster{
		Server: fmt.Sprintf("https://%s:%d%s", naming.APIHost(c.Cluster.Name), layout.JoinPort, RefusalPath),
		CAPath: layout.ClusterCA,
	}, kubeconfig.User{}))
}
