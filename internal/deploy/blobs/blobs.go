// Package blobs lets the deployer into a storage account, for which Pulumi's provider has no function. It signs in with
// the account's key, as the provider does.
package blobs

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

// A store whose firewall drops packets must not hold an update up for long.
var retries = policy.RetryOptions{MaxRetries: 4, TryTimeout: 10 * time.Second}

// Account takes an account, a container or a blob that does not exist for an empty one. So it does offline, and while
// the account's group is not known.
type Account struct {
	run *pulumi.Context
	url string
	// client is nil for an account that does not exist.
	client func() (*azblob.Client, error)
}

// Open calls nothing yet.
func Open(ctx *pulumi.Context, group, name string, opts ...pulumi.InvokeOption) Account {
	url := "https://" + name + ".blob.core.windows.net/"
	return Account{run: ctx, url: url, client: sync.OnceValues(func() (*azblob.Client, error) {
		if engine.IsOffline(ctx) || group == "" {
			return nil, nil
		}
		listed, err := storage.ListStorageAccountKeys(ctx,
			&storage.ListStorageAccountKeysArgs{ResourceGroupName: group, AccountName: name}, opts...)
		if exists, err := engine.Found(err); !exists && err == nil {
			return nil, nil
		}
		if err != nil || len(listed.Keys) == 0 {
			return nil, errors.Join(errors.New("the keys of storage account "+name+" cannot be listed"), err)
		}
		key, err := azblob.NewSharedKeyCredential(name, listed.Keys[0].Value)
		if err != nil {
			return nil, err
		}
		return azblob.NewClientWithSharedKeyCredential(url, key,
			&azblob.ClientOptions{ClientOptions: azcore.ClientOptions{Retry: retries}})
	})}
}

func (a Account) call(use func(context.Context, *azblob.Client) error) error {
	client, err := a.client()
	if client == nil {
		return err
	}
	// An inline program's context ends before the hooks on its deletions run.
	ctx := context.WithoutCancel(a.run.Context())
	if err := use(ctx, client); !bloberror.HasCode(err, bloberror.BlobNotFound, bloberror.ContainerNotFound) {
		return err
	}
	return nil
}

// URL is a blob's.
func (a Account) URL(container, name string) string { return a.url + container + "/" + name }

// Read returns a blob's content.
func (a Account) Read(container, name string) (content []byte, err error) {
	err = a.call(func(ctx context.Context, client *azblob.Client) error {
		response, err := client.DownloadStream(ctx, container, name, nil)
		if err != nil {
			return err
		}
		body := response.NewRetryReader(ctx, nil)
		defer body.Close()
		content, err = io.ReadAll(body)
		return err
	})
	return content, err
}

// List names the blobs that start with a prefix.
func (a Account) List(container, prefix string) (names []string, err error) {
	err = a.call(func(ctx context.Context, client *azblob.Client) error {
		for pages := client.NewListBlobsFlatPager(container, &azblob.ListBlobsFlatOptions{Prefix: &prefix}); pages.More(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, item := range page.Segment.BlobItems {
				names = append(names, *item.Name)
			}
		}
		return nil
	})
	return names, err
}

// Write makes or replaces a blob.
func (a Account) Write(container, name string, content []byte) error {
	return a.call(func(ctx context.Context, client *azblob.Client) error {
		_, err := client.UploadBuffer(ctx, container, name, content, nil)
		return err
	})
}

// Delete removes a blob.
func (a Account) Delete(container, name string) error {
	return a.call(func(ctx context.Context, client *azblob.Client) error {
		_, err := client.DeleteBlob(ctx, container, name, nil)
		return err
	})
}
