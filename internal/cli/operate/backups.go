package operate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Backup is one in the state store.
type Backup struct {
	// Name is what etcd.restoreFrom.backup takes.
	Name       string    `json:"name"`
	Time       time.Time `json:"time"`
	Bytes      int64     `json:"bytes"`
	Kubernetes string    `json:"kubernetes"`
}

// Backups lists them, oldest first. It reads with the account's key as Pulumi does, since an Owner has no role on data.
func (c Cluster) Backups(ctx context.Context) ([]Backup, error) {
	account := string(c.wanted.StateStore)
	keys, err := c.storage.NewAccountsClient().ListKeys(ctx, string(c.wanted.StateStoreGroup), account, nil)
	if err != nil || len(keys.Keys) == 0 {
		return nil, errors.Join(fmt.Errorf("list the keys of storage account %s", account), err)
	}
	key, err := container.NewSharedKeyCredential(account, *keys.Keys[0].Value)
	if err != nil {
		return nil, err
	}
	client, err := container.NewClientWithSharedKeyCredential(
		"https://"+account+".blob.core.windows.net/"+layout.BackupsContainer, key,
		&container.ClientOptions{ClientOptions: azcore.ClientOptions{Retry: policy.RetryOptions{TryTimeout: 20 * time.Second}}})
	if err != nil {
		return nil, err
	}
	backups := []Backup{}
	for pager := client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{
		Include: container.ListBlobsInclude{Metadata: true},
	}); pager.More(); {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the backups; if the state store has a firewall, this machine must pass it: %w",
				err)
		}
		for _, blob := range page.Segment.BlobItems {
			begun, isBackup := naming.BackupTime(*blob.Name)
			backup := Backup{Name: *blob.Name, Time: begun, Bytes: *blob.Properties.ContentLength}
			for name, value := range blob.Metadata {
				if strings.EqualFold(name, "kubernetes") {
					backup.Kubernetes = *value
				}
			}
			if isBackup {
				backups = append(backups, backup)
			}
		}
	}
	return backups, nil
}

// BackUp has a member that is well make a backup, and returns its name.
func (c Cluster) BackUp(ctx context.Context) (string, error) {
	state, err := c.health(ctx)
	if err != nil {
		return "", err
	}
	voters := state.Voters()
	for _, member := range c.wanted.Members {
		if !voters[member] {
			continue
		}
		output, err := c.fleet.RunScript(ctx, azure.Machine{Name: member}, layout.Agent+" backup")
		if err != nil {
			return "", err
		}
		for line := range strings.SplitSeq(output, "\n") {
			if _, isBackup := naming.BackupTime(line); isBackup {
				return line, nil
			}
		}
		return "", fmt.Errorf("%s made no backup: %s", member, output)
	}
	return "", errors.New("no control-plane node reports a quorum, so there is nothing to back up; see lazuli status")
}
