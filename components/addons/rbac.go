package addons

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type rule struct {
	group            string
	resources, verbs []string
}

func policy(rules ...rule) (list rbacv1.PolicyRuleArray) {
	for _, allowed := range rules {
		list = append(list, rbacv1.PolicyRuleArgs{
			ApiGroups: pulumi.ToStringArray([]string{allowed.group}), Resources: pulumi.ToStringArray(allowed.resources), Verbs: pulumi.ToStringArray(allowed.verbs),
		})
	}
	return list
}

// account is an add-on's service account and what it may do across the cluster.
type account struct {
	name  string
	rules []rule
}

// newAccount returns what the add-on's pods must wait for.
func newAccount(ctx *pulumi.Context, name string, a account, parent pulumi.ResourceOption) ([]pulumi.Resource, error) {
	created, err := corev1.NewServiceAccount(ctx, name, &corev1.ServiceAccountArgs{Metadata: inSystemNamespace(a.name)}, parent)
	if err != nil {
		return nil, err
	}
	role, err := rbacv1.NewClusterRole(ctx, name, &rbacv1.ClusterRoleArgs{
		Metadata: named("lazuli:" + a.name), Rules: policy(a.rules...),
	}, parent)
	if err != nil {
		return nil, err
	}
	binding, err := a.bindClusterRole(ctx, name, "lazuli:"+a.name, "lazuli:"+a.name, parent)
	return []pulumi.Resource{created, role, binding}, err
}

// letExtendAPI lets an aggregated API server leave authentication and authorization to the main one.
func (a account) letExtendAPI(ctx *pulumi.Context, name string, parent pulumi.ResourceOption) ([]pulumi.Resource, error) {
	delegator, err := a.bindClusterRole(ctx, name+"-delegator", "lazuli:"+a.name+":delegator", "system:auth-delegator", parent)
	if err != nil {
		return nil, err
	}
	reader, err := rbacv1.NewRoleBinding(ctx, name, &rbacv1.RoleBindingArgs{
		Metadata: inSystemNamespace("lazuli:" + a.name), Subjects: a.subjects(), RoleRef: roleRef("Role", "extension-apiserver-authentication-reader"),
	}, parent)
	return []pulumi.Resource{delegator, reader}, err
}

func (a account) bindClusterRole(ctx *pulumi.Context, name, binding, role string, parent pulumi.ResourceOption) (pulumi.Resource, error) {
	return rbacv1.NewClusterRoleBinding(ctx, name, &rbacv1.ClusterRoleBindingArgs{
		Metadata: named(binding), Subjects: a.subjects(), RoleRef: roleRef("ClusterRole", role),
	}, parent)
}

func (a account) subjects() rbacv1.SubjectArray {
	return rbacv1.SubjectArray{rbacv1.SubjectArgs{Kind: pulumi.String("ServiceAccount"), Name: pulumi.String(a.name), Namespace: pulumi.String(systemNamespace)}}
}

func roleRef(kind, name string) rbacv1.RoleRefArgs {
	return rbacv1.RoleRefArgs{ApiGroup: pulumi.String("rbac.authorization.k8s.io"), Kind: pulumi.String(kind), Name: pulumi.String(name)}
}

// newViewerRole extends the built-in view role, and so edit and admin.
func newViewerRole(ctx *pulumi.Context, name, role string, allowed rule, parent pulumi.ResourceOption) (pulumi.Resource, error) {
	metadata := named(role)
	metadata.Labels = pulumi.StringMap{"rbac.authorization.k8s.io/aggregate-to-view": pulumi.String("true")}
	return rbacv1.NewClusterRole(ctx, name, &rbacv1.ClusterRoleArgs{Metadata: metadata, Rules: policy(allowed)}, parent)
}
