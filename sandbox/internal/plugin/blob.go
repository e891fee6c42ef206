package plugin

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
)

// blobClient lists the account's keys for every operation, as the real provider does.
func (m Management) blobClient(ctx context.Context, id string) (_ *blockblob.Client, name string, _ error) {
	accountID, rest, _ := strings.Cut(id, "/blobServices/default/containers/")
	container, name, _ := strings.Cut(rest, "/blobs/")
	listed, _, err := m.Call(ctx, http.MethodPost, accountID+"/listKeys?api-version=2022-09-01", nil)
	if err != nil {
		//nolint:errorlint // As with the real provider, a blob whose account is gone does not count as gone.
		return nil, name, fmt.Errorf("getting storage account keys: %v", err)
	}
	account := accountID[strings.LastIndex(accountID, "/")+1:]
	credential, err := blob.NewSharedKeyCredential(account, listed["keys"].([]any)[0].(object)["value"].(string))
	if err != nil {
		return nil, name, err
	}
	client, err := blockblob.NewClientWithSharedKeyCredential(fmt.Sprintf("https://%s%s/%s/%s", account,
		cloud.BlobDomain, container, name),
		credential, &blockblob.ClientOptions{ClientOptions: m.options})
	return client, name, err
}

// readBlob reads properties, never content.
func (m Management) readBlob(ctx context.Context, id string) (object, error) {
	client, name, err := m.blobClient(ctx, id)
	if err != nil {
		return nil, err
	}
	found, err := client.GetProperties(ctx, nil)
	if err != nil {
		return nil, describe(err)
	}
	// As with the real provider, the keys come back as Go spells headers: pool as Pool.
	metadata := object{}
	for key, value := range found.Metadata {
		metadata[http.CanonicalHeaderKey(key)] = *value
	}
	return object{
		"name":        name,
		"url":         client.URL(),
		"type":        "Block",
		"metadata":    metadata,
		"contentType": *found.ContentType,
		"contentMd5":  base64.StdEncoding.EncodeToString(found.ContentMD5),
	}, nil
}

func (m Management) writeBlob(ctx context.Context, id string, inputs resource.PropertyMap) (object, error) {
	client, _, err := m.blobClient(ctx, id)
	if err != nil {
		return nil, err
	}
	var content []byte
	if source := inputs["source"]; source.IsAsset() {
		if content, err = source.AssetValue().Bytes(); err != nil {
			return nil, err
		}
	}
	sum := md5.Sum(content)
	options := &blockblob.UploadBufferOptions{
		HTTPHeaders: &blob.HTTPHeaders{BlobContentMD5: sum[:]},
		Metadata:    map[string]*string{},
	}
	if contentType := text(inputs, "contentType"); contentType != "" {
		options.HTTPHeaders.BlobContentType = &contentType
	}
	if metadata := inputs["metadata"]; metadata.IsObject() {
		for key, value := range metadata.ObjectValue() {
			options.Metadata[string(key)] = new(value.StringValue())
		}
	}
	if _, err := client.UploadBuffer(ctx, content, options); err != nil {
		return nil, describe(err)
	}
	return m.readBlob(ctx, id)
}

func (m Management) deleteBlob(ctx context.Context, id string) error {
	client, _, err := m.blobClient(ctx, id)
	if err == nil {
		_, err = client.Delete(ctx, nil)
	}
	return describe(err)
}
