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

// reading lists the verbs that read, and these.
func reading(more ...string) []string { return append([]string{"get", "list", "watch"}, more...) }

// only limits a rule to the objects with these names, if there are any.
func (r rule) only(names ...string) rbacv1.PolicyRuleArgs {
	args := rbacv1.PolicyRuleArgs{
		ApiGroups: pulumi.ToStringArray([]string{r.group}),
		Resources: pulumi.ToStringArray(r.resources),
		Verbs:     pulumi.ToStringArray(r.verbs),
	}
	if len(names) > 0 {
		args.ResourceNames = pulumi.ToStringArray(names)
	}
	return args
}

func policy(rules ...rule) (list rbacv1.PolicyRuleArray) {
	for _, allowed := range rules {
		list = append(list, allowed.only())
	}
	return list
}

// account is an add-on's service account, and what it may do across the cluster and in its own namespace.
type account struct {
	name        string
	rules       []rule
	inNamespace rbacv1.PolicyRuleArray
}

// newAccount returns what the add-on's pods must wait for.
func newAccount(ctx *pulumi.Context, name string, a account, parent pulumi.ResourceOption) ([]pulumi.Resource, error) {
	created, err := corev1.NewServiceAccount(ctx, name, &corev1.ServiceAccountArgs{
		Metadata: inSystemNamespace(a.name),
	}, parent)
	if err != nil {
		return nil, err
	}
	role, err := rbacv1.NewClusterRole(ctx, name, &rbacv1.ClusterRoleArgs{
		Metadata: named("lazuli:" + a.name),
		Rules:    policy(a.rules...),
	}, parent)
	if err != nil {
		return nil, err
	}
	binding, err := a.bindClusterRole(ctx, name, "lazuli:"+a.name, "lazuli:"+a.name, parent)
	grants := []pulumi.Resource{created, role, binding}
	if err != nil || len(a.inNamespace) == 0 {
		return grants, err
	}
	local, err := rbacv1.NewRole(ctx, name, &rbacv1.RoleArgs{
		Metadata: inSystemNamespace("lazuli:" + a.name),
		Rules:    a.inNamespace,
	}, parent)
	if err != nil {
		return nil, err
	}
	localBinding, err := rbacv1.NewRoleBinding(ctx, name+"-local", &rbacv1.RoleBindingArgs{
		Metadata: inSystemNamespace("lazuli:" + a.name + ":local"),
		Subjects: a.subjects(),
		RoleRef:  roleRef("Role", "lazuli:"+a.name),
	}, parent)
	return append(grants, local, localBinding), err
}

// letExtendAPI lets an aggregated API server leave authentication and authorization to the main one.
func (a account) letExtendAPI(ctx *pulumi.Context, name string, parent pulumi.ResourceOption) ([]pulumi.Resource, error) {
	delegator, err := a.bindClusterRole(ctx, name+"-delegator", "lazuli:"+a.name+":delegator", "system:auth-delegator",
		parent)
	if err != nil {
		return nil, err
	}
	reader, err := rbacv1.NewRoleBinding(ctx, name, &rbacv1.RoleBindingArgs{
		Metadata: inSystemNamespace("lazuli:" + a.name),
		Subjects: a.subjects(),
		RoleRef:  roleRef("Role", "extension-apiserver-authentication-reader"),
	}, parent)
	return []pulumi.Resource{delegator, reader}, err
}

func (a account) bindClusterRole(
	ctx *pulumi.Context, name, binding, role string, parent pulumi.ResourceOption,
) (pulumi.Resource, error) {
	return rbacv1.NewClusterRoleBinding(ctx, name, &rbacv1.ClusterRoleBindingArgs{
		Metadata: named(binding),
		Subjects: a.subjects(),
		RoleRef:  roleRef("ClusterRole", role),
	}, parent)
}

func (a account) subjects() rbacv1.SubjectArray {
	return rbacv1.SubjectArray{rbacv1.SubjectArgs{
		Kind:      pulumi.String("ServiceAccount"),
		Name:      pulumi.String(a.name),
		Namespace: pulumi.String(systemNamespace),
	}}
}

func roleRef(kind, name string) rbacv1.RoleRefArgs {
	return rbacv1.RoleRefArgs{
		ApiGroup: pulumi.String("rbac.authorization.k8s.io"),
		Kind:     pulumi.String(kind),
		Name:     pulumi.String(name),
	}
}

// extendRole adds to a built-in role: view, which edit has too, or edit, which admin has too.
func extendRole(
	ctx *pulumi.Context, name, role, builtIn string, allowed rule, parent pulumi.ResourceOption,
) (pulumi.Resource, error) {
	metadata := named(role)
	metadata.Labels = pulumi.StringMap{"rbac.authorization.k8s.io/aggregate-to-" + builtIn: pulumi.String("true")}
	return rbacv1.NewClusterRole(ctx, name, &rbacv1.ClusterRoleArgs{Metadata: metadata, Rules: policy(allowed)}, parent)
}
