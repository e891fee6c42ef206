package addons

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

const (
	snapshotGroup      = "snapshot.storage.k8s.io"
	snapshotController = "snapshot-controller"
)

// What the driver's snapshotter and provisioner do with snapshots.
var driversSnapshotRules = []rule{
	{snapshotGroup, []string{"volumesnapshotclasses"}, reading()},
	{snapshotGroup, []string{"volumesnapshots"}, reading("update")},
	{snapshotGroup, []string{"volumesnapshotcontents"}, reading("update", "patch")},
	{snapshotGroup, []string{"volumesnapshotcontents/status"}, []string{"update", "patch"}},
}

// newSnapshots registers all of snapshots but the driver's own part, and returns the definitions that this must wait
// for.
func newSnapshots(
	ctx *pulumi.Context, name string, args *AzureDiskArgs, parent pulumi.ResourceOption,
) ([]pulumi.Resource, error) {
	definitions, err := newSnapshotDefinitions(ctx, name, parent)
	if err != nil {
		return nil, err
	}
	defined := pulumi.Composite(parent, pulumi.DependsOn(definitions))
	parameters := args.classParameters()
	parameters["incremental"] = pulumi.String("true")
	_, err = apiextensions.NewCustomResource(ctx, name, &apiextensions.CustomResourceArgs{
		ApiVersion: pulumi.String(snapshotGroup + "/v1"),
		Kind:       pulumi.String("VolumeSnapshotClass"),
		Metadata: metav1.ObjectMetaArgs{
			Name: pulumi.String(defaultClass),
			Annotations: takingOver(pulumi.StringMap{
				"snapshot.storage.kubernetes.io/is-default-class": pulumi.String("true"),
			}),
		},
		OtherFields: kubernetes.UntypedArgs{
			"driver":         diskDriver,
			"deletionPolicy": "Delete",
			"parameters":     parameters,
		},
	}, defined)
	if err != nil {
		return nil, err
	}
	if err := newSnapshotUserRoles(ctx, name, parent); err != nil {
		return nil, err
	}
	return definitions, newSnapshotController(ctx, name+"-controller", args, defined)
}

// newSnapshotUserRoles lets whoever may view or edit a namespace's claims do the same with its snapshots.
func newSnapshotUserRoles(ctx *pulumi.Context, name string, parent pulumi.ResourceOption) error {
	snapshots := []string{"volumesnapshots"}
	if _, err := extendRole(ctx, name+"-view", "lazuli:snapshots:view", "view", rule{
		snapshotGroup, snapshots, reading(),
	}, parent); err != nil {
		return err
	}
	_, err := extendRole(ctx, name+"-edit", "lazuli:snapshots:edit", "edit", rule{
		snapshotGroup, snapshots, []string{"create", "update", "patch", "delete", "deletecollection"},
	}, parent)
	return err
}

func newSnapshotController(ctx *pulumi.Context, name string, args *AzureDiskArgs, options pulumi.ResourceOption) error {
	grants, err := newAccount(ctx, name, account{
		name: snapshotController,
		rules: []rule{
			{"", []string{"persistentvolumes"}, reading()},
			{"", []string{"persistentvolumeclaims"}, reading("update")},
			{"", []string{"events"}, []string{"create", "patch"}},
			{snapshotGroup, []string{"volumesnapshotclasses"}, reading()},
			{snapshotGroup, []string{"volumesnapshots"}, reading("update", "patch")},
			{snapshotGroup, []string{"volumesnapshotcontents"}, reading("create", "update", "patch", "delete")},
			{
				snapshotGroup,
				[]string{"volumesnapshots/status", "volumesnapshotcontents/status"},
				[]string{"update", "patch"},
			},
		},
		inNamespace: rbacv1.PolicyRuleArray{
			rule{"coordination.k8s.io", []string{"leases"}, []string{"create"}}.only(),
			rule{"coordination.k8s.io", []string{"leases"}, []string{"get", "update"}}.only(
				snapshotController + "-leader"),
		},
	}, options)
	if err != nil {
		return err
	}
	container := confined("controller", args.Versions.image(pins.SnapshotController), leaderElection)
	_, err = appsv1.NewDeployment(ctx, name, &appsv1.DeploymentArgs{
		Metadata: inSystemNamespace(snapshotController),
		Spec:     replicated(snapshotController, args.Standby, onMembers(snapshotController, azureAccess{}, container)),
	}, options, pulumi.DependsOn(grants))
	return err
}
