package spec

import (
	"regexp"
	"slices"
	"strings"
)

// APIServer tunes kube-apiserver.
type APIServer struct {
	// ExtraArgs are flags, named without their dashes. A list adds to Lazuli's own. Every node can read them, so give
	// no secret.
	ExtraArgs map[string]string `json:"extraArgs"`
	// AuditPolicy is a Policy of audit.k8s.io/v1. Whatever it says, Secrets and tokens are logged without their bodies.
	// Default: who asked for what, without bodies.
	AuditPolicy Values `json:"auditPolicy"`
}

// Controller tunes kube-controller-manager or kube-scheduler.
type Controller struct {
	// ExtraArgs are flags, named without their dashes.
	ExtraArgs map[string]string `json:"extraArgs"`
}

var (
	flagPattern = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	// Load balancer probes, joins, sign-in, restores and the certificates rest on these.
	apiServerFlags = regexp.MustCompile(`^(admission-control-config-file|advertise-address|anonymous-auth|` +
		`auth(entication|orization)-config|bind-address|client-ca-file|encryption-provider-config|` +
		`etcd-(cafile|certfile|keyfile|servers)|secure-port|service-cluster-ip-range|tls-(cert|private-key)-file)$`)
	controllerFlags = regexp.MustCompile(`^(allocate-node-cidrs|auth(entication|orization)-.*|bind-address|` +
		`client-ca-file|cloud-provider|cluster-(cidr|name|signing-.*)|config|kubeconfig|leader-elect|master|` +
		`node-cidr-mask-size.*|requestheader-.*|root-ca-file|secure-port|service-account-private-key-file|` +
		`service-cluster-ip-range|use-service-account-credentials)$`)
	etcdFlags = regexp.MustCompile(`^(.*-urls|.*-file|.*auto-tls|.*cert-auth|.*skip-client-san-verification|` +
		`(data|wal)-dir|discovery.*|force-new-cluster|initial-cluster.*|log-(format|outputs)|name|quota-backend-bytes|` +
		`strict-reconfig-check|unsafe-no-fsync)$`)
	// In these lists, each of these items would take away what keeps workers and tenants apart.
	unsafeItems = map[string][]string{
		"authorization-mode":        {"AlwaysAllow"},
		"disable-admission-plugins": {"NodeRestriction", "PodSecurity", "ServiceAccount", "ValidatingAdmissionPolicy"},
	}
)

func (a APIServer) check(at place) {
	flags := at.key("extraArgs")
	checkFlags(flags, a.ExtraArgs, apiServerFlags.MatchString)
	for _, flag := range sortedKeys(unsafeItems) {
		for item := range strings.SplitSeq(a.ExtraArgs[flag], ",") {
			if item = strings.TrimSpace(item); slices.Contains(unsafeItems[flag], item) {
				flags.key(flag).refuse(a.ExtraArgs[flag], "this would undo a safeguard of the cluster; remove "+item)
			}
		}
	}
	if len(a.AuditPolicy) == 0 {
		return
	}
	checkShape(at.key("auditPolicy"), auditFields, a.AuditPolicy)
	if a.AuditPolicy["rules"] == nil {
		at.key("auditPolicy").key("rules").refuse("", "give at least one, such as {level: Metadata}")
	}
	if path, isSet := a.ExtraArgs["audit-policy-file"]; isSet {
		flags.key("audit-policy-file").refuse(path, "this would take the place of auditPolicy; remove one of them")
	}
}

func checkFlags(at place, flags map[string]string, isOwned func(flag string) bool) {
	for _, flag := range sortedKeys(flags) {
		if !flagPattern.MatchString(flag) {
			at.key(flag).refuse(flag, "name the flag without its leading dashes, such as v")
		} else if isOwned(flag) {
			at.key(flag).refuse(flags[flag], "Lazuli depends on its own value for this flag; remove it")
		}
	}
}
