package spec

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// ValidateControlPlane checks that the flags of a resolved control plane and its etcd fit these settings.
func (c Common) ValidateControlPlane(plane ControlPlane, etcd Etcd) error {
	_, err := resolved(c, "", func(c *Common, at place) { c.checkControlPlane(at, plane, etcd) })
	return err
}

func (c Common) checkControlPlane(root place, plane ControlPlane, etcd Etcd) {
	c.WorkloadIdentity.checkFlags(root, plane.APIServer)
	c.Rotate.checkFlags(root, plane.APIServer)
	kubernetes, _ := version.Parse(c.KubernetesVersion)
	if kubernetes.Minor < pins.OldestMinor || kubernetes.Minor > pins.NewestMinor {
		return // That has been refused.
	}
	check := func(block place, program known.Kind, flags map[string]string) {
		for _, name := range sortedKeys(flags) {
			at := block.key("extraArgs").key(name)
			if slices.ContainsFunc(*at.problems, func(found Problem) bool { return found.Path == at.path }) {
				continue
			}
			if remedy := (flag{program, name, flags[name]}).remedy(kubernetes.Minor, c); remedy != "" {
				at.refuse(flags[name], remedy)
			}
		}
	}
	at := root.key("controlPlane")
	check(at.key("apiServer"), known.APIServer, plane.APIServer.ExtraArgs)
	check(at.key("controllerManager"), known.ControllerManager, plane.ControllerManager.ExtraArgs)
	check(at.key("scheduler"), known.Scheduler, plane.Scheduler.ExtraArgs)
	check(root.key("etcd"), known.Etcd, etcd.ExtraArgs)
}

type flag struct {
	program     known.Kind
	name, value string
}

var (
	fileFlags = regexp.MustCompile(`-(file|config|certfile|keyfile|cafile|certificate-authority|client-certificate|` +
		`client-key|filepath-hostpath|filepath-nfs|manifest|cert-key)$`)
	// The control plane's containers see no other files. Only an image of the user's own can add to the CAs' folders.
	presentFiles = regexp.MustCompile(`^(` + layout.PKIDir + `/(sa\.(key|pub)|(ca|front-proxy-ca|front-proxy-client|` +
		`apiserver|apiserver-kubelet-client)\.(crt|key))|` +
		`(/etc/ssl/certs|(/etc|/usr/share|/usr/local/share)/ca-certificates)/.+)$`)
	listsOfNames = map[string]known.Kind{
		"authorization-mode":        known.Authorizers,
		"disable-admission-plugins": known.AdmissionPlugins,
		"enable-admission-plugins":  known.AdmissionPlugins,
		"feature-gates":             known.FeatureGates,
	}
)

// remedy is empty for a flag that its program can start with.
func (f flag) remedy(minor int, c Common) string {
	if names := f.program.In(minor); !slices.Contains(names, f.name) {
		return fmt.Sprintf("with Kubernetes 1.%d, %s has no such flag; remove it", minor, f.program) +
			known.Suggestion(f.name, names)
	}
	switch {
	case strings.HasPrefix(f.name, "oidc-") && len(c.API.Authentication.JWT) > 0:
		return "the API server refuses this beside api.authentication.jwt; list the issuer there, and remove this"
	case f.name == "audit-policy-file" && !presentFiles.MatchString(path.Clean(f.value)):
		return "no setting can put this file on the control plane; give the policy itself in controlPlane.apiServer.auditPolicy"
	case fileFlags.MatchString(f.name) && f.name != "runtime-config" && f.value != "" &&
		!presentFiles.MatchString(path.Clean(f.value)):
		return "no setting can put this file on the control plane; remove this"
	}
	kind, isList := listsOfNames[f.name]
	if !isList || f.program == known.Etcd {
		return ""
	}
	for item := range strings.SplitSeq(f.value, ",") {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(item), "kube:"), "=")
		if names := kind.In(minor); name != "" && !slices.Contains(names, name) {
			return fmt.Sprintf("%s is not among the %s of Kubernetes 1.%d; remove it", name, kind, minor) +
				known.Suggestion(name, names)
		}
	}
	return ""
}
