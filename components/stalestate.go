package components

import (
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/blobs"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

// The stack's state may be older than the cluster, as when an export has been imported. The provider refuses to create
// what exists, so what the state lacks is taken in here.

const diskType = "azure-native:compute:Disk"

// readStateOf reads the stack's if it has a cluster's first etcd disk. Any other state is not that cluster's, and may
// take in nothing.
func readStateOf(ctx *pulumi.Context, firstDisk pulumi.CustomResource, name string) (*engine.State, error) {
	_, exists, err := engine.Await[pulumi.ID](ctx, firstDisk.ID())
	if !exists || err != nil || engine.IsOffline(ctx) {
		return nil, err
	}
	state, err := engine.ReadState(ctx)
	if err != nil || !state.Has(diskType, name) {
		return nil, err
	}
	return &state, nil
}

// importIfLacking has Pulumi take in a resource that the state lacks, if findID gives its ID in Azure. One that the
// state has is never imported, since an ID in another letter case would have Pulumi delete it.
func (v *EtcdVolumes) importIfLacking(kind, name string, findID func() (string, error)) (pulumi.ResourceOption, error) {
	state, _ := v.readState() // Without it nothing is imported, and the provider's refusal names what is lacking.
	if state == nil || state.Has(kind, name) {
		return pulumi.Composite(), nil
	}
	id, err := findID()
	if exists, err := engine.Found(err); !exists {
		return pulumi.Composite(), err
	}
	return pulumi.Import(pulumi.ID(id)), nil
}

// newBlob registers one that takes the place of a blob of its name which the state lacks. An import would not do, since
// it reads no content.
func newBlob(ctx *pulumi.Context, name string, args *storage.BlobArgs, opts ...pulumi.ResourceOption) (*storage.Blob, error) {
	if !engine.IsLive(ctx) {
		return storage.NewBlob(ctx, name, args, opts...)
	}
	options, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return nil, err
	}
	hook, err := ctx.RegisterErrorHook("write the blob "+name+" again", func(failed *pulumi.ErrorHookArgs) (bool, error) {
		if len(failed.Errors) > 1 || !strings.Contains(failed.Errors[0], "cannot create already existing resource") {
			return false, nil
		}
		input := func(key resource.PropertyKey) string {
			value := failed.NewInputs[key]
			for value.IsSecret() {
				value = value.SecretValue().Element
			}
			return value.StringValue()
		}
		account := blobs.Open(ctx, input("resourceGroupName"), input("accountName"), pulumi.Parent(options.Parent))
		state, err := engine.ReadState(ctx)
		if err != nil || state.HasBlob(account.URL(input("containerName"), input("blobName"))) {
			return false, err
		}
		return true, account.Delete(input("containerName"), input("blobName"))
	})
	if err != nil {
		return nil, err
	}
	hooks := pulumi.ResourceHooks(&pulumi.ResourceHookBinding{OnError: []*pulumi.ErrorHook{hook}})
	return storage.NewBlob(ctx, name, args, append([]pulumi.ResourceOption{hooks}, opts...)...)
}
