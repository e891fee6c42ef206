package azure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Errors of a [Store].
var (
	ErrNoBlob  = errors.New("no such blob")
	ErrChanged = errors.New("another machine changed the blob first")
)

// Store reads and writes the state store's blobs.
type Store struct{ Credential azcore.TokenCredential }

// Read returns a blob and the ETag that [Store.Write] needs to replace it.
func (s Store) Read(ctx context.Context, url string) (content []byte, etag string, err error) {
	response, err := s.download(ctx, url)
	if err != nil {
		return nil, "", err
	}
	body := response.NewRetryReader(ctx, nil)
	defer body.Close()
	content, err = io.ReadAll(body)
	return content, string(*response.ETag), err
}

// Write replaces the blob if it still has that ETag or, given none, creates it if it is absent.
func (s Store) Write(ctx context.Context, url string, content []byte, etag string) error {
	client, err := s.writer(url)
	if err != nil {
		return err
	}
	_, err = client.UploadBuffer(ctx, content, &blockblob.UploadBufferOptions{AccessConditions: ifUnchanged(etag)})
	if bloberror.HasCode(err, bloberror.ConditionNotMet, bloberror.BlobAlreadyExists) {
		return fmt.Errorf("%s: %w", url, ErrChanged)
	}
	return err
}

// Reader is the part of a [Store] that [Fetch] needs.
type Reader interface {
	Read(ctx context.Context, url string) (content []byte, etag string, err error)
}

// Fetch reads a document and checks it against the hash that it is named by.
func Fetch[D nodeconfig.Document](ctx context.Context, store Reader, url string) (D, error) {
	var none D
	content, _, err := store.Read(ctx, url)
	if err != nil {
		return none, err
	}
	if path.Base(url) != nodeconfig.FileName(content) {
		return none, fmt.Errorf("%s was changed after it was written; restore its first version", url)
	}
	return nodeconfig.Decode[D](content)
}

// Metadata reads a container's metadata, with its keys in lower case.
func (s Store) Metadata(ctx context.Context, containerURL string) (map[string]string, error) {
	client, err := s.container(containerURL)
	if err != nil {
		return nil, err
	}
	response, err := client.GetProperties(ctx, nil)
	return lowerKeys(response.Metadata), err
}

func lowerKeys(given map[string]*string) map[string]string {
	metadata := map[string]string{}
	for key, text := range given {
		metadata[strings.ToLower(key)] = value(text)
	}
	return metadata
}

// SetMetadata replaces a container's metadata. Azure takes no ETag here, so the last writer wins.
func (s Store) SetMetadata(ctx context.Context, containerURL string, metadata map[string]string) error {
	client, err := s.container(containerURL)
	if err == nil {
		_, err = client.SetMetadata(ctx, &container.SetMetadataOptions{Metadata: pointers(metadata)})
	}
	return err
}

func (s Store) container(url string) (*container.Client, error) {
	return container.NewClient(url, s.Credential, &container.ClientOptions{
		ClientOptions: clientOptions("Storage Blob Data Contributor"),
	})
}

func (s Store) download(ctx context.Context, url string) (response blob.DownloadStreamResponse, err error) {
	client, err := blob.NewClient(url, s.Credential, &blob.ClientOptions{
		ClientOptions: clientOptions("Storage Blob Data Reader"),
	})
	if err == nil {
		response, err = client.DownloadStream(ctx, nil)
	}
	if bloberror.HasCode(err, bloberror.BlobNotFound) {
		err = fmt.Errorf("%s: %w", url, ErrNoBlob)
	}
	return response, err
}

func (s Store) writer(url string) (*blockblob.Client, error) {
	return blockblob.NewClient(url, s.Credential, &blockblob.ClientOptions{
		ClientOptions: clientOptions("Storage Blob Data Contributor"),
	})
}

func ifUnchanged(etag string) *blob.AccessConditions {
	condition := &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(etag))}
	if etag == "" {
		condition = &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}
	}
	return &blob.AccessConditions{ModifiedAccessConditions: condition}
}
