package azure

import (
	"context"
	"io"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// List names a container's blobs.
func (s Store) List(ctx context.Context, containerURL string) (names []string, err error) {
	client, err := s.container(containerURL)
	if err != nil {
		return nil, err
	}
	err = eachPage(ctx, client.NewListBlobsFlatPager(nil), func(page container.ListBlobsFlatResponse) {
		for _, item := range page.Segment.BlobItems {
			names = append(names, value(item.Name))
		}
	})
	return names, err
}

// Upload stores a whole file, of any size, as a new blob.
func (s Store) Upload(ctx context.Context, url string, content *os.File, metadata map[string]string) error {
	client, err := s.writer(url)
	if err != nil {
		return err
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	// In blocks, each of which has its own time limit and retries.
	_, err = client.UploadStream(ctx, content, &blockblob.UploadStreamOptions{
		BlockSize:        8 << 20,
		Metadata:         pointers(metadata),
		AccessConditions: ifUnchanged(""),
	})
	return err
}

// Open streams a blob of any size.
func (s Store) Open(ctx context.Context, url string) (content io.ReadCloser, metadata map[string]string, err error) {
	response, err := s.download(ctx, url)
	if err != nil {
		return nil, nil, err
	}
	return response.NewRetryReader(ctx, nil), lowerKeys(response.Metadata), nil
}

// Delete takes a blob's absence for success.
func (s Store) Delete(ctx context.Context, url string) error {
	client, err := s.writer(url)
	if err == nil {
		_, err = client.Delete(ctx, nil)
	}
	if bloberror.HasCode(err, bloberror.BlobNotFound) {
		return nil
	}
	return err
}
