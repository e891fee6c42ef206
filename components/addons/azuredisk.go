package addons

import (
	"errors"
	"slices"
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	storagev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/storage/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// AzureDiskArgs configures an [AzureDisk].
type AzureDiskArgs struct {
	// ResourceGroupName is required, and is the volumes' group of a control plane with Volumes set.
	ResourceGroupName pulumi.StringInput
	// DiskEncryptionSetID is the control plane's.
	DiskEncryptionSetID pulumi.StringInput
	// Tags go on the disks and snapshots that the default classes make from now on.
	Tags spec.Tags
	// CloudConfig is the control plane's.
	CloudConfig spec.CloudConfig
	// Proxy is the control plane's.
	Proxy spec.Proxy
	// TrustedCAs are the control plane's.
	TrustedCAs []string
	// Snapshots adds the snapshot API, its controller and the default class azure-disk. The control plane must have
	// Snapshots set too.
	Snapshots bool
	// Standby runs each controller on a second member, so that volumes move at once when a zone fails. The control
	// plane must have more than one.
	Standby bool
	// Versions are the control plane's AddonVersions.
	Versions Versions
}

// AzureDisk is Azure's CSI driver for disks, and the default storage class azure-disk. Its controller runs on the
// members and signs in as they do. Its part on the workers has no access to Azure.
type AzureDisk struct{ pulumi.ResourceState }

const (
	diskDriver     = "disk.csi.azure.com"
	diskController = "azure-disk-controller"
	diskNode       = "azure-disk-node"
	defaultClass   = "azure-disk"
	socketDir      = "/csi"
	socket         = socketDir + "/csi.sock"
)

var leaderElection = []string{"--leader-election", "--leader-election-namespace=" + systemNamespace}

// NewAzureDisk registers an [AzureDisk].
func NewAzureDisk(
	ctx *pulumi.Context, name string, args *AzureDiskArgs, opts ...pulumi.ResourceOption,
) (*AzureDisk, error) {
	if args == nil || args.ResourceGroupName == nil {
		return nil, spec.Problems{{Path: "ResourceGroupName", Remedy: "this argument is required"}}
	}
	if err := args.Tags.Validate(); err != nil {
		return nil, err
	}
	component := &AzureDisk{}
	finish, err := register(ctx, "AzureDisk", name, component, opts)
	if err != nil {
		return nil, err
	}
	if _, leftOut := tagParameters(args.Tags); len(leftOut) > 0 {
		err := ctx.Log.Warn("volumes do not get the tags "+strings.Join(leftOut, ", ")+
			", since the disk driver takes no name with =", &pulumi.LogArgs{Resource: component})
		if err != nil {
			return nil, err
		}
	}
	parent := pulumi.Parent(component)
	var definitions []pulumi.Resource
	var snapshotsErr error
	if args.Snapshots {
		definitions, snapshotsErr = newSnapshots(ctx, name+"-snapshots", args, parent)
	}
	_, err = storagev1.NewCSIDriver(ctx, name, &storagev1.CSIDriverArgs{
		Metadata: named(diskDriver),
		Spec:     storagev1.CSIDriverSpecArgs{AttachRequired: pulumi.Bool(true), FsGroupPolicy: pulumi.String("File")},
	}, parent)
	err = errors.Join(err, snapshotsErr, newStorageClass(ctx, name, args, parent),
		newDiskController(ctx, name+"-controller", args, definitions, parent),
		newDiskNodes(ctx, name+"-node", args.Versions, parent))
	if err != nil {
		return nil, err
	}
	return component, finish()
}

// classParameters are those that the storage class and the snapshot class share.
func (args *AzureDiskArgs) classParameters() pulumi.StringMap {
	tags, _ := tagParameters(args.Tags)
	parameters := pulumi.ToStringMap(tags)
	// The machines' group, which is the driver's default, goes with them.
	parameters["resourceGroup"], parameters["networkAccessPolicy"] = args.ResourceGroupName, pulumi.String("DenyAll")
	return parameters
}

func newStorageClass(ctx *pulumi.Context, name string, args *AzureDiskArgs, parent pulumi.ResourceOption) error {
	parameters := args.classParameters()
	parameters["skuName"] = pulumi.String("StandardSSD_LRS") // Every size takes it.
	if args.DiskEncryptionSetID != nil {
		parameters["diskEncryptionSetID"] = args.DiskEncryptionSetID
	}
	_, err := storagev1.NewStorageClass(ctx, name, &storagev1.StorageClassArgs{
		Metadata: metav1.ObjectMetaArgs{
			Name: pulumi.String(defaultClass),
			Annotations: takingOver(pulumi.StringMap{
				"storageclass.kubernetes.io/is-default-class": pulumi.String("true"),
			}),
		},
		Provisioner:          pulumi.String(diskDriver),
		Parameters:           parameters,
		AllowVolumeExpansion: pulumi.Bool(true),
		// A disk is in one zone, which must be its pod's.
		VolumeBindingMode: pulumi.String("WaitForFirstConsumer"),
		// Kubernetes refuses an update of the parameters. Volumes outlast their class.
	}, parent, pulumi.ReplaceOnChanges([]string{"parameters"}), pulumi.DeleteBeforeReplace(true))
	return err
}

func newDiskController(
	ctx *pulumi.Context, name string, args *AzureDiskArgs, definitions []pulumi.Resource, parent pulumi.ResourceOption,
) error {
	rights := account{
		name: diskController,
		rules: []rule{
			{"", []string{"persistentvolumes"}, reading("create", "update", "patch", "delete")},
			{"", []string{"persistentvolumeclaims"}, reading("update", "patch")},
			{"", []string{"persistentvolumeclaims/status"}, []string{"update", "patch"}},
			{"", []string{"nodes", "pods"}, reading()},
			{"", []string{"events"}, reading("create", "update", "patch")},
			{"storage.k8s.io", []string{"storageclasses", "csinodes", "volumeattributesclasses"}, reading()},
			{"storage.k8s.io", []string{"volumeattachments"}, reading("update", "patch")},
			{"storage.k8s.io", []string{"volumeattachments/status"}, []string{"update", "patch"}},
		},
		inNamespace: policy(rule{
			"coordination.k8s.io", []string{"leases"}, reading("create", "update", "patch", "delete"),
		}),
	}
	if args.Snapshots {
		rights.rules = append(rights.rules, driversSnapshotRules...)
	}
	grants, err := newAccount(ctx, name, rights, parent)
	if err != nil {
		return err
	}
	shared := corev1.VolumeMountArgs{Name: pulumi.String("socket"), MountPath: pulumi.String(socketDir)}
	sidecar := func(name, part string, flags ...string) corev1.ContainerArgs {
		container := confined(name, args.Versions.image(part),
			slices.Concat(flags, []string{"--csi-address=" + socket}, leaderElection))
		container.VolumeMounts = corev1.VolumeMountArray{shared}
		return container
	}
	driver := confined("driver", args.Versions.image(pins.DiskDriver), []string{
		"--endpoint=unix://" + socket, "--allow-empty-cloud-config=false", "--cloud-config-secret-name=",
	})
	containers := []corev1.ContainerInput{
		signedIn(driver, shared),
		sidecar("provisioner", pins.Provisioner, "--timeout=60s", "--strict-topology", "--extra-create-metadata"),
		// Azure may take minutes over an attachment.
		sidecar("attacher", pins.Attacher, "--timeout=20m", "--worker-threads=500"),
		sidecar("resizer", pins.Resizer, "--timeout=4m", "--handle-volume-inuse-error=false"),
	}
	if args.Snapshots {
		containers = append(containers,
			sidecar("snapshotter", pins.Snapshotter, "--timeout=20m", "--extra-create-metadata"))
	}
	pod := onMembers(diskController, azureAccess{args.CloudConfig, args.Proxy, args.TrustedCAs}, containers...)
	_, err = appsv1.NewDeployment(ctx, name, &appsv1.DeploymentArgs{
		Metadata: inSystemNamespace(diskController),
		Spec:     replicated(diskController, args.Standby, pod),
	}, parent, pulumi.DependsOn(append(grants, definitions...)))
	return err
}
