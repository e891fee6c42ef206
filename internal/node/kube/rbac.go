package kube

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyrbacv1 "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"
)

// CloudControllerUser is the name in the cloud controller's certificate.
const CloudControllerUser = "lazuli:cloud-controller-manager"

const proxy, kubeletRenewal, kubeletAPI = "lazuli:kube-proxy", "lazuli:kubelet-renewal", "lazuli:kubelet-api"

const enforcerReader, peersReader = "lazuli:network-policy-reader", "lazuli:peers-reader"

// AccessObjects are those that [GrantAccess] makes.
func AccessObjects() []Ref {
	return []Ref{
		ClusterRole.Named(CloudControllerUser), ClusterRoleBinding.Named(CloudControllerUser),
		RoleBinding.Named(CloudControllerUser), ClusterRole.Named(proxy), ClusterRoleBinding.Named(proxy),
		ClusterRoleBinding.Named(kubeletRenewal), ClusterRoleBinding.Named(kubeletAPI),
		ClusterRole.Named(enforcerReader), ClusterRoleBinding.Named(enforcerReader),
		ClusterRole.Named(peersReader), publicRoleBinding.Named(peersReader),
	}
}

// GrantAccess gives the cloud controller, the kubelets and the API server what they need of each other.
func GrantAccess(ctx context.Context, client kubernetes.Interface) error {
	rule := func(group string, resources []string, verbs ...string) *applyrbacv1.PolicyRuleApplyConfiguration {
		return applyrbacv1.PolicyRule().WithAPIGroups(group).WithResources(resources...).WithVerbs(verbs...)
	}
	role := applyrbacv1.ClusterRole(CloudControllerUser).WithRules(
		rule("", []string{"nodes"}, "get", "list", "watch", "patch", "update", "delete"),
		rule("", []string{"services"}, "get", "list", "watch", "patch", "update"),
		rule("", []string{"nodes/status", "services/status"}, "patch", "update"),
		rule("", []string{"events"}, "create", "patch", "update"),
		rule("discovery.k8s.io", []string{"endpointslices"}, "get", "list", "watch"),
		rule("coordination.k8s.io", []string{"leases"}, "get", "create", "update"),
	)
	// On Windows kube-proxy signs in as the kubelet. On Linux its pod's token lets a worker read these anyway.
	proxyRole := applyrbacv1.ClusterRole(proxy).WithRules(
		rule("discovery.k8s.io", []string{"endpointslices"}, "list", "watch"), rule("networking.k8s.io",
			[]string{"servicecidrs"}, "list", "watch"))
	// A node asks whether its pods must wait for their policies.
	readerRole := applyrbacv1.ClusterRole(enforcerReader).WithRules(
		rule("apps", []string{"daemonsets"}, "get").WithResourceNames(PolicyEnforcer))
	// A kubelet may not list Nodes, so it learns of its peers in kube-public.
	peersRole := applyrbacv1.ClusterRole(peersReader).WithRules(rule("", []string{"configmaps"}, "list", "watch"))
	for _, role := range []*applyrbacv1.ClusterRoleApplyConfiguration{role, proxyRole, readerRole, peersRole} {
		if _, err := client.RbacV1().ClusterRoles().Apply(ctx, role, Owned); err != nil {
			return err
		}
	}

	for _, binding := range []struct{ name, role, kind, subject string }{
		{CloudControllerUser, CloudControllerUser, rbacv1.UserKind, CloudControllerUser},
		{
			kubeletRenewal, "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient",
			rbacv1.GroupKind, "system:nodes",
		},
		{proxy, proxy, rbacv1.GroupKind, "system:nodes"},
		{enforcerReader, enforcerReader, rbacv1.GroupKind, "system:nodes"},
		{kubeletAPI, "system:kubelet-api-admin", rbacv1.UserKind, "kube-apiserver-kubelet-client"},
	} {
		_, err := client.RbacV1().ClusterRoleBindings().Apply(ctx, applyrbacv1.ClusterRoleBinding(binding.name).
			WithRoleRef(roleRef("ClusterRole", binding.role)).WithSubjects(subject(binding.kind, binding.subject)), Owned)
		if err != nil {
			return err
		}
	}
	_, err := client.RbacV1().RoleBindings(metav1.NamespacePublic).Apply(ctx,
		applyrbacv1.RoleBinding(peersReader, metav1.NamespacePublic).WithRoleRef(roleRef("ClusterRole", peersReader)).
			WithSubjects(subject(rbacv1.GroupKind, "system:nodes")), Owned)
	if err != nil {
		return err
	}
	// The controller's health endpoint reads the cluster's CAs before it starts.
	_, err = client.RbacV1().RoleBindings(metav1.NamespaceSystem).Apply(ctx,
		applyrbacv1.RoleBinding(CloudControllerUser, metav1.NamespaceSystem).
			WithRoleRef(roleRef("Role",
				"extension-apiserver-authentication-reader")).WithSubjects(subject(rbacv1.UserKind,
			CloudControllerUser)), Owned)
	return err
}

func roleRef(kind, name string) *applyrbacv1.RoleRefApplyConfiguration {
	return applyrbacv1.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind(kind).WithName(name)
}

func subject(kind, name string) *applyrbacv1.SubjectApplyConfiguration {
	return applyrbacv1.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(kind).WithName(name)
}
