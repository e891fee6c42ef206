package monitor

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

const blobPatience = 10 * time.Second

// blobClient signs in with the account's key as Pulumi's provider does, which has no function that reads a blob.
func (m *Monitor) blobClient(container, name string) (*blob.Client, error) {
	if m.storeKey == "" {
		listed, err := storage.ListStorageAccountKeys(m.checks.Run, &storage.ListStorageAccountKeysArgs{
			ResourceGroupName: m.Store.Group,
			AccountName:       m.Store.Account,
		}, m.checks.Options...)
		if err != nil || len(listed.Keys) == 0 {
			return nil, errors.Join(errors.New("the state store's keys cannot be listed"), err)
		}
		m.storeKey = listed.Keys[0].Value
	}
	key, err := blob.NewSharedKeyCredential(m.Store.Account, m.storeKey)
	if err != nil {
		return nil, err
	}
	return blob.NewClientWithSharedKeyCredential("https://"+m.Store.Account+".blob.core.windows.net/"+container+"/"+name, key,
		&blob.ClientOptions{ClientOptions: azcore.ClientOptions{Retry: policy.RetryOptions{MaxRetries: 1}}})
}

// ReadBlob returns nothing for a blob or a state store that does not exist, and offline.
func (m *Monitor) ReadBlob(container, name string) ([]byte, error) {
	if engine.IsOffline(m.checks.Run) || m.Store.Group == "" {
		return nil, nil
	}
	client, err := m.blobClient(container, name)
	if exists, err := engine.Found(err); !exists {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(m.checks.Run.Context(), blobPatience)
	defer cancel()
	response, err := client.DownloadStream(ctx, nil)
	if bloberror.HasCode(err, bloberror.BlobNotFound, bloberror.ContainerNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// checkBackup refuses to begin a restore of a backup that does not exist. If it cannot look it only warns: the first
// member checks the backup before anything stops, and nothing must hold up a repair.
func (m *Monitor) checkBackup() error {
	backup := m.Wanted.RestoreFrom
	for _, beat := range m.Before.Beats {
		if beat.RestoreFrom == backup {
			return nil
		}
	}
	if !m.Before.IsRestoring(m.Wanted) {
		return nil
	}
	client, err := m.blobClient(layout.BackupsContainer, backup)
	if err == nil {
		ctx, cancel := context.WithTimeout(m.checks.Run.Context(), blobPatience)
		defer cancel()
		_, err = client.GetProperties(ctx, nil)
	}
	switch {
	case bloberror.HasCode(err, bloberror.BlobNotFound):
		return spec.Problems{{
			Path:   "etcd.restoreFrom.backup",
			Value:  backup,
			Remedy: "the cluster " + m.checks.Cluster + " has no such backup; give a name that lazuli backups lists",
		}}
	case err != nil:
		return m.checks.Warn("whether the backup " + backup + " exists is not checked: " + err.Error())
	}
	return nil
}
