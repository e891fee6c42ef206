package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const (
	defaultIssuer = "https://kubernetes.default.svc.cluster.local"
	issuerFlag    = "service-account-issuer"
	publicKeyFlag = "service-account-key-file"

	kubeadmPatchDir = "/etc/kubernetes/patches"
)

// defaultLists are kubeadm's, which a flag of the same name would replace whole.
var defaultLists = map[string][]string{
	"authorization-mode":                 {"Node", "RBAC"},
	"enable-admission-plugins":           {"NodeRestriction"},
	"kubelet-preferred-address-types":    {"InternalIP"},
	"requestheader-allowed-names":        {"front-proxy-client"},
	"requestheader-extra-headers-prefix": {"X-Remote-Extra-"},
	"requestheader-group-headers":        {"X-Remote-Group"},
	"requestheader-username-headers":     {"X-Remote-User"},
}

// TokenIssuer is the name under which a config's API servers issue service accounts' tokens.
func TokenIssuer(config nodeconfig.Config) string {
	if config.ControlPlane.WorkloadIdentity {
		return config.ControlPlane.WorkloadIssuer
	}
	return cmp.Or(config.ControlPlane.APIServerArgs[issuerFlag], defaultIssuer)
}

const betaPolicyAPI = "admissionregistration.k8s.io/v1beta1"

// MutatingPolicyAPI is the version in which a config's API servers have mutating admission policies.
func MutatingPolicyAPI(config nodeconfig.Config) string {
	if kubernetes, _ := version.Parse(config.Cluster.KubernetesVersion); kubernetes.Minor < 36 { // The library has checked it.
		return betaPolicyAPI
	}
	return "admissionregistration.k8s.io/v1"
}

// trustedIssuers are all under which a token that is still in use may have been issued, the present one first.
func (c renderer) trustedIssuers(machine Machine) []string {
	return union([]string{TokenIssuer(c.Config), defaultIssuer, c.ControlPlane.WorkloadIssuer}, machine.FormerIssuers)
}

// userFlags returns the user's, with what Lazuli depends on added to each list.
func (c renderer) userFlags(machine Machine) map[string]string {
	flags, kept := map[string]string{}, maps.Clone(defaultLists)
	if c.ControlPlane.WorkloadIdentity && MutatingPolicyAPI(c.Config) == betaPolicyAPI {
		for name, item := range map[string]string{"feature-gates": "MutatingAdmissionPolicy", "runtime-config": betaPolicyAPI} {
			flags[name], kept[name] = "", []string{item + "=true"}
		}
	}
	maps.Copy(flags, c.ControlPlane.APIServerArgs)
	kept["api-audiences"] = c.trustedIssuers(machine)
	for name, items := range kept {
		if given, isSet := flags[name]; isSet {
			flags[name] = strings.Join(union(strings.Split(given, ","), items), ",")
		}
	}
	return flags
}

func union(lists ...[]string) (all []string) {
	for _, item := range slices.Concat(lists...) {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

type jsonPatch struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value"`
}

// repeatedFlags adds those that come after one of the same name. kubeadm may sort its own list, and the first issuer signs.
func (c renderer) repeatedFlags(machine Machine) []jsonPatch {
	patch := []jsonPatch{}
	add := func(name, value string) {
		patch = append(patch, jsonPatch{"add", "/spec/containers/0/command/-", naming.Literal("--" + name + "=" + value)})
	}
	for _, issuer := range c.trustedIssuers(machine)[1:] {
		add(issuerFlag, issuer)
	}
	if _, isSet := c.ControlPlane.APIServerArgs[publicKeyFlag]; isSet {
		add(publicKeyFlag, layout.PKIDir+"/sa.pub")
	}
	return patch
}
