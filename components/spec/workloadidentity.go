package spec

import (
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
)

// WorkloadIdentity lets pods sign in to Azure as managed identities, with their service accounts' tokens.
type WorkloadIdentity struct {
	// Enabled publishes the keys of those tokens in a storage account of their own, and gives labelled pods a token as
	// AKS does. It needs Kubernetes 1.34 or later. Default: false.
	Enabled bool `json:"enabled" change:"restarts"`
	// Identities are managed identities to make, by name. Each trusts one service account.
	Identities map[string]Subject `json:"identities" change:"inPlace"`
}

// Subject is a service account.
type Subject struct {
	// Namespace is the service account's. Required.
	Namespace string `json:"namespace"`
	// ServiceAccount is its name. Required.
	ServiceAccount string `json:"serviceAccount"`
}

// Validate checks both names.
func (s Subject) Validate() error {
	_, err := resolved(s, "", (*Subject).check)
	return err
}

func (s *Subject) check(at place) {
	if !isDomain(s.Namespace) || strings.Contains(s.Namespace, ".") {
		at.key("namespace").refuse(s.Namespace, "use up to 63 lower-case letters, digits and hyphens")
	}
	if !isDomain(s.ServiceAccount) {
		at.key("serviceAccount").refuse(s.ServiceAccount, "use lower-case letters, digits, hyphens and dots")
	}
}

func (w WorkloadIdentity) check(at place, kubernetesVersion string) {
	if kubernetes, given := version.Parse(kubernetesVersion); given && w.Enabled && kubernetes.Minor < 34 {
		at.key("enabled").refuse("true", "this rests on mutating admission policies; upgrade to Kubernetes 1.34 or later first")
	}
	if !w.Enabled && len(w.Identities) > 0 {
		at.key("identities").refuse("", "no token could be exchanged for these; set workloadIdentity.enabled, or remove them")
	}
	resolvedEach(at.key("identities"), w.Identities, func(subject *Subject, at place, name string) {
		checkName(at, name)
		subject.check(at)
	})
}

func (w WorkloadIdentity) checkFlags(root place, server APIServer) {
	for _, flag := range []string{"service-account-issuer", "service-account-jwks-uri", "service-account-signing-key-file"} {
		if value, isSet := server.ExtraArgs[flag]; isSet && w.Enabled {
			root.key("controlPlane").key("apiServer").key("extraArgs").key(flag).refuse(value,
				"workloadIdentity depends on its own value for this flag; remove one of them")
		}
	}
}

func checkRegistries(at place, ids []string) {
	for i, id := range ids {
		parseID(at.index(i), id, naming.ContainerRegistry)
		if slices.ContainsFunc(ids[:i], func(earlier string) bool { return strings.EqualFold(earlier, id) }) {
			at.index(i).refuse(id, "name each registry once")
		}
	}
}
