// Command backend uses a StateStore alone, as a versioned and protected home for other stacks' state.
package main

import (
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		group, err := resources.NewResourceGroup(ctx, "pulumi", nil)
		if err != nil {
			return err
		}
		store, err := components.NewStateStore(ctx, "pulumi", &components.StateStoreArgs{
			Placement: components.Placement{ResourceGroupName: group.Name, Location: group.Location},
		})
		if err != nil {
			return err
		}
		stacks, err := storage.NewBlobContainer(ctx, "stacks", &storage.BlobContainerArgs{
			ResourceGroupName: group.Name,
			AccountName:       store.AccountName,
		}, pulumi.Protect(true))
		if err != nil {
			return err
		}
		keys := storage.ListStorageAccountKeysOutput(ctx, storage.ListStorageAccountKeysOutputArgs{
			ResourceGroupName: group.Name,
			AccountName:       store.AccountName,
		})

		// AZURE_STORAGE_ACCOUNT=$account AZURE_STORAGE_KEY=$key pulumi login $url
		ctx.Export("url", pulumi.Sprintf("azblob://%s", stacks.Name))
		ctx.Export("account", store.AccountName)
		ctx.Export("key", pulumi.ToSecret(keys.Keys().Index(pulumi.Int(0)).Value()))
		return nil
	})
}
