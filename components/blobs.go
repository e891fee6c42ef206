package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// blobContainer is one of a state store's, which may be in another stack.
type blobContainer struct{ group, account, name pulumi.StringInput }

func (s *StateStore) in(container *storage.BlobContainer) blobContainer {
	return blobContainer{s.group, s.AccountName, container.Name}
}

func (c blobContainer) blobArgs(name pulumi.StringInput, source pulumi.AssetOrArchiveInput) *storage.BlobArgs {
	return &storage.BlobArgs{
		ResourceGroupName: c.group,
		AccountName:       c.account,
		ContainerName:     c.name,
		BlobName:          name,
		Source:            source,
	}
}

// putDocument stores an encoded document under its hash. A secret one stays secret in the state.
func (c blobContainer) putDocument(
	ctx *pulumi.Context, name string, content pulumi.StringOutput, opts ...pulumi.ResourceOption,
) (*storage.Blob, error) {
	return newBlob(ctx, name, c.documentArgs(content), opts...)
}

func (c blobContainer) documentArgs(content pulumi.StringOutput) *storage.BlobArgs {
	fileName := mapString(content, func(content string) (string, error) {
		return nodeconfig.FileName([]byte(content)), nil
	})
	asset := content.ApplyT(pulumi.NewStringAsset).(pulumi.AssetOutput)
	args := c.blobArgs(pulumi.Unsecret(fileName).(pulumi.StringOutput), asset)
	args.ContentType = pulumi.String("application/json")
	return args
}

func encode[D nodeconfig.Document](document D) (string, error) {
	content, err := nodeconfig.Encode(document)
	return string(content), err
}
