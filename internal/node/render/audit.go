package render

import (
	"encoding/json"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

const auditLogDir = "/var/log/kubernetes"

// Bodies are never logged, since any of them may hold a secret. The first rule that matches decides.
const defaultAuditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    resources: [{resources: [secrets]}]
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*]
  - level: None
    verbs: [get, update]
    resources: [{group: coordination.k8s.io, resources: [leases]}]
  - level: None
    verbs: [get, list, watch]
    users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
  - level: Metadata
`

// This goes before a user's rules.
const secretsRule = `{"level": "Metadata", "resources": [{"resources": ["secrets", "serviceaccounts/token"]},
	{"group": "authentication.k8s.io", "resources": ["tokenreviews"]}]}`

// auditPolicyPath changes with a user's policy, since the API server reads that only once.
func (c renderer) auditPolicyPath() string {
	if c.ControlPlane.AuditPolicy == nil {
		return layout.APIServerConfigDir + "/audit.yaml"
	}
	return layout.APIServerConfigDir + "/audit-" + digest.Short([]byte(c.ControlPlane.AuditPolicy)) + ".yaml"
}

func (c renderer) renderAuditPolicy(files *fileSet) {
	if c.ControlPlane.AuditPolicy == nil {
		files.text("", c.auditPolicyPath(), defaultAuditPolicy)
		return
	}
	policy := struct {
		APIVersion        string            `json:"apiVersion"`
		Kind              string            `json:"kind"`
		OmitStages        []string          `json:"omitStages,omitempty"`
		OmitManagedFields bool              `json:"omitManagedFields,omitempty"`
		Rules             []json.RawMessage `json:"rules"`
	}{APIVersion: "audit.k8s.io/v1", Kind: "Policy"}
	files.fail(json.Unmarshal(c.ControlPlane.AuditPolicy, &policy))
	policy.Rules = append([]json.RawMessage{[]byte(secretsRule)}, policy.Rules...)
	files.yaml("", c.auditPolicyPath(), policy)
}
