package render

import (
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const admissionPath = layout.APIServerConfigDir + "/admission.yaml"

func (c renderer) apiServerArgs(machine Machine) map[string]string {
	args := map[string]string{
		"admission-control-config-file":           admissionPath,
		"audit-policy-file":                       c.auditPolicyPath(),
		"audit-log-path":                          auditLogDir + "/audit.log",
		"audit-log-maxsize":                       "100", // Megabytes.
		"audit-log-maxbackup":                     "9",
		"audit-log-maxage":                        "30", // Days.
		"enable-bootstrap-token-auth":             "false",
		"encryption-provider-config":              layout.EncryptionConfig,
		"kubelet-certificate-authority":           layout.ClusterCA,
		"shutdown-delay-duration":                 "15s", // Long enough for the load balancers' probes to notice.
		"shutdown-watch-termination-grace-period": "5s",  // Open watches would keep it running until it is killed.
	}
	if len(c.ControlPlane.Issuers) > 0 {
		args["authentication-config"] = c.authenticationPath()
	}
	if c.ControlPlane.Keys.Admin > 0 {
		args["authorization-config"] = c.authorizationPath()
	}
	if own := c.ControlPlane; own.WorkloadIdentity {
		args[issuerFlag], args["service-account-jwks-uri"] = own.WorkloadIssuer, own.WorkloadIssuer+layout.IssuerKeysPath
	}
	maps.Copy(args, c.userFlags(machine))
	return args
}

func (c renderer) renderAPIServer(files *fileSet, machine Machine) {
	files.yaml("", kubeadmPatchDir+"/kube-apiserver+json.yaml", c.repeatedFlags(machine))
	files.text("", admissionPath, admissionConfig)
	c.renderAuditPolicy(files)
	if c.ControlPlane.Keys.Admin > 0 {
		c.renderAuthorization(files)
	}
	if len(c.ControlPlane.Issuers) > 0 {
		files.yaml("", c.authenticationPath(), authentication(c.ControlPlane.Issuers))
	}
}

// A namespace opts out with its own pod-security.kubernetes.io/enforce label.
const admissionConfig = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: baseline, warn: baseline}
      exemptions: {namespaces: [kube-system]}
`

// The module with these types would bring the whole API server into the agent.
type (
	authenticationConfig struct {
		metav1.TypeMeta
		JWT []jwtAuthenticator `json:"jwt"`
	}
	jwtAuthenticator struct {
		Issuer struct {
			URL                  string   `json:"url"`
			CertificateAuthority string   `json:"certificateAuthority,omitempty"`
			Audiences            []string `json:"audiences"`
			AudienceMatchPolicy  string   `json:"audienceMatchPolicy"`
		} `json:"issuer"`
		ClaimMappings struct {
			Username prefixedClaim `json:"username"`
			Groups   prefixedClaim `json:"groups,omitzero"`
		} `json:"claimMappings"`
	}
	prefixedClaim struct {
		Claim  string `json:"claim"`
		Prefix string `json:"prefix"`
	}
)

// authenticationPath changes with the content. The API server would reload a file in silence, and keep the old one if
// it were bad.
func (c renderer) authenticationPath() string {
	return layout.APIServerConfigDir + "/authentication-" + digest.Short(fmt.Sprintf("%q", c.ControlPlane.Issuers)) +
		".yaml"
}

func authentication(issuers []nodeconfig.Issuer) authenticationConfig {
	config := authenticationConfig{TypeMeta: metav1.TypeMeta{
		APIVersion: "apiserver.config.k8s.io/v1beta1",
		Kind:       "AuthenticationConfiguration",
	}}
	for _, issuer := range issuers {
		var jwt jwtAuthenticator
		jwt.Issuer.URL, jwt.Issuer.CertificateAuthority = issuer.IssuerURL, issuer.CertificateAuthority
		jwt.Issuer.Audiences, jwt.Issuer.AudienceMatchPolicy = issuer.Audiences, "MatchAny"
		jwt.ClaimMappings.Username = prefixedClaim{issuer.UsernameClaim, issuer.Prefix}
		if issuer.GroupsClaim != "" {
			jwt.ClaimMappings.Groups = prefixedClaim{issuer.GroupsClaim, issuer.Prefix}
		}
		config.JWT = append(config.JWT, jwt)
	}
	return config
}
