package spec

import "strings"

// Rotate has a number for each kind of key. Raising one replaces that key, and none can be lowered.
type Rotate struct {
	// Admin makes a new kubeconfig, and has every former one refused. It takes one update. Up to 200. Default: 0.
	Admin int `json:"admin" change:"restarts" since:"2"`
	// SecretsKey stores every Secret under a new key. It takes one update. Up to 200. Default: 0.
	SecretsKey int `json:"secretsKey" change:"restarts" since:"2"`
	// ServiceAccountKey signs tokens with a new key. It takes three updates. Up to 200. Default: 0.
	ServiceAccountKey int `json:"serviceAccountKey" change:"restarts" since:"2"`
	// CertificateAuthorities replaces the CAs of the cluster, etcd and the front proxy. It takes three updates, of which
	// two roll the pools. Up to 200. Default: 0.
	CertificateAuthorities int `json:"certificateAuthorities" change:"restarts,rolls" since:"2"`
}

func (r Rotate) check(at place) {
	// The stack keeps the keys of every number up to each of these.
	const highest = 200
	at.key("admin").between(r.Admin, 0, highest)
	at.key("secretsKey").between(r.SecretsKey, 0, highest)
	at.key("serviceAccountKey").between(r.ServiceAccountKey, 0, highest)
	at.key("certificateAuthorities").between(r.CertificateAuthorities, 0, highest)
}

func (r Rotate) checkFlags(root place, server APIServer) {
	for _, flag := range sortedKeys(server.ExtraArgs) {
		var remedy string
		switch {
		case r.Admin > 0 && strings.HasPrefix(flag, "authorization-"):
			remedy = "rotate.admin needs Lazuli's own authorizers; remove this, or retire the kubeconfig with " +
				"rotate.certificateAuthorities"
		case r.SecretsKey > 0 && (flag == "etcd-prefix" || flag == "etcd-servers-overrides"):
			remedy = "rotate.secretsKey must find the Secrets in etcd; remove one of them"
		case r.ServiceAccountKey > 0 && flag == "service-account-signing-key-file":
			remedy = "rotate.serviceAccountKey replaces only Lazuli's own key; remove one of them"
		default:
			continue
		}
		root.key("controlPlane").key("apiServer").key("extraArgs").key(flag).refuse(server.ExtraArgs[flag], remedy)
	}
}
